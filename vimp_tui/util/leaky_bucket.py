"""A leaky bucket, for limiting the rate of something while allowing a burst of it."""


class LeakyBucket:
    """A rate limiter that allows `burst` units at once, and `per_second` units in the long run.

    It has no clock: each call gives the time, in milliseconds.
    """

    def __init__(self, per_second: float, burst: float) -> None:
        self._ms_per_unit = 1000 / per_second
        self._most_ms = self._ms_per_unit * (burst - 1)
        self._empty_at = float("-inf")

    def has_room(self, now: float) -> bool:
        """Whether at least one more unit fits."""
        return self._empty_at - now <= self._most_ms

    def add(self, now: float, units: float) -> None:
        """Adds the units even if they do not all fit, so that what follows waits longer."""
        self._empty_at = max(self._empty_at, now) + self._ms_per_unit * units

    def try_add(self, now: float, units: float = 1) -> bool:
        """Adds the units if there is room, and tells whether there was."""
        if not self.has_room(now):
            return False
        self.add(now, units)
        return True
