"""A hunter that fires after a short random delay, for measuring whether a map is fair.

Two hunters fire in the same tick, and then the host lets the one that joined first win.
"""

from hunter import Hunter


class Duelist(Hunter):
    quickness: float = 0.4
