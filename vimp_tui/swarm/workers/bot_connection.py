"""One stay of a swarm's bot in a room, from opening its connection to closing it."""

import asyncio
import contextlib

from vimp_tui.bot import LeaveRequest
from vimp_tui.errors import Disconnected, VimpError
from vimp_tui.guest import Connection
from vimp_tui.net.batch_reader import BatchReader
from vimp_tui.protocol import events
from vimp_tui.swarm.metrics.guest_metrics import GuestMetrics
from vimp_tui.swarm.workers.bot_reporter import BotReporter

FIRST_FRAME_S = 10
LAST_RESUME_S = 3


class BotConnection:
    """A bot's guest with its connection and its measurements. Each join has a new one."""

    def __init__(
        self,
        connection: Connection,
        metrics: GuestMetrics,
        reporter: BotReporter,
        batch_reader: BatchReader,
    ) -> None:
        self.guest = guest = connection.guest
        self.has_entered = False
        self._connection = connection
        self._metrics = metrics
        self._reporter = reporter
        self._batch_reader = batch_reader
        self._is_resuming = False
        self._endings: asyncio.Queue[LeaveRequest | None] = asyncio.Queue()  # None: it has closed
        guest.on(events.Closed, lambda _: self._endings.put_nowait(None))
        for kind in events.Entered, events.Loading, events.Interrupted:
            guest.on(kind, self._link_changed)

    async def enter(self) -> None:
        await self._connection.open()
        self.has_entered = True
        self._reporter.entered()

    async def wait_for_first_frame(self) -> None:
        with contextlib.suppress(TimeoutError):  # a check reports a link that stays silent
            await self.guest.until(lambda: self.guest.frame, timeout=FIRST_FRAME_S)
        self._reporter.joined(self._metrics.joined(self._connection.timings))

    def request_leave(self, request: LeaveRequest) -> None:
        self._endings.put_nowait(request)

    async def wait_for_leave_request(self) -> LeaveRequest:
        """Raises the guest's error if it closes first."""
        if request := await self._endings.get():
            return request
        assert self.guest.error
        raise self.guest.error

    def collect(self, now: float) -> None:
        self._metrics.fold(now)
        self._reporter.result.frames += self._metrics.take_frames()
        if self.guest.entered:
            self._reporter.update_guest(self.guest)

    async def finish_resuming(self) -> VimpError | None:
        """Waits for a dropped link to be resumed, and gives the error if it is not.

        Leaving in the middle of that would hide a host that has died.
        """
        guest = self.guest
        if not (self.has_entered and self._is_resuming) or guest.closed:
            return None
        with contextlib.suppress(TimeoutError, VimpError):
            await guest.until(lambda: guest.entered, timeout=LAST_RESUME_S)
        if guest.entered:
            return None
        guest.end(Disconnected("the link dropped, and the host did not answer again"))
        return guest.error if isinstance(guest.error, VimpError) else None

    async def close(self, abrupt: bool) -> None:
        await self._connection.close(abrupt)
        self._reporter.result.frames += self._metrics.take_frames()
        if self.has_entered and not self.guest.error:
            self._reporter.left(abrupt)

    def _link_changed(self, event: events.Event) -> None:
        # Entering and loading take several round trips, each of which would wait for a batch.
        if self.guest.entered:
            self._batch_reader.take(self.guest.link)
        else:
            self._batch_reader.release(self.guest.link)
        if not isinstance(event, events.Loading):
            self._is_resuming = isinstance(event, events.Interrupted) and event.cause == "dropped"
