"""Helpers that know nothing of VIMP: clocks, logs, signals and the process's limits."""
