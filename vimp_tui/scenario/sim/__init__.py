"""Runs scenarios in the engine's `vimp-sim`, and reads what happened there."""
