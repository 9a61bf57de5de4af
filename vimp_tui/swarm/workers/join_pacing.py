"""Paces the joining of bots: when they may connect, and when they pick their teams."""

import asyncio
import contextlib
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from vimp_tui.util.monotonic_time import monotonic

# A little over a minute, since the server starts counting after we do.
WINDOW_S = 61.0
GATHER_S = 5


class ConnectRateLimiter:
    """A limiter that keeps each source address under a server's limit of connections a minute."""

    def __init__(
        self, sources: Sequence[str | None], per_minute: int, waiting: Callable[[float], None]
    ) -> None:
        self._used = {source: deque[float](maxlen=per_minute) for source in sources}
        self._waiting = waiting
        self._queue = asyncio.Lock()
        self._reserved = 0

    def reserve(self) -> bool:
        """Sets a turn aside for a bot that is about to ask for one. False if it would wait."""
        expired = monotonic() - WINDOW_S
        free = sum(
            (used.maxlen or 0) - len(used) + bisect_right(used, expired)
            for used in self._used.values()
        )
        if self._queue.locked() or free <= self._reserved:
            return False
        self._reserved += 1
        return True

    async def turn(self) -> str | None:
        """Waits until some address may connect, and gives it."""
        self._reserved = max(self._reserved - 1, 0)
        async with self._queue:
            while True:
                source = min(self._used, key=lambda each: self._rank(self._used[each]))
                if (wait := self._rank(self._used[source])[0] - monotonic()) <= 0:
                    self._used[source].append(monotonic())
                    return source
                self._waiting(wait)
                await asyncio.sleep(wait)

    def refused(self, source: str | None) -> None:
        """The server has counted connections that we know nothing of."""
        used = self._used[source]
        used.extend([monotonic()] * (used.maxlen or 0))

    @staticmethod
    def _rank(used: deque[float]) -> tuple[float, int]:
        """When an address is next free; and, to spread the load, how much it has been used."""
        return used[0] + WINDOW_S if len(used) == used.maxlen else 0, len(used)


class JoinBarrier:
    """A barrier at which bots that enter together wait, so that they pick teams together.

    A bot that picks its team late may not spawn until the next round.
    """

    def __init__(self) -> None:
        self._entering = 0
        self._complete = asyncio.Event()

    @contextlib.contextmanager
    def entering(self) -> Iterator[None]:
        self._entering += 1
        self._complete.clear()
        try:
            yield
        finally:
            self._entering -= 1
            if not self._entering:
                self._complete.set()

    async def wait(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(GATHER_S):
                await self._complete.wait()
