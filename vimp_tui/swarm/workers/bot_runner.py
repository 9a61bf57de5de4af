"""`BotRunner`, which takes one bot of a swarm through joining, playing, leaving and coming back.

Between `start` and `stop`, one task repeats these steps:

1. Wait until the server's limit on connections allows another.
2. Connect a new guest, enter the room, and join a team.
3. Play, until the bot asks to leave or its guest closes.
4. Leave. Go back to 1 after a pause if the bot asked for that, or failed and may reconnect.
"""

import asyncio
import random
from collections.abc import Awaitable, Callable

from vimp_tui.bot import BotDriver, BotTick
from vimp_tui.errors import UsageError, VimpError
from vimp_tui.guest import Guest
from vimp_tui.net.batch_reader import BatchReader
from vimp_tui.swarm.metrics.guest_metrics import GuestMetrics
from vimp_tui.swarm.plan.room_and_bot_specs import BotSpec
from vimp_tui.swarm.workers.bot_connection import BotConnection
from vimp_tui.swarm.workers.bot_reporter import BotReporter
from vimp_tui.swarm.workers.room_context import RoomContext
from vimp_tui.text import sanitize

MAX_RECONNECT_PAUSE_S = 15


class BotRunner:
    """The life cycle of one bot in a swarm. A bot that fails does not stop the others."""

    def __init__(
        self,
        spec: BotSpec,
        context: RoomContext,
        driver: BotDriver,
        team: str | None,
        stagger: Callable[[], Awaitable[None]],
        batch_reader: BatchReader,
    ) -> None:
        self.spec, self.context, self.driver = spec, context, driver
        self.ticking = False  # true in step 3
        self._reporter = BotReporter(spec, context, driver)
        self.result = self._reporter.result
        self._team, self._stagger, self._batch_reader = team, stagger, batch_reader
        self._link_rng = random.Random(f"{context.plan.seed} {spec.index} link")
        self._task: asyncio.Task[None] | None = None
        self._leaving: asyncio.Task[None] | None = None
        self._connection: BotConnection | None = None
        self._started = asyncio.Event()  # set once the first join has succeeded or failed
        self._has_entered = False  # in the current attempt
        self._abrupt = False  # how the current connection is to be closed
        self._failures = 0  # in a row
        self._error: VimpError | None = None  # why the bot is out, until it is back in
        self._usage_error: UsageError | None = None  # until `start` raises it
        self._own_fault: Exception | None = None  # of our code, until `collect` raises it
        driver.on_tick = self._record_tick if context.recorder else None

    @property
    def guest(self) -> Guest | None:
        return self._connection.guest if self._connection else None

    async def start(self) -> None:
        """Returns once the bot plays or has failed. Raises `UsageError` for a bad team or name."""
        if self._task is None:
            self._started.clear()
            self._error = None
            self._task = asyncio.create_task(self._run())
        await self._started.wait()
        if self._usage_error:
            raise self._usage_error

    async def stop(self, abrupt: bool) -> None:
        """Returns once the bot has left. It can be started again."""
        if task := self._task:
            self._abrupt = abrupt
            task.cancel()
            await asyncio.wait([task])
            self._task = None
            self._started.set()
        if self._leaving:
            await asyncio.wait([self._leaving])

    async def stop_to_rejoin(self, abrupt: bool) -> bool:
        """Stops the bot only if it could come straight back, and tells whether it did."""
        if not self.context.reserve_join():
            return False
        await self.stop(abrupt)
        return True

    def tick(self, now: float) -> None:
        try:
            ticks = self.driver.health.ticks
            self.driver.tick(now)
            if self.driver.health.ticks > ticks and self._reporter.lives:
                self._reporter.lives.look(now)
        except Exception as error:  # not the bot's own, which its driver records
            assert self.guest
            self.guest.end(error)

    def collect(self, now: float) -> None:
        """Takes in the measurements, and brings `result` up to date. Call it once a second.

        Raises what our own code has raised meanwhile, since no verdict may rest on that.
        """
        if fault := self._own_fault:
            self._own_fault = None
            raise fault
        if self._connection:
            self._connection.collect(now)
        self._reporter.update_health()

    async def _run(self) -> None:
        try:
            while (pause := await self._attempt()) is not None:
                if not self._error:
                    self.result.state = "waiting"
                await asyncio.sleep(pause)
        except Exception as error:
            self._own_fault = error
        finally:
            self._started.set()
            if self._error:
                self._reporter.lost(sanitize(self._error))
            else:
                self.result.state = "left"

    async def _attempt(self) -> float | None:
        """Steps 1 to 4. Gives the seconds until the next attempt, or None if there is none."""
        self._abrupt = self._has_entered = False
        self._reporter.waiting()
        source = await self.context.wait_for_source(self.spec)
        try:
            try:
                return await self._play(await self._join(source))
            finally:
                await self._leave()
        except VimpError as error:
            return self._pause_after(error, source)

    async def _join(self, source: str | None) -> BotConnection:
        with self.context.join_barrier.entering():
            self.result.state = "joining"
            connection = self._connection = await self._new_connection(source)
            await connection.enter()
            self._has_entered, self._error, self._failures = True, None, 0
            await connection.wait_for_first_frame()
        await self.context.join_barrier.wait()
        team = await self.driver.join_team(self._team, self.spec.turn)
        map = connection.guest.map
        self.result.plays = map is not None and team in map.respawns
        return connection

    async def _new_connection(self, source: str | None) -> BotConnection:
        context, spec = self.context, self.spec
        if not context.joiner.server.dedicated:
            await self._stagger()
        guest = await context.make_guest(spec, self._batch_reader.clock)
        metrics = GuestMetrics(guest, context.samples, spec.impaired, bool(context.local))
        context.record_guest(guest, spec, self.driver.factory)
        self._reporter.watch(guest)
        self.driver.attach(guest)
        connection = BotConnection(
            context.connection(guest, spec, source, self._link_rng),
            metrics,
            self._reporter,
            self._batch_reader,
        )
        self.driver.on_leave = connection.request_leave
        return connection

    async def _play(self, connection: BotConnection) -> float | None:
        """Gives the seconds after which the bot wants to come back, if it does."""
        self.ticking = True
        self._started.set()
        try:
            request = await connection.wait_for_leave_request()
        finally:
            self.ticking = False
        self._abrupt = request.abrupt
        return request.back_in

    async def _leave(self) -> None:
        if self._connection:
            # A task of its own, so that being stopped cannot cut a polite leave short.
            self._leaving = asyncio.create_task(self._close(self._connection))
            await asyncio.wait([self._leaving])

    async def _close(self, connection: BotConnection) -> None:
        try:
            if error := await connection.finish_resuming():
                self._fail(error)
            await connection.close(self._abrupt)
        except Exception as fault:
            self._own_fault = fault
        finally:
            if self._connection is connection:
                self._connection = None
        if connection.guest.error and not isinstance(connection.guest.error, VimpError):
            self._own_fault = connection.guest.error

    def _pause_after(self, error: VimpError, source: str | None) -> float | None:
        """Deals with a failed attempt, and gives the seconds until the next one, if any."""
        context = self.context
        if isinstance(error, UsageError) and not self._started.is_set():
            self._usage_error = error
            return None
        is_first_refusal = error.cause == "rate_limited" and not self._failures
        if is_first_refusal and context.rate_limiter and context.was_entered:
            context.rate_limiter.refused(source)  # which makes the next attempt wait
            self._failures += 1
            return 0
        self._fail(error)
        if not context.plan.reconnect:
            return None
        return min(2.0 ** min(self._failures - 1, 9), MAX_RECONNECT_PAUSE_S)

    def _fail(self, error: VimpError) -> None:
        self._error = error
        self._failures += 1
        self._reporter.failed(error, self._has_entered)
        self._started.set()

    def _record_tick(self, tick: BotTick) -> None:
        if self.context.recorder and self._connection:
            self.context.recorder.tick(self._connection.guest, tick.now, tick.seq, tick.hash)
