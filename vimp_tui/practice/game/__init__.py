"""The practice game: its settings, maps and physics.

It knows nothing of links or rounds.
"""
