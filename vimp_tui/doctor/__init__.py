"""The checks of `doctor`, which find why a terminal, a server or a game does not work."""
