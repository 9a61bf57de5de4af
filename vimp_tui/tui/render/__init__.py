"""Draws a world into a grid of terminal cells. Nothing here knows of Textual or of a guest."""
