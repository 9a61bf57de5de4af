"""A bad network between a guest and its link, made in the process."""

import asyncio
import random
from collections import deque
from collections.abc import Callable
from functools import partial

from vimp_tui.protocol.link import Channel, Link, Receiver

RETRANSMIT_S = 0.2


class _Lane:
    """One direction. A lost `state` message is gone; a lost `meta` one holds up those behind."""

    def __init__(self, delay: float, jitter: float, loss: float, rng: random.Random) -> None:
        self._delay, self._jitter, self._loss, self._rng = delay, jitter, loss, rng
        self._loop = asyncio.get_running_loop()
        self._ordered: deque[Callable[[], None]] = deque()
        self._clear_at = 0.0
        self._open = True

    def carry(self, deliver: Callable[[], None], channel: Channel) -> None:
        delay = max(self._delay + self._rng.uniform(-self._jitter, self._jitter), 0)
        lost = self._rng.random() < self._loss
        if channel == "meta":
            self._clear_at = max(self._clear_at, self._loop.time() + delay + lost * RETRANSMIT_S)
            self._ordered.append(deliver)
            # Timers that are due together fire in any order, so each takes the oldest message.
            self._loop.call_at(self._clear_at, self._arrive, lambda: self._ordered.popleft()())
        elif not lost:
            self._loop.call_later(delay, self._arrive, deliver)

    def shut(self) -> deque[Callable[[], None]]:
        """Delivers no more, and gives the ordered messages that were under way."""
        self._open = False
        return self._ordered

    def _arrive(self, deliver: Callable[[], None]) -> None:
        if self._open:
            deliver()


class ImpairedLink:
    """Delays each message in each direction by `delay` ± `jitter` seconds, and loses some."""

    def __init__(
        self, link: Link, delay: float, jitter: float, loss: float, rng: random.Random
    ) -> None:
        self._link = link
        self._up = _Lane(delay, jitter, loss, rng)
        self._down = _Lane(delay, jitter, loss, rng)

    def start(self, receiver: Receiver) -> None:
        self._receiver = receiver
        self._link.start(self)

    def send(self, text: str, channel: Channel) -> None:
        self._up.carry(partial(self._link.send, text, channel), channel)

    async def close(self) -> None:
        self._down.shut()
        for send in self._up.shut():
            send()
        await self._link.close()

    def receive(self, data: str | bytes, channel: Channel) -> None:
        self._down.carry(partial(self._receiver.receive, data, channel), channel)

    def link_closed(self, code: int | None) -> None:
        self._down.carry(partial(self._receiver.link_closed, code), "meta")
