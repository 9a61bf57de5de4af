"""Limits how often the picture is drawn, and how many bytes a second go to the terminal."""

import time
from collections import deque

from vimp_tui.util.leaky_bucket import LeakyBucket

RATE = 60
LOW_RATE = 20
# Under the promised 60 KB/s, by enough that a burst fits too.
LOW_BYTES_PER_S = 48_000
BURST_S = 1 / LOW_RATE


class FrameLimiter:
    """A rate limiter for pictures.

    With `low_bandwidth`, a picture waits until a slow line would have carried the earlier ones.
    """

    def __init__(self, low_bandwidth: bool) -> None:
        self.rate = LOW_RATE if low_bandwidth else RATE
        self._limited = low_bandwidth
        self._begun = 0.0
        self._bytes = LeakyBucket(LOW_BYTES_PER_S, LOW_BYTES_PER_S * BURST_S)
        self._pictures: deque[tuple[float, int]] = deque(maxlen=2 * self.rate)

    def allows(self) -> bool:
        return not self._limited or self._bytes.has_room(time.monotonic() * 1000)

    def begin(self) -> None:
        self._begun = time.monotonic()

    def has_just_begun(self) -> bool:
        return time.monotonic() - self._begun < 0.5 / self.rate

    def has_just_drawn(self) -> bool:
        return bool(self._pictures) and time.monotonic() - self._pictures[-1][0] < 0.5 / self.rate

    def count_written(self, size: int, whole: bool = True) -> None:
        now = time.monotonic()
        self._bytes.add(now * 1000, size)
        if whole:
            self._pictures.append((now, size))

    def stats(self) -> list[tuple[str, str]]:
        """Nothing until pictures have gone straight to a terminal."""
        total = sum(size for _, size in self._pictures)
        if not total or not (seconds := self._pictures[-1][0] - self._pictures[0][0]):
            return []
        return [
            ("pictures", f"{(len(self._pictures) - 1) / seconds:.0f} /s"),
            ("to the terminal", f"{total / seconds / 1000:.0f} KB/s"),
        ]
