"""Merges the shards' reports into the result of a run."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from vimp_tui.checks import CheckResult, Checks, Finding, load_checks, merge_results
from vimp_tui.swarm import events
from vimp_tui.swarm.gameplay.totals import GameplayTotals
from vimp_tui.swarm.memory_trend import memory_trend, resident_leak
from vimp_tui.swarm.metrics import definitions
from vimp_tui.swarm.metrics.definitions import METRICS
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.metrics.process_stats import ProcessLoad
from vimp_tui.swarm.metrics.slowdowns import SlowdownDetector
from vimp_tui.swarm.metrics.threshold_monitor import RoomSample, ThresholdMonitor, ThresholdOutcome
from vimp_tui.swarm.metrics.thresholds import choose_thresholds
from vimp_tui.swarm.metrics.timeline import (
    TimelineBuilder,
    Values,
    count_of_all_bots,
    series_values,
)
from vimp_tui.swarm.plan.format import Plan, Stage
from vimp_tui.swarm.plan.room_and_bot_specs import BotSpec, RoomSpec
from vimp_tui.swarm.result import BotResult, Bots, Frames, Result, RoomResult, Slowdown
from vimp_tui.swarm.stage_results import StageResults
from vimp_tui.swarm.stage_runner import describe_stage
from vimp_tui.swarm.workers.shard import ShardLost, ShardReport

log = logging.getLogger(__name__)

MAX_NOTES = 50
# A shorter time gives no point in the timeline, since its rates would be noise.
MIN_POINT_S = 0.5
# Our own lag and the server's process belong to no room, and are kept under this name.
_NO_ROOM = ""

Reports = Mapping[int, ShardReport]  # by shard


class ResultBuilder:
    """All that is known of a run so far. Others read its public attributes, and never write them.

    Every event of the run passes through `emit`, and on to `on_event`. `began` is a Unix time.
    """

    def __init__(
        self, plan: Plan, began: float, on_event: Callable[[events.RunEvent], None]
    ) -> None:
        self.rooms: Sequence[RoomSpec] = []
        self.measured_from: float | None = None
        self.aborted_by: str | None = None  # a threshold
        self.first_refusal: str | None = None
        self.latest_values: Values = {}
        self.stage_text = ""
        self._is_local = plan.is_local
        self._seed, self._began, self._on_event = plan.seed, began, on_event
        self._roster: dict[int, BotResult] = {}
        # The shards have checks of their own. These are for what no shard can see.
        self._checks = Checks(
            plan.known_faults, plan.strict_checks, self._on_finding, load_checks(plan.checks)
        )
        thresholds = choose_thresholds(
            plan.thresholds,
            plan.default_thresholds,
            plan.bad_network,
            self._is_local,
            plan.find_capacity,
        )
        # A capacity search breaks thresholds on purpose, so only its stages judge them.
        self._monitors = [] if plan.find_capacity else list(map(ThresholdMonitor, thresholds))
        self._has_one_stage = len(plan.stages) == 1 and not plan.find_capacity
        self.stages = StageResults([] if self._has_one_stage else thresholds)
        self._announced: set[ThresholdMonitor] = set()
        self._totals: dict[str, MetricSet] = {}  # by room
        self._frames = Frames()
        self._gameplay = GameplayTotals()
        self._latest_reports: dict[int, ShardReport] = {}
        self._endings: Counter[str] = Counter()
        self._notes: list[str] = []
        self._slowdowns, self._timeline = SlowdownDetector(), TimelineBuilder()
        self._reported_at = 0.0

    @property
    def bots(self) -> Iterable[BotResult]:
        return self._roster.values()

    @property
    def bots_in_rooms(self) -> int:
        return sum(bot.is_in_room for bot in self.bots)

    @property
    def needs_measuring(self) -> bool:
        """Whether some threshold is judged only after the warm-up."""
        return not all(METRICS[each.threshold.metric].from_start for each in self._monitors)

    def has_failed(self, index: int) -> bool:
        bot = self._roster.get(index)
        return bot is not None and bot.state == "failed"

    def frames_by_room(self) -> Counter[str]:
        frames: Counter[str] = Counter()
        for bot in self.bots:
            frames[bot.room] += bot.frames
        return frames

    def unmeasured_rooms(self) -> list[str]:
        """The rooms from which no frame came after the warm-up."""
        names = (room.name for room in self.rooms)
        return [name for name in names if "frame_bytes" not in self._total(name).histograms]

    def use_rooms(self, rooms: Sequence[RoomSpec]) -> None:
        self.rooms = rooms

    def start_measuring(self, at: float) -> None:
        self.measured_from = at

    def begin_stage(self, stage: Stage) -> None:
        """The samples from now on belong to it, until `stages.end` is called."""
        number = self.stages.begin(stage, self._reported_at)
        self.stage_text = describe_stage(stage)
        log.info("stage %d: %s", number, self.stage_text)
        self.emit(events.StageBegan(self._reported_at, number, self.stage_text))

    def begin_hold(self) -> None:
        assert self.stages.current
        self.stages.current.begin_hold()

    def check_resident_memory(self) -> None:
        """Call it once, at the end of a run that has watched a server's process."""
        if leak := resident_leak(self._timeline.build(), self.measured_from):
            self._checks.room(self.rooms[0].name).leaked(str(leak), leak.cause)

    def add_dead_room(self, room: str, reason: str) -> None:
        self._checks.room(room).died(reason)

    def add_lost_bots(self, bots: Iterable[BotSpec], error: ShardLost) -> None:
        """Fails the bots of a shard that is lost."""
        for bot in bots:
            self._checks.room(bot.room).missing(bot.name, str(error))
            if row := self._roster.get(bot.index):
                self._roster[bot.index] = replace(
                    row, state="failed", ending=error.cause, failures=row.failures + 1
                )

    def emit(self, event: events.RunEvent) -> None:
        match event:
            case events.Started():
                self._reported_at = event.at
            case events.Notice(text=text) if text in self._notes:
                return  # every room and worker sends the same one
            case events.Notice(text=text) if len(self._notes) < MAX_NOTES:
                self._notes.append(text)
            case events.BotEnded(cause=cause) if cause != "left":
                self._endings[cause] += 1
                self.first_refusal = self.first_refusal or event.message
        self._on_event(event)

    def add_sample(self, at: float, reports: Reports, server: ProcessLoad | None) -> None:
        """Takes the shards' reports up to `at`, and makes a point of the timeline from them."""
        measured = self.add_reports(at, reports, server)
        if measured.seconds <= MIN_POINT_S:
            return
        values = series_values(measured)
        values[definitions.BOTS.name] = self.bots_in_rooms
        values[definitions.OWN_CPU.name] = sum(report.cpu for report in reports.values())
        values[definitions.OWN_MEMORY.name] = sum(report.memory for report in reports.values())
        self.latest_values = {name: round(value, 2) for name, value in values.items()}
        self._timeline.add(at, self.latest_values)
        self.emit(events.Sampled(at, self.latest_values))

    def add_reports(
        self, at: float, reports: Reports, server: ProcessLoad | None = None
    ) -> MetricSet:
        """Takes the shards' reports up to `at`, and returns the sum of their measurements."""
        since, self._reported_at = self._reported_at, at
        self._latest_reports |= reports
        samples: list[RoomSample] = []
        for report in reports.values():
            self._roster |= {bot.index: bot for bot in report.roster}
            for event in report.events:
                # A worker on another machine has a clock of its own.
                self.emit(replace(event, at=min(max(event.at, since), at)))
            samples += [RoomSample(room.name, room.measured, report.lag) for room in report.rooms]
            samples.append(RoomSample(_NO_ROOM, report.own, report.lag))
            for room in report.rooms:
                self._gameplay.add(room.name, room.gameplay)
            for slowdown in self._new_slowdowns(at, report):
                self.emit(events.SlowdownBegan(at, slowdown))
        if server and at - since > MIN_POINT_S:
            samples.append(RoomSample(_NO_ROOM, _server_metrics(server), 0))
        measured = self._add_to_totals(at - since, samples)
        if stage := self.stages.current:
            stage.add(at, samples, self.bots, is_warm=self.measured_from is not None)
        self._add_to_monitors(at, at - since, samples)
        return measured

    def add_closing_reports(self, reports: Reports) -> None:
        """Takes reports that come after the last measurements, for their captures and events."""
        self._latest_reports |= reports
        for report in reports.values():
            for event in report.events:
                self.emit(replace(event, at=self._reported_at))

    def threshold_outcomes(self, *, final: bool) -> list[ThresholdOutcome]:
        if final:
            for monitor in self._monitors:
                monitor.finish(self._reported_at)
        return [*self.stages.own_outcomes(final), *(each.outcome(final) for each in self._monitors)]

    def check_results(self) -> list[CheckResult]:
        of_shards = (report.checks for report in self._latest_reports.values())
        return merge_results([*of_shards, self._checks.results()])

    def build(self, seconds: float, phase: str, *, final: bool) -> Result:
        """The result after so many `seconds`, with the verdict `running`."""
        total = MetricSet()
        for measured in self._totals.values():
            total.merge(measured)
        bots = [bot for _, bot in sorted(self._roster.items()) if bot.state != "unused"]
        thresholds = [outcome.result for outcome in self.threshold_outcomes(final=final)]
        stages, timeline = self.stages.results(final), self._timeline.build()
        if self._has_one_stage:
            stages = [replace(stage, thresholds=thresholds) for stage in stages]
        return Result(
            passed=False,
            verdict="running",
            reason=phase,
            started=datetime.fromtimestamp(self._began, UTC).isoformat(timespec="seconds"),
            seconds=seconds,
            measured_from=self.measured_from,
            seed=self._seed,
            bots=Bots(
                started=len(bots),
                joined=sum(bot.joins > 0 for bot in bots),
                failed=sum(bot.failures > 0 for bot in bots),
            ),
            frames=self._frames,
            thresholds=thresholds,
            checks=self.check_results(),
            slow=self._slowdowns.all(),
            endings=dict(self._endings.most_common()),
            metrics=total.distributions(),
            counters=dict(sorted(total.counters.items())),
            rooms=list(self._room_results()),
            roster=bots,
            recordings=[path for each in self._latest_reports.values() for path in each.captures],
            notes=self._notes,
            timeline=timeline,
            stages=stages,
            memory=memory_trend(timeline, self.measured_from, is_heap=self._is_local),
            gameplay=self._gameplay.build(total.counters) if final else None,
        )

    def _total(self, room: str) -> MetricSet:
        return self._totals.get(room, MetricSet())

    def _new_slowdowns(self, at: float, report: ShardReport) -> Iterator[Slowdown]:
        step = max((room.measured.peak("host_step_ms") for room in report.rooms), default=0)
        yield from self._slowdowns.add_own_lag(at, report.own.peak("own_lag_ms"), step)
        for room in report.rooms:
            yield from self._slowdowns.add_room(
                at, room.name, room.measured, room.delayed, report.lag
            )

    def _add_to_totals(self, seconds: float, samples: list[RoomSample]) -> MetricSet:
        all_rooms = MetricSet(seconds)
        for room, measured, _ in samples:
            all_rooms.merge(measured)
            only = measured.names_from_start() if self.measured_from is None else None
            self._totals.setdefault(room, MetricSet()).merge(measured, only)
        if sizes := all_rooms.histograms.get("frame_bytes"):
            self._frames.received += sizes.count
            self._frames.bytes += round(sizes.total)
        self._frames.lost += count_of_all_bots(all_rooms, "frames_lost")
        self._frames.late += count_of_all_bots(all_rooms, "frames_late")
        return all_rooms

    def _add_to_monitors(self, at: float, seconds: float, samples: list[RoomSample]) -> None:
        stage = self.stages.current
        for monitor in self._monitors:
            counts = self.measured_from is not None or METRICS[monitor.threshold.metric].from_start
            if counts and not (stage and stage.replaces(monitor.threshold)):
                monitor.add(at, seconds, samples)
        for monitor in (*self._monitors, *(stage.own_monitors if stage else ())):
            threshold = monitor.threshold
            if monitor not in self._announced and monitor.failed_early:
                self._announced.add(monitor)
                result = monitor.outcome().result
                self.emit(events.ThresholdFailed(at, result.name, result.reason))
                if threshold.abort:
                    self.aborted_by = self.aborted_by or threshold.text

    def _on_finding(self, finding: Finding) -> None:
        self.emit(events.CheckFailed(round(finding.time - self._began, 3), finding))

    def _room_results(self) -> Iterator[RoomResult]:
        joined = Counter(bot.room for bot in self.bots if bot.joins)
        frames = self.frames_by_room()
        for spec in self.rooms:
            name, metrics = spec.name, self._total(spec.name).distributions()
            yield RoomResult(name, spec.origin, spec.room.game, joined[name], frames[name], metrics)


def _server_metrics(load: ProcessLoad) -> MetricSet:
    measured = MetricSet()
    measured.add("server_cpu", [load.cpu])
    measured.add("server_memory", [load.memory])
    return measured
