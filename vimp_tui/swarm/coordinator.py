"""The coordinator: it starts the shards, steers them through the plan, and gives the verdict."""

import asyncio
import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime

from msgspec.structs import replace

from vimp_tui.errors import JoinError
from vimp_tui.guest import Guest
from vimp_tui.swarm import events
from vimp_tui.swarm.failure_captures import FailureMarker
from vimp_tui.swarm.metrics.room_occupancy import RoomOccupancy
from vimp_tui.swarm.metrics.thresholds import parse_threshold
from vimp_tui.swarm.metrics.timeline import Values
from vimp_tui.swarm.plan.assign import assign_bots, find_rooms, free_places, probe_room, with_tokens
from vimp_tui.swarm.plan.format import Stage
from vimp_tui.swarm.plan.setup import Setup
from vimp_tui.swarm.result import EXIT_CODES, Bots, Frames, Result, Timeline
from vimp_tui.swarm.result_builder import ResultBuilder
from vimp_tui.swarm.schedule import Schedule, describe_stage
from vimp_tui.swarm.status import Phase, RunProgress
from vimp_tui.swarm.verdict import decide
from vimp_tui.swarm.workers.local_shard import LocalShard
from vimp_tui.swarm.workers.shard import RoomSpec, Shard, ShardLost, ShardSpec
from vimp_tui.swarm.workers.shard_group import ShardGroup
from vimp_tui.util.clock import steady_time

log = logging.getLogger(__name__)

WARM_UP_S = 3
MIN_MEASURED_S = 0.9
# Longer than a guest bears a silent link, so that a link's own end is what gets reported.
LAST_FRAME_S = 12
LAST_FRAME_POLL_S = 0.1
# The first bot of a ramp may fail for reasons of its own; this many speak for the rest.
HOPELESS_BOTS = 3


def in_process(spec: ShardSpec) -> list[Shard]:
    return [LocalShard(spec)]


class Coordinator:
    """One run of a plan. It is the `Live` that reports read."""

    def __init__(
        self,
        setup: Setup,
        tell: Callable[[events.RunEvent], None] = lambda event: None,
        make_shards: Callable[[ShardSpec], list[Shard]] = in_process,
    ) -> None:
        self._setup, self._make_shards = setup, make_shards
        self._began, self._zero = steady_time(), time.monotonic()
        self._result_builder = ResultBuilder(setup.plan, self._began, tell)
        self._shard_group = ShardGroup([], self._shard_lost)
        self._schedule: Schedule | None = None
        self._phase: Phase = "preparing"
        self._stage = ""
        self._warm_at: float | None = None
        self._ending = asyncio.Event()
        self._attendance = RoomOccupancy()
        self._marks: FailureMarker | None = None
        self._sampled_at = 0.0
        self._interrupted = self._cut_short = False

    async def run(self) -> Result:
        """Raises `UsageError` for a mistake that only the server could show, such as a team."""
        refusal, left = None, False
        try:
            await self._play()
            self._phase = "leaving"
            if self._marks:  # recorders must outlast the verdict
                batches, left = await self._shard_group.leave(), True
                self._result_builder.add(self._at, batches, None)
                await self._marks.conclude(self._concluded(None))
        except JoinError as error:
            refusal = str(error)
        finally:
            self._phase = "leaving"
            batches = await self._shard_group.close()
            if left:
                self._result_builder.add_closing(batches)
            else:
                self._result_builder.add(self._at, batches, None)
        result = self._concluded(refusal)
        log.info("the verdict is %s: %s", result.verdict, result.reason)
        self._phase = "done"
        self._result_builder.tell(events.Finished(self._at, result.verdict, result.reason))
        return result

    def finish(self) -> None:
        """Ends the run now, with the verdict that it has earned."""
        self._ending.set()

    def interrupt(self) -> None:
        """Once the run is ending anyway, it keeps its verdict."""
        self._interrupted |= not self._ending.is_set()
        self._ending.set()

    def progress(self) -> RunProgress:
        result_builder, schedule = self._result_builder, self._schedule
        remaining, wanted = (schedule.remaining, schedule.wanted) if schedule else (0, 0)
        failed = sum(row.state == "failed" for row in result_builder.roster.values())
        return RunProgress(
            self._phase,
            self._stage,
            self._at,
            remaining,
            wanted,
            result_builder.entered,
            failed,
            result_builder.now,
        )

    def result(self, final: bool = False) -> Result:
        result = Result(
            passed=False,
            verdict="running",
            reason=self._phase,
            started=datetime.fromtimestamp(self._began, UTC).isoformat(timespec="seconds"),
            seconds=self._at,
            seed=self._setup.plan.seed,
            bots=Bots(),
            frames=Frames(),
            timeline=Timeline(),
        )
        self._result_builder.fill(result, final)
        return result

    def guest(self, index: int) -> Guest | None:
        return self._shard_group.guest(index)

    @property
    def _at(self) -> float:
        return round(time.monotonic() - self._zero, 3)

    def _concluded(self, refusal: str | None) -> Result:
        result = self.result(final=True)
        refusal = refusal or self._result_builder.first_refusal
        result.verdict, result.reason = decide(
            result, interrupted=self._interrupted, refusal=refusal, shortfall=self._shortfall()
        )
        result.passed, result.exit_code = result.verdict == "passed", EXIT_CODES[result.verdict]
        return result

    def _notice(self, text: str) -> None:
        self._result_builder.tell(events.Notice(self._at, text))

    async def _play(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                work = tasks.create_task(self._work(tasks))
                await self._ending.wait()
                work.cancel()
        except BaseExceptionGroup as group:
            error: BaseException = group
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            raise error from None
        finally:
            self._ending.set()

    async def _work(self, tasks: asyncio.TaskGroup) -> None:
        await self._prepare()
        self._phase = "joining"
        self._schedule = Schedule(
            self._setup.plan, self._shard_group, self._has_failed, self._stage_began, self._entered
        )
        stages = tasks.create_task(self._schedule.run())
        try:
            await self._monitor(stages)
        finally:
            stages.cancel()
        self.finish()

    async def _prepare(self) -> None:
        setup, plan = self._setup, self._setup.plan
        rooms = self._result_builder.rooms = await find_rooms(plan)
        bots = await with_tokens(plan, assign_bots(plan, rooms, setup.tokens), rooms)
        used = {bot.room for bot in bots}
        rooms = self._result_builder.rooms = [room for room in rooms if room.name in used]
        if any(parse_threshold(text).metric == "bot_errors" for text in plan.thresholds):
            # The plan says how many errors it bears, so the first one does not fail the run.
            plan = replace(plan, known_faults=[*plan.known_faults, "botErrors"])
        spec = ShardSpec(
            plan, self._began, rooms, setup.kinds, bots, setup.profile, setup.recording
        )
        self._shard_group = ShardGroup(self._make_shards(spec), self._shard_lost)
        await self._shard_group.open()
        self._marks = (
            FailureMarker(self._result_builder, self._shard_group) if setup.recording else None
        )
        self._sampled_at = self._at
        self._result_builder.tell(
            events.Started(self._at, [r.name for r in rooms], len(bots), plan.seed)
        )
        if (free := sum(map(free_places, rooms))) < len(bots):
            self._notice(f"the lobby lists {free:.0f} free places for {len(bots)} bots")

    def _stage_began(self, number: int, stage: Stage) -> None:
        self._stage = describe_stage(stage)
        log.info("stage %d: %s", number, self._stage)
        self._result_builder.tell(events.StageBegan(self._at, number, self._stage))

    def _entered(self) -> None:
        if self._warm_at is None:
            self._phase, self._warm_at = "warming up", self._at + WARM_UP_S

    def _has_failed(self, bot: int) -> bool:
        row = self._result_builder.roster.get(bot)
        return row is not None and row.state == "failed"

    async def _monitor(self, stages: asyncio.Task[None]) -> None:
        """Samples until the `stages` are over, or until going on would be useless."""
        result_builder = self._result_builder
        while True:
            await asyncio.wait([stages], timeout=self._next_sample() - self._at)
            await self._sample()
            if self._marks:
                await self._marks.update(self._sampled_at)
            if stages.done():
                await self._confirm_alive()
                return
            if result_builder.aborted_by:
                self._notice(
                    f"the run was ended early by the threshold {result_builder.aborted_by}"
                )
                return
            if self._nobody_left():
                self._cut_short = True
                return
            self._update_phase()

    async def _sample(self) -> None:
        result_builder, batches = self._result_builder, await self._shard_group.collect()
        at, since = self._at, self._sampled_at
        self._sampled_at = at
        result_builder.add(at, batches, self._server_usage())
        wanted = self.progress().wanted
        self._attendance.add(
            at - since, (r for r in result_builder.roster.values() if r.index < wanted)
        )

    def _next_sample(self) -> float:
        """In a second or so; one sample falls exactly on the end of the warm-up."""
        at = self._at
        if self._warm_at is not None and 0.01 < self._warm_at - at < 1.6:
            return self._warm_at
        return at + 1

    def _update_phase(self) -> None:
        result_builder = self._result_builder
        states = {row.state for row in result_builder.roster.values()}
        if result_builder.entered and "waiting" in states and "joining" not in states:
            self._entered()  # the rest wait for their turn, which may take minutes
        warm = self._warm_at is not None and self._sampled_at >= self._warm_at - 0.01
        if warm and result_builder.measured_from is None:
            self._phase, result_builder.measured_from = "measuring", self._sampled_at

    async def _confirm_alive(self) -> None:
        """After the last stage each room must send a frame or, if it is empty, be listed."""
        result_builder, deadline = self._result_builder, self._at + LAST_FRAME_S
        before, unseen = result_builder.frames_by_room(), result_builder.rooms
        while unseen:
            occupied = {row.room for row in result_builder.roster.values() if row.is_in_room}
            await asyncio.gather(*(self._probe(r) for r in unseen if r.name not in occupied))
            unseen = [room for room in unseen if room.name in occupied]
            if self._at > deadline:
                for room in unseen:
                    reason = f"the host sent no frame in the {LAST_FRAME_S} s after the last stage"
                    result_builder.checks.room(room.name).died(reason)
                return
            if unseen:
                await asyncio.sleep(LAST_FRAME_POLL_S)
                await self._sample()
                frames = result_builder.frames_by_room()
                unseen = [room for room in unseen if frames[room.name] == before[room.name]]

    async def _probe(self, room: RoomSpec) -> None:
        if not any(
            row.joins for row in self._result_builder.roster.values() if row.room == room.name
        ):
            return  # it was never seen alive, and the failed joins say why
        try:
            await probe_room(self._setup.plan, room)
        except JoinError as error:
            self._result_builder.checks.room(room.name).died(
                f"the room is gone at the run's end: {error}"
            )

    def _shortfall(self) -> str | None:
        """Why the run has too little evidence for a pass, if it has."""
        result_builder = self._result_builder
        if self._cut_short:
            return "the run ended early, with no bot left"
        if empty := self._attendance.shortfall():
            return empty
        if not result_builder.needs_measuring:
            return None
        if (
            result_builder.measured_from is None
            or self._sampled_at - result_builder.measured_from < MIN_MEASURED_S
        ):
            least = f"{WARM_UP_S + MIN_MEASURED_S + 1:.0f}s"
            return f"nothing was measured after {WARM_UP_S} s of warm-up; use --for {least} or more"
        if rooms := result_builder.unmeasured_rooms():
            return f"no frame came from {rooms[0]} after the warm-up; keep bots in it for longer"
        return None

    def _nobody_left(self) -> bool:
        plan, wanted = self._setup.plan, self.progress().wanted
        if plan.reconnect and any(row.joins for row in self._result_builder.roster.values()):
            return False
        enough = wanted >= min(plan.most_bots, HOPELESS_BOTS)
        return enough and all(map(self._has_failed, range(wanted)))

    def _server_usage(self) -> Values:
        if self._setup.server is None:
            return {}
        if reading := self._setup.server.read():
            return dict(zip(("server_cpu", "server_memory"), reading, strict=True))
        self._result_builder.checks.room(self._result_builder.rooms[0].name).died(
            "the server's process has ended"
        )
        return {}

    def _shard_lost(self, shard: Shard, error: ShardLost) -> None:
        result_builder = self._result_builder
        self._notice(str(error))
        for bot in shard.spec.bots:
            result_builder.checks.room(bot.room).missing(bot.name, str(error))
            if row := result_builder.roster.get(bot.index):
                result_builder.roster[bot.index] = replace(
                    row, state="failed", ending=error.cause, failures=row.failures + 1
                )
