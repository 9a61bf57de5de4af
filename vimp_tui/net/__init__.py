"""The lobby's routes, signaling, and the two kinds of link."""
