"""Takes a place on a team and does nothing there."""

from vimp_tui import Bot


class Idle(Bot):
    pass
