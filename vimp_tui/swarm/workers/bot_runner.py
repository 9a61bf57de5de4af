"""One bot's life in a swarm: joining, playing, leaving and coming back. It fails alone."""

import asyncio
import contextlib
import logging
import random
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import chain, repeat

from vimp_tui.bot.driver import BotDriver, BotTick, CustomEvent, LeaveRequest
from vimp_tui.checks import GuestChecks
from vimp_tui.errors import Disconnected, UsageError, VimpError
from vimp_tui.guest import Connection, Guest
from vimp_tui.net.batch_reader import BatchReader
from vimp_tui.protocol import events
from vimp_tui.protocol.link import Link
from vimp_tui.swarm.events import BotCustomEvent, BotEnded, BotJoined, BotTrouble
from vimp_tui.swarm.metrics.guest_metrics import GuestMetrics
from vimp_tui.swarm.result import BotResult
from vimp_tui.swarm.workers.impairment import ImpairedLink
from vimp_tui.swarm.workers.room_context import RoomContext
from vimp_tui.swarm.workers.shard import BotSpec
from vimp_tui.text import sanitize
from vimp_tui.util.durations import parse_duration

log = logging.getLogger(__name__)

FIRST_FRAME_S = 10
LAST_RESUME_S = 3
MAX_RECONNECT_PAUSE_S = 15


class BotRunner:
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
        self.row = BotResult(spec.index, spec.name, driver.factory.name, context.name)
        self.row.impaired = spec.impaired
        self.guest: Guest | None = None
        self.ticking = False
        self._team, self._stagger, self._batch_reader = team, stagger, batch_reader
        self._rng = random.Random(f"{context.plan.seed} {spec.index} link")
        self._life: asyncio.Task[None] | None = None
        self._leaving: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._collector: GuestMetrics | None = None
        self._watch: GuestChecks | None = None
        self._error: VimpError | None = None  # why it is out, until it is back in
        self._mistake: UsageError | None = None
        self._own_fault: Exception | None = None  # of our code, until `fold` raises it
        self._error_counts: list[int] = []  # how often each of the bot's errors has been reported
        self._failures = 0
        self._abrupt = self._resuming = False
        driver.on_raised = self._custom
        driver.on_tick = self._record_tick if context.recorder else None

    async def start(self) -> None:
        if self._life is None:
            self._settled.clear()
            self._error = None
            self._life = asyncio.create_task(self._live())
        await self._settled.wait()
        if self._mistake:
            raise self._mistake

    async def stop(self, abrupt: bool) -> None:
        if life := self._life:
            self._abrupt = abrupt
            life.cancel()
            await asyncio.wait([life])
            self._life = None
            self._settled.set()
        if self._leaving:
            await asyncio.wait([self._leaving])

    async def stop_to_rejoin(self, abrupt: bool) -> bool:
        if not self.context.reserve_join():
            return False
        await self.stop(abrupt)
        return True

    def tick(self, now: float) -> None:
        try:
            self.driver.tick(now)
        except Exception as error:  # not the bot's own, which its driver contains
            assert self.guest
            self.guest.end(error)

    def fold(self, now: float) -> None:
        """Once a second: takes in the measurements, and brings `row` up to date.

        Raises what our own code has raised meanwhile, since no verdict may rest on that.
        """
        if fault := self._own_fault:
            self._own_fault = None
            raise fault
        row, guest = self.row, self.guest
        if self._collector:
            self._collector.fold(now)
            row.frames += self._collector.take_frames()
        if guest and guest.entered:
            row.name = sanitize(guest.name, 40)  # the host numbers those who share a token
            row.state, row.team = "playing" if guest.playing else "watching", guest.team
        self._note_health()

    async def _live(self) -> None:
        try:
            while (pause := await self._try_visit()) is not None:
                if not self._error:
                    self.row.state = "waiting"
                await asyncio.sleep(pause)
        except Exception as error:
            self._own_fault = error
        finally:
            self._settled.set()
            if self._error:
                self._lose(sanitize(self._error))
            else:
                self.row.state = "left"

    async def _try_visit(self) -> float | None:
        """Gives the seconds until the next visit, if there is to be one."""
        context, row = self.context, self.row
        row.state = "waiting"
        self._watch, self._abrupt, joins = None, False, row.joins
        source = await self._source()
        try:
            return await self._visit(source)
        except VimpError as error:
            if isinstance(error, UsageError) and not self._settled.is_set():
                self._mistake = error
                return None
            was_limited = error.cause == "rate_limited"
            if was_limited and context.rate_limiter and context.was_entered and not self._failures:
                context.rate_limiter.refused(source)
                self._failures += 1
                return 0
            self._fail(error, entered=row.joins > joins)
            if not context.plan.reconnect:
                return None
            return min(2.0 ** min(self._failures - 1, 9), MAX_RECONNECT_PAUSE_S)

    def _fail(self, error: VimpError, entered: bool) -> None:
        context, row, cause = self.context, self.row, error.cause
        log.info("%s %s: %s", row.name, "dropped out" if entered else "could not join", error)
        self._error, self._failures = error, self._failures + 1
        row.state, row.ending, row.failures = "failed", cause, row.failures + 1
        context.samples.counters["drops" if entered else "join_failures"] += 1
        context.emit(BotEnded(context.at, context.name, row.name, cause, sanitize(error), entered))
        self._settled.set()

    async def _source(self) -> str | None:
        if self.context.rate_limiter:
            return await self.context.rate_limiter.turn()
        sources = self.context.plan.sources
        return sources[self.spec.index % len(sources)] if sources else None

    async def _visit(self, source: str | None) -> float | None:
        context, row = self.context, self.row
        wishes: asyncio.Queue[LeaveRequest | None] = asyncio.Queue()  # None: the guest has closed
        connection, joins = None, row.joins
        try:
            with context.join_barrier.entering():
                row.state = "joining"
                connection = await self._prepare(source, wishes.put_nowait)
                await self._enter(connection)
            await context.join_barrier.wait()
            team = await self.driver.join_team(self._team, self.spec.turn)
            map = connection.guest.map
            row.plays = map is not None and team in map.respawns
            self.ticking = True
            self._settled.set()
            if (leave := await wishes.get()) is None:
                assert connection.guest.error
                raise connection.guest.error
            self._abrupt = leave.abrupt
            return leave.back_in
        finally:
            self.ticking = False
            if connection:
                # A task of its own, so that being stopped cannot cut a polite leave short.
                self._leaving = asyncio.create_task(self._leave(connection, row.joins > joins))
                self._leaving.add_done_callback(self._keep_own_fault)
                await asyncio.wait([self._leaving])

    def _keep_own_fault(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self._own_fault = error

    async def _prepare(
        self, source: str | None, end: Callable[[LeaveRequest | None], object]
    ) -> Connection:
        context, spec = self.context, self.spec
        if not context.joiner.server.dedicated:
            await self._stagger()
        view, clock = context.view_for(spec), self._batch_reader.clock
        guest = self.guest = await context.joiner.make_guest(
            context.game, spec.name, token=spec.token, view=view, clock=clock
        )
        self.row.name = sanitize(guest.name, 40)
        self._collector = GuestMetrics(guest, context.samples, spec.impaired)
        if context.recorder:
            factory = self.driver.factory
            about = {"bot": factory.source, "options": dict(factory.options), "index": spec.index}
            context.recorder.watch(guest, seed=context.plan.seed, **about)
        self._watch = context.checks.watch(guest)
        guest.on(events.Warned, context.warn)
        self.driver.attach(guest)
        self.driver.on_leave = end
        guest.on(events.Closed, lambda _: end(None))
        for kind in events.Entered, events.Loading, events.Interrupted:
            guest.on(kind, partial(self._note_link, guest))
        wrap = self._impair if spec.impaired else None
        return context.joiner.connection(guest, context.room, source=source, wrap=wrap)

    async def _enter(self, connection: Connection) -> None:
        context, guest = self.context, connection.guest
        await connection.open()
        context.entered()
        self.row.joins += 1
        self.row.state, self._error, self._failures = "watching", None, 0
        with contextlib.suppress(TimeoutError):  # a check reports a link that stays silent
            await guest.until(lambda: guest.frame, timeout=FIRST_FRAME_S)
        assert self._collector
        whole = self._collector.joined(connection.timings)
        log.info("%s joined %s in %.0f ms", self.row.name, context.name, whole)
        context.emit(BotJoined(context.at, context.name, self.row.name, round(whole, 1)))

    async def _leave(self, connection: Connection, entered: bool) -> None:
        context, guest = self.context, connection.guest
        if entered and self._resuming and not guest.closed:
            await self._await_resume(guest)
        await connection.close(self._abrupt)
        if guest.error and not isinstance(guest.error, VimpError):
            self._own_fault = guest.error
        if self._collector:
            self.row.frames += self._collector.take_frames()
        self.guest = self._collector = None
        if entered and not guest.error:
            how = "left abruptly" if self._abrupt else "left"
            log.info("%s %s", self.row.name, how)
            context.emit(BotEnded(context.at, context.name, self.row.name, "left", how, True))

    def _note_link(self, guest: Guest, event: events.Event) -> None:
        # Entering and loading are questions and answers, each of which would wait for the beat.
        (self._batch_reader.take if guest.entered else self._batch_reader.release)(guest.link)
        if not isinstance(event, events.Loading):
            self._resuming = isinstance(event, events.Interrupted) and event.cause == "dropped"

    async def _await_resume(self, guest: Guest) -> None:
        """Leaving in the middle of it would hide a host that has died."""
        with contextlib.suppress(TimeoutError, VimpError):
            await guest.until(lambda: guest.entered, timeout=LAST_RESUME_S)
        if not guest.entered:
            guest.end(Disconnected("the link dropped, and the host did not answer again"))
            if isinstance(guest.error, VimpError):
                self._fail(guest.error, entered=True)

    def _impair(self, link: Link) -> Link:
        impair = self.context.plan.impair
        assert impair
        delay, jitter = parse_duration(impair.delay), parse_duration(impair.jitter)
        return ImpairedLink(link, delay, jitter, impair.loss, self._rng)

    def _lose(self, reason: str) -> None:
        if self._watch:
            self._watch.lost(reason)
        else:
            self.context.checks.missing(self.row.name, reason)

    def _note_health(self) -> None:
        context, row, health = self.context, self.row, self.driver.health
        if health.ticks and not row.ticks:
            context.checks.bot_ran()
        row.ticks, row.command_hash = health.ticks, self.driver.hash
        row.dropped_commands = sum(health.dropped.values())
        self._report_errors()
        if health.breaker and row.health == "ok":
            row.health = health.breaker
            context.emit(
                BotTrouble(context.at, context.name, row.name, f"stopped: it {health.breaker}")
            )
            self._lose(f"its code {health.breaker}")

    def _report_errors(self) -> None:
        context, row, errors = self.context, self.row, self.driver.health.errors
        for error, reported in zip(errors, chain(self._error_counts, repeat(0)), strict=False):
            if new := error.count - reported:
                if error.message not in row.errors:
                    context.emit(BotTrouble(context.at, context.name, row.name, error.message))
                row.errors[error.message] = row.errors.get(error.message, 0) + new
                context.samples.counters["bot_errors"] += new
                context.checks.bot_raised(
                    row.name,
                    error.message,
                    assertion=error.assertion,
                    count=new,
                    traceback=error.traceback,
                )
        self._error_counts = [error.count for error in errors]

    def _custom(self, raised: CustomEvent) -> None:
        context, (name, value, text, tick, _, failed) = self.context, raised
        context.emit(
            BotCustomEvent(context.at, context.name, self.row.name, name, value, text, tick, failed)
        )
        if failed:
            message = f"{self.row.name}, at its tick {tick}: {text}"
            context.checks.bot_raised(self.row.name, message, assertion=True, value=value)

    def _record_tick(self, tick: BotTick) -> None:
        if self.context.recorder and self.guest:
            self.context.recorder.tick(self.guest, tick.now, tick.seq, tick.hash)
