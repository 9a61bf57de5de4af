"""The shard that runs its bots in this process, on one timer."""

import asyncio
import math
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module

from vimp_tui.bot import BotDriver, close_drivers, load_bot
from vimp_tui.checks import CheckResult, Checks, Finding, load_checks
from vimp_tui.guest import Guest, Joiner
from vimp_tui.local.open_game import open_game
from vimp_tui.net.batch_reader import BatchReader
from vimp_tui.swarm.events import CheckFailed, ShardEvent
from vimp_tui.swarm.gameplay.maps import MapNames
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.metrics.process_stats import OwnProcessStats
from vimp_tui.swarm.plan.room_and_bot_specs import RoomSpec
from vimp_tui.swarm.workers.bot_runner import BotRunner
from vimp_tui.swarm.workers.local_room import LocalRoom
from vimp_tui.swarm.workers.room_context import RoomContext
from vimp_tui.swarm.workers.shard import MarkKind, ShardReport, ShardSpec
from vimp_tui.swarm.workers.system_limits import check_limits
from vimp_tui.util.monotonic_time import monotonic, now_ms
from vimp_tui.world.loaded_game import Game

MIN_RATE = 10
# A PONG waits for the next read, and so does the end of a long message with the frames behind it.
# Reading less often is cheaper still, but those frames would then count as late.
READ_RATE = 20
# A WebRTC handshake and a map cost tens of milliseconds, which a burst would add to every join.
STAGGER_S = 0.025
CHECK_MS = 950
# Ticks that kept step with the host's frames would meet them at one phase for a whole run, and
# every input would wait equally long for its frame. So the timer runs a little slow, and passes
# through all the phases of a frame within two seconds.
DRIFT = 1.02


class LocalShard:
    """A shard in this process. One timer reads all its links and ticks all its bots.

    `on_loaded` is called once the bots, games and libraries are loaded. A process that belongs to
    the swarm gives `gc.freeze`, since a collection that walks all of them is a pause of 50 ms.
    Of several shards in one process, only one `reports_load`.
    """

    def __init__(
        self,
        spec: ShardSpec,
        on_loaded: Callable[[], None] = lambda: None,
        reports_load: bool = True,
    ) -> None:
        self.spec = spec
        self._on_loaded = on_loaded
        plan = spec.plan
        self._checks = Checks(
            plan.known_faults, plan.strict_checks, self._found, load_checks(plan.checks)
        )
        self._events: list[ShardEvent] = []
        self._contexts: dict[str, RoomContext] = {}
        self._local_rooms: list[LocalRoom] = []
        self._runners: dict[int, BotRunner] = {}
        self._stack = AsyncExitStack()
        self._batch_reader = BatchReader(now_ms)
        self._stack.callback(self._batch_reader.close)
        self._process_stats = OwnProcessStats() if reports_load else None
        self._timer: asyncio.TimerHandle | None = None
        self._left = False
        self._lags: list[float] = []
        self._due = self._checked_at = self._next_connect_at = 0.0
        self._last_lag = self._lingering_lag = 0.0

    async def open(self) -> None:
        spec = self.spec
        check_limits(spec)
        if network := spec.plan.bad_network:
            network.check()
        factories = [load_bot(kind.source, kind.options) for kind in spec.kinds]
        timed = not spec.plan.fast  # or the machine's load would decide what a bot does
        drivers = [
            BotDriver(factories[b.kind], seed=spec.plan.seed, index=b.index, timed=timed)
            for b in spec.bots
        ]
        await self._open_contexts()
        for bot, driver in zip(spec.bots, drivers, strict=True):
            context, team = self._contexts[bot.room], spec.kinds[bot.kind].team
            self._runners[bot.index] = BotRunner(
                bot, context, driver, team, self._stagger, self._batch_reader
            )
        if not all(room.dedicated for room in spec.rooms):
            import_module("vimp_tui.net.webrtc")  # or the first join would be charged for it
        self._on_loaded()
        self._period = DRIFT * 1000 / max([MIN_RATE, *(driver.rate for driver in drivers)])
        self._due = self._checked_at = now_ms()
        self._tick()

    async def start(self, bots: list[int]) -> None:
        runners = sorted(
            (self._runners[index] for index in bots), key=lambda each: each.context.name
        )
        await asyncio.gather(*(runner.start() for runner in runners))

    async def stop(self, bots: list[int], abrupt: bool) -> None:
        await asyncio.gather(*(self._runners[index].stop(abrupt) for index in bots))

    async def stop_to_rejoin(self, bot: int, abrupt: bool) -> bool:
        return await self._runners[bot].stop_to_rejoin(abrupt)

    async def collect(self) -> ShardReport:
        self._collect_from_runners()
        return self._report(self._checks.results())

    async def mark(self, kind: MarkKind, rooms: list[str], name: str, message: str) -> None:
        for context in self._contexts.values():
            if context.name in rooms:
                context.mark(kind, name, message)

    async def leave(self, probe: bool) -> ShardReport:
        if not self._left:
            self._left = True
            for local in self._local_rooms:
                local.end()
            await self.stop(list(self._runners), abrupt=False)
            if self._timer:
                self._timer.cancel()
            began = now_ms()
            close_drivers([runner.driver for runner in self._runners.values()])
            self._due += now_ms() - began  # no guest is left, so a slow `shutdown` is no lag
            for local in self._local_rooms:
                local.check_for_leak(probe)
            self._collect_from_runners()
        return self._report(self._checks.finish())

    async def close(self) -> ShardReport:
        async with self._stack:
            report = await self.leave(probe=False)
            for context in self._contexts.values():
                if scenario := context.save_scenario():
                    report.captures.append(str(scenario))
            self._contexts.clear()
        report.events += self._events
        return report

    def guest(self, index: int) -> Guest | None:
        return runner.guest if (runner := self._runners.get(index)) else None

    async def _open_contexts(self) -> None:
        spec = self.spec
        joiners: dict[str, Joiner] = {}
        games: dict[tuple[str, str], tuple[Game, MapNames]] = {}
        for room in spec.rooms:
            if room.target not in joiners:
                joiners[room.target] = await self._open_joiner(room)
            joiner, key = joiners[room.target], (room.target, room.room.game)
            if key not in games:
                game = await joiner.load_game(room.room, spec.profile)
                games[key] = game, await MapNames.fetch(joiner.server, game)
            context = RoomContext(
                spec, room, joiner, *games[key], self._checks, self._events.append
            )
            self._contexts[room.name] = context
            if context.local:
                self._local_rooms.append(context.local)
            await context.start_recorder()
            if context.recorder:
                self._stack.push_async_callback(context.recorder.close)

    async def _open_joiner(self, room: RoomSpec) -> Joiner:
        plan = self.spec.plan
        if room.settings:
            game = self._stack.enter_context(open_game(room.target or None))
            rooms = {each.name: each.settings for each in self.spec.rooms if each.settings}
            return await self._stack.enter_async_context(Joiner.hosting(game, rooms))
        opening = Joiner.open(
            room.target,
            ca=plan.ca,
            insecure=plan.insecure,
            dev_login=plan.dev_login,
            look_up_token=False,  # the coordinator has done so, once for all shards
        )
        return await self._stack.enter_async_context(opening)

    def _tick(self) -> None:
        now, due = now_ms(), self._due
        self._due = due + self._period if now - due < self._period else now + self._period
        later, wait = asyncio.get_running_loop().call_later, (self._due - now) / 1000
        self._timer = later(wait, self._tick)
        for local in self._local_rooms:
            local.next_tick_is_at(self._due / 1000)
        if self._batch_reader.sockets:
            reads = math.ceil(round(self._period / DRIFT * READ_RATE / 1000, 6))
            for number in range(1, reads):
                later(wait * number / reads, self._batch_reader.read_all)
        self._batch_reader.read_all(self._ticks())
        if now - self._checked_at >= CHECK_MS:
            self._checked_at = now
            self._checks.tick()
        self._lags.append(now_ms() - due)  # frames have waited for the bots too

    def _ticks(self) -> Iterator[Callable[[], None]]:
        """All at one moment, which comes after the links are read, so that a room has one world."""
        now = now_ms()
        for runner in self._runners.values():
            if runner.ticking:
                yield partial(runner.tick, now)

    async def _stagger(self) -> None:
        now = monotonic()
        self._next_connect_at = max(self._next_connect_at + STAGGER_S, now)
        await asyncio.sleep(self._next_connect_at - now)

    def _found(self, finding: Finding) -> None:
        context = self._contexts[finding.room]
        self._events.append(CheckFailed(context.at, finding))
        if finding.fails and context.recorder:
            context.recorder.mark(finding.check, finding.message)

    def _collect_from_runners(self) -> None:
        self._batch_reader.read_all()
        now = now_ms()
        if self._timer and now > self._due + self._period:
            self._lags.append(now - self._due)  # after a pause, this may run before the timer
        for runner in self._runners.values():
            runner.collect(now)

    def _report(self, checks: list[CheckResult]) -> ShardReport:
        own_metrics = MetricSet()
        own_metrics.add("own_lag_ms", self._lags)
        self._lags.clear()
        # What piled up in a pause is read in the next second, and what was lost is sent later.
        lag = own_metrics.peak("own_lag_ms")
        self._lingering_lag = max(lag, self._last_lag, self._lingering_lag / 2)
        self._last_lag = lag
        events = self._events.copy()
        self._events.clear()
        cpu, memory = (self._process_stats and self._process_stats.read()) or (0, 0)
        contexts = self._contexts.values()
        return ShardReport(
            rooms=[context.collect(final=self._left) for context in contexts],
            own=own_metrics,
            lag=self._lingering_lag,
            cpu=cpu,
            memory=memory,
            events=events,
            roster=[runner.result for runner in self._runners.values()],
            checks=checks,
            captures=[
                str(path)
                for context in contexts
                if context.recorder
                for path in context.recorder.paths
            ],
        )
