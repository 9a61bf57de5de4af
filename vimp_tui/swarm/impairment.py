"""A bad network between a guest and its link, made in the process."""

import asyncio
import math
import random
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from vimp_tui.errors import UsageError
from vimp_tui.protocol.frames import HEAD
from vimp_tui.protocol.link_interface import Channel, Link, Receiver
from vimp_tui.protocol.messages import GuestPort, HostPort, port_of
from vimp_tui.util.monotonic_time import now_ms

RETRANSMIT_S = 0.2
# From the form to the match are three round trips, and a guest waits 15 s for them.
MAX_ROUND_TRIP_MS = 4500
# A healthy host kicks a guest that misses five pings or takes 1 s over them. So a ping and its
# answer are never lost, and are each delayed by no more than this.
MAX_PING_DELAY_S = 0.35
KEPT_FRAMES = 4096


class BadNetwork(NamedTuple):
    """An impairment in numbers, and what it adds to the times of a healthy server."""

    delay_ms: float = 0
    jitter_ms: float = 0
    loss: float = 0
    share: float = 1  # of the bots

    @property
    def spread_ms(self) -> float:
        """How much longer one message may take than another."""
        return 2 * self.jitter_ms + self._retransmit_ms

    @property
    def longest_round_trip_ms(self) -> float:
        return 2 * (self.delay_ms + self.jitter_ms + self._retransmit_ms)

    @property
    def _retransmit_ms(self) -> float:
        return RETRANSMIT_S * 1000 if self.loss else 0

    def lost_run(self, chance: float) -> int:
        """So many messages in a row are lost with no more than this chance."""
        return math.ceil(math.log(chance, min(self.loss, 0.99))) if self.loss else 0

    def check(self) -> None:
        """Raises `UsageError` if no bot could join through it."""
        if (trip := self.longest_round_trip_ms) > MAX_ROUND_TRIP_MS:
            raise UsageError(
                f"the impairment makes a round trip take up to {trip:.0f} ms, and a bot cannot "
                f"join with over {MAX_ROUND_TRIP_MS} ms; give less delay or jitter, such as 80ms"
            )


class _Lane:
    """One direction of an impaired link.

    A lost `state` message is gone, and a lost `meta` message holds up those behind it.
    """

    def __init__(self, delay: float, jitter: float, loss: float, rng: random.Random) -> None:
        self._delay, self._jitter, self._loss, self._rng = delay, jitter, loss, rng
        self._loop = asyncio.get_running_loop()
        self._ordered: deque[Callable[[], None]] = deque()
        self._clear_at = 0.0
        self._open = True

    def carry(self, deliver: Callable[[], None], channel: Channel, is_ping: bool = False) -> None:
        delay = max(self._delay + self._rng.uniform(-self._jitter, self._jitter), 0)
        lost = self._rng.random() < self._loss
        if is_ping:
            self._loop.call_later(min(delay, MAX_PING_DELAY_S), self._arrive, deliver)
        elif channel == "meta":
            if lost:
                delay += RETRANSMIT_S
            self._clear_at = max(self._clear_at, self._loop.time() + delay)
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
    """A link that delays each message by `delay` ± `jitter` seconds, and loses some."""

    def __init__(
        self, link: Link, delay: float, jitter: float, loss: float, rng: random.Random
    ) -> None:
        self._link = link
        self._up = _Lane(delay, jitter, loss, rng)
        self._down = _Lane(delay, jitter, loss, rng)
        self._frames: deque[int] = deque(maxlen=KEPT_FRAMES)  # each `seq` that the link brought
        self._delays: deque[float] = deque(maxlen=KEPT_FRAMES)

    def take_frame_delays(self) -> list[float]:
        """The milliseconds for which it held each frame that it delivered since the last call."""
        delays = list(self._delays)
        self._delays.clear()
        return delays

    def count_frames(self, after: float, last: float) -> int:
        """How many frames in this range of `seq` reached the impairment. Ask once for each."""
        count = len({seq for seq in self._frames if after < seq <= last})
        self._frames = deque((seq for seq in self._frames if seq > last), KEPT_FRAMES)
        return count

    def start(self, receiver: Receiver) -> None:
        self._receiver = receiver
        self._link.start(self)

    def send(self, text: str, channel: Channel) -> None:
        is_pong = port_of(text) == GuestPort.PONG
        self._up.carry(partial(self._link.send, text, channel), channel, is_pong)

    async def close(self) -> None:
        self._down.shut()
        for send in self._up.shut():
            send()
        await self._link.close()

    def receive(self, data: str | bytes, channel: Channel) -> None:
        deliver = partial(self._receiver.receive, data, channel)
        if isinstance(data, bytes) and len(data) >= HEAD.size:
            self._frames.append(HEAD.unpack_from(data)[2])
            deliver = partial(self._deliver_frame, deliver, now_ms())
        self._down.carry(deliver, channel, port_of(data) == HostPort.PING)

    def link_closed(self, code: int | None) -> None:
        self._down.carry(partial(self._receiver.link_closed, code), "meta")

    def _deliver_frame(self, deliver: Callable[[], None], received_at: float) -> None:
        self._delays.append(now_ms() - received_at)
        deliver()
