"""Runs a plan: starts the shards, samples them once a second, and ends with a verdict."""

import asyncio
import logging
from collections.abc import Callable

from msgspec.structs import replace

from vimp_tui.checks import Check
from vimp_tui.errors import JoinError
from vimp_tui.guest import Guest
from vimp_tui.swarm import events
from vimp_tui.swarm.capacity.trials import CapacityTrials
from vimp_tui.swarm.capacity.verdict import add_capacity
from vimp_tui.swarm.failure_captures import FailureMarker
from vimp_tui.swarm.final_liveness_check import confirm_rooms_alive
from vimp_tui.swarm.inconclusive_rules import missing_evidence
from vimp_tui.swarm.live_status import Phase, RunProgress
from vimp_tui.swarm.metrics.process_stats import ProcessLoad
from vimp_tui.swarm.metrics.room_occupancy import RoomOccupancy
from vimp_tui.swarm.metrics.thresholds import parse_threshold
from vimp_tui.swarm.plan.assign_bots import assign_bots, with_tokens
from vimp_tui.swarm.plan.find_rooms import find_rooms, free_places
from vimp_tui.swarm.plan.setup import Setup
from vimp_tui.swarm.result import EXIT_CODES, Result
from vimp_tui.swarm.result_builder import ResultBuilder
from vimp_tui.swarm.stage_runner import StageRunner
from vimp_tui.swarm.verdict import decide
from vimp_tui.swarm.workers.local_shard import LocalShard
from vimp_tui.swarm.workers.shard import Shard, ShardLost, ShardSpec
from vimp_tui.swarm.workers.shard_group import ShardGroup
from vimp_tui.util.monotonic_time import monotonic, steady_time

log = logging.getLogger(__name__)

WARM_UP_S = 3
SAMPLE_S = 1
# A sample may take this long instead, in order to fall on the end of the warm-up.
LONGEST_SAMPLE_S = 1.6
TIMER_ERROR_S = 0.01
# The first bot of a ramp may fail for reasons of its own. Once this many have, the run gives up.
GIVE_UP_AFTER_BOTS = 3


def in_process(spec: ShardSpec) -> list[Shard]:
    return [LocalShard(spec)]


class Coordinator:
    """One run of a plan. It is the `RunStatus` that reports read."""

    def __init__(
        self,
        setup: Setup,
        on_event: Callable[[events.RunEvent], None] = lambda event: None,
        make_shards: Callable[[ShardSpec], list[Shard]] = in_process,
    ) -> None:
        self._setup, self._make_shards = setup, make_shards
        self._began, self._began_monotonic = steady_time(), monotonic()
        self._builder = ResultBuilder(setup.plan, self._began, on_event)
        self._shards = ShardGroup([], self._on_shard_lost)
        self._schedule: StageRunner | None = None
        self._marker: FailureMarker | None = None
        self._occupancy = RoomOccupancy()
        self._phase: Phase = "preparing"
        self._trials: CapacityTrials | None = None
        self._sampling = asyncio.Lock()
        self._warm_up_ends_at: float | None = None
        self._sampled_at = 0.0
        self._ending = asyncio.Event()
        self._interrupted = self._gave_up = False

    async def run(self) -> Result:
        """Raises `UsageError` for an error that only the server could show, such as a team."""
        refusal, have_left = None, False
        try:
            await self._run_until_ending()
            self._phase = "leaving"
            if self._setup.server:
                self._builder.check_resident_memory()
            if self._marker or self._setup.plan.is_local:
                reports, have_left = await self._shards.leave(probe=not self._interrupted), True
                self._builder.add_reports(self._elapsed, reports)
            if self._marker:  # the recorders stay open until the verdict is known
                await self._marker.conclude(self._final_result(None))
        except JoinError as error:
            refusal = str(error)
        finally:
            self._phase = "leaving"
            reports = await self._shards.close()
            if have_left:
                self._builder.add_closing_reports(reports)
            else:
                self._builder.add_reports(self._elapsed, reports)
        result = self._final_result(refusal)
        log.info("the verdict is %s: %s", result.verdict, result.reason)
        self._phase = "done"
        self._builder.emit(events.Finished(self._elapsed, result.verdict, result.reason))
        return result

    def finish(self) -> None:
        """Ends the run now, with the verdict that it has earned."""
        self._ending.set()

    def interrupt(self) -> None:
        """Ends the run as interrupted. One that is ending anyway keeps its verdict."""
        if not self._ending.is_set():
            self._interrupted = True
        self._ending.set()

    def progress(self) -> RunProgress:
        return RunProgress(
            phase=self._phase,
            stage=self._builder.stage_text,
            elapsed=self._elapsed,
            remaining=self._schedule.remaining if self._schedule else 0,
            wanted=self._wanted,
            entered=self._builder.bots_in_rooms,
            failed=sum(bot.state == "failed" for bot in self._builder.bots),
            latest_values=self._builder.latest_values,
        )

    def result(self) -> Result:
        return self._builder.build(self._elapsed, self._phase, final=False)

    def guest(self, index: int) -> Guest | None:
        return self._shards.guest(index)

    @property
    def _elapsed(self) -> float:
        return round(monotonic() - self._began_monotonic, 3)

    @property
    def _wanted(self) -> int:
        return self._schedule.wanted if self._schedule else 0

    def _final_result(self, refusal: str | None) -> Result:
        result = self._builder.build(self._elapsed, self._phase, final=True)
        if self._trials and result.bots.joined:
            add_capacity(result, self._trials.search)
        result.verdict, result.reason = decide(
            result,
            interrupted=self._interrupted,
            refusal=refusal or self._builder.first_refusal,
            missing_evidence=self._missing_evidence(),
        )
        result.passed, result.exit_code = result.verdict == "passed", EXIT_CODES[result.verdict]
        return result

    def _missing_evidence(self) -> str | None:
        if self._gave_up:
            return "the run ended early, with no bot left"
        return missing_evidence(
            self._builder, self._occupancy, sampled_until=self._sampled_at, warm_up_s=WARM_UP_S
        )

    def _notify(self, text: str) -> None:
        self._builder.emit(events.Notice(self._elapsed, text))

    async def _run_until_ending(self) -> None:
        """Raises the first exception of any of the run's tasks, without the groups around it."""
        try:
            async with asyncio.TaskGroup() as tasks:
                work = tasks.create_task(self._run_stages(tasks))
                await self._ending.wait()
                work.cancel()
        except BaseExceptionGroup as group:
            error: BaseException = group
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            raise error from None
        finally:
            self._ending.set()

    async def _run_stages(self, tasks: asyncio.TaskGroup) -> None:
        await self._open_shards()
        self._phase = "joining"
        plan, builder = self._setup.plan, self._builder
        runner = self._schedule = StageRunner(
            plan, self._shards, has_failed=builder.has_failed, on_entered=self._start_warm_up
        )
        if plan.find_capacity:
            self._trials = CapacityTrials(plan.stages[0], runner, builder, self._sample, WARM_UP_S)
        stages = tasks.create_task(self._trials.run() if self._trials else self._run_plan(runner))
        try:
            await self._monitor(stages)
        finally:
            stages.cancel()
        self.finish()

    async def _run_plan(self, runner: StageRunner) -> None:
        """Takes a sample wherever one that came later would span two parts of the plan."""
        builder = self._builder
        for stage in self._setup.plan.stages:
            if builder.stages.current:
                await self._sample()
                builder.stages.end()
            builder.begin_stage(stage)
            await runner.ramp(stage)
            if builder.measured_from is not None:
                await self._sample()
            builder.begin_hold()
            await runner.hold(stage)

    async def _open_shards(self) -> None:
        setup, plan = self._setup, self._setup.plan
        rooms = await find_rooms(plan)
        self._builder.use_rooms(rooms)  # so that the result names them even if no token can be had
        bots = await with_tokens(plan, assign_bots(plan, rooms, setup.tokens), rooms)
        used = {bot.room for bot in bots}
        rooms = [room for room in rooms if room.name in used]
        self._builder.use_rooms(rooms)
        if any(parse_threshold(text).metric == "bot_errors" for text in plan.thresholds):
            # The plan says how many errors it allows, so the first one does not fail the run.
            plan = replace(plan, known_faults=[*plan.known_faults, Check.botErrors.name])
        if plan.find_capacity:
            plan = replace(plan, known_faults=[*plan.known_faults, Check.botsPlaying.name])
        spec = ShardSpec(
            plan, self._began, rooms, setup.kinds, bots, setup.profile, setup.recording
        )
        self._shards = ShardGroup(self._make_shards(spec), self._on_shard_lost)
        await self._shards.open()
        if setup.recording:
            self._marker = FailureMarker(self._builder, self._shards)
        self._sampled_at = self._elapsed
        names = [room.name for room in rooms]
        self._builder.emit(events.Started(self._elapsed, names, len(bots), plan.seed))
        if (free := sum(map(free_places, rooms))) < len(bots) and not plan.find_capacity:
            self._notify(f"the lobby lists {free:.0f} free places for {len(bots)} bots")

    async def _monitor(self, stages: asyncio.Task[None]) -> None:
        """Samples until the `stages` are over, or until going on would be useless."""
        while True:
            await asyncio.wait([stages], timeout=self._time_to_next_sample())
            await self._sample()
            if self._marker:
                await self._marker.update(self._sampled_at)
            if stages.done():
                await confirm_rooms_alive(self._setup.plan, self._builder, self._sample)
                return
            if threshold := self._builder.aborted_by:
                self._notify(f"the run was ended early by the threshold {threshold}")
                return
            if not self._trials and self._have_all_bots_failed():
                self._gave_up = True
                return
            self._update_phase()

    async def _sample(self) -> None:
        async with self._sampling:
            reports = await self._shards.collect()
        since, self._sampled_at = self._sampled_at, self._elapsed
        self._builder.add_sample(self._sampled_at, reports, self._server_load())
        wanted = (bot for bot in self._builder.bots if bot.index < self._wanted)
        self._occupancy.add(self._sampled_at - since, wanted)

    def _time_to_next_sample(self) -> float:
        if self._warm_up_ends_at is not None:
            rest_of_warm_up = self._warm_up_ends_at - self._elapsed
            if TIMER_ERROR_S < rest_of_warm_up < LONGEST_SAMPLE_S:
                return rest_of_warm_up
        return SAMPLE_S

    def _start_warm_up(self) -> None:
        if self._warm_up_ends_at is None:
            self._phase, self._warm_up_ends_at = "warming up", self._elapsed + WARM_UP_S

    def _update_phase(self) -> None:
        states = {bot.state for bot in self._builder.bots}
        if self._builder.bots_in_rooms and "waiting" in states and "joining" not in states:
            self._start_warm_up()  # the rest wait for their turn, which may take minutes
        if self._warm_up_ends_at is None or self._builder.measured_from is not None:
            return
        if self._sampled_at >= self._warm_up_ends_at - TIMER_ERROR_S:
            self._phase = "measuring"
            self._builder.start_measuring(self._sampled_at)

    def _have_all_bots_failed(self) -> bool:
        plan = self._setup.plan
        if plan.reconnect and any(bot.joins for bot in self._builder.bots):
            return False
        enough_tried = self._wanted >= min(plan.most_bots, GIVE_UP_AFTER_BOTS)
        return enough_tried and all(map(self._builder.has_failed, range(self._wanted)))

    def _server_load(self) -> ProcessLoad | None:
        if self._setup.server is None:
            return None
        load = self._setup.server.read()
        if load is None:
            room = self._builder.rooms[0].name
            self._builder.add_dead_room(room, "the server's process has ended")
        return load

    def _on_shard_lost(self, shard: Shard, error: ShardLost) -> None:
        self._notify(str(error))
        self._builder.add_lost_bots(shard.spec.bots, error)
