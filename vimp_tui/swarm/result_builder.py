"""Merges the shards' batches into one account of the run."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from vimp_tui.checks import CheckResult, Checks, Finding, merge_results
from vimp_tui.swarm import events
from vimp_tui.swarm.metrics.definitions import IMPAIRED, METRICS
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.metrics.slowdowns import SlowdownDetector
from vimp_tui.swarm.metrics.threshold_monitor import ThresholdMonitor
from vimp_tui.swarm.metrics.thresholds import choose_thresholds
from vimp_tui.swarm.metrics.timeline import TimelineBuilder, Values, sample
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.swarm.result import (
    BotResult,
    Bots,
    Frames,
    Result,
    RoomResult,
    Slowdown,
    ThresholdResult,
)
from vimp_tui.swarm.workers.shard import RoomSpec, ShardReport

MAX_NOTES = 50
_FROM_THE_START = tuple(name for name, metric in METRICS.items() if metric.from_start)


class ResultBuilder:
    """`checks` is for what only the coordinator can see. `tell` gets every event."""

    def __init__(self, plan: Plan, began: float, tell: Callable[[events.RunEvent], None]) -> None:
        self.rooms: list[RoomSpec] = []
        self.roster: dict[int, BotResult] = {}
        self.checks = Checks(plan.known_faults, plan.strict_checks, self._found)
        self.measured_from: float | None = None
        self.aborted_by: str | None = None
        self.first_refusal: str | None = None
        self.now: Values = {}
        self._began, self._tell = began, tell
        thresholds = choose_thresholds(plan.thresholds, plan.default_thresholds, plan.impair)
        self._monitors = [ThresholdMonitor(threshold) for threshold in thresholds]
        self._announced: set[ThresholdMonitor] = set()
        self._totals: dict[str, MetricSet] = {}  # by room; our own lag is under ""
        self._frames = Frames()
        self._latest: dict[int, ShardReport] = {}  # by shard
        self._endings: Counter[str] = Counter()
        self._notes: list[str] = []
        self._slowdown_detector, self._history = SlowdownDetector(), TimelineBuilder()
        self._at = 0.0

    @property
    def captures(self) -> list[str]:
        return [path for batch in self._latest.values() for path in batch.captures]

    @property
    def entered(self) -> int:
        return sum(row.is_in_room for row in self.roster.values())

    @property
    def needs_measuring(self) -> bool:
        """Whether some threshold is judged only after the warm-up."""
        return any(monitor.threshold.metric not in _FROM_THE_START for monitor in self._monitors)

    def frames_by_room(self) -> Counter[str]:
        frames: Counter[str] = Counter()
        for row in self.roster.values():
            frames[row.room] += row.frames
        return frames

    def unmeasured_rooms(self) -> list[str]:
        """The rooms from which no frame came after the warm-up."""
        tallies = ((room.name, self._totals.get(room.name, MetricSet())) for room in self.rooms)
        return [name for name, measured in tallies if "frame_bytes" not in measured.histograms]

    def tell(self, event: events.RunEvent) -> None:
        match event:
            case events.Started():
                self._at = event.at
            case events.Notice(text=text) if text in self._notes:
                return  # each room and worker says it
            case events.Notice(text=text) if len(self._notes) < MAX_NOTES:
                self._notes.append(text)
            case events.BotEnded(cause=cause) if cause != "left":
                self._endings[cause] += 1
                self.first_refusal = self.first_refusal or event.message
        self._tell(event)

    def add(self, at: float, batches: Mapping[int, ShardReport], others: Values | None) -> None:
        """Takes each shard's batch up to `at`. With `others` to chart, it makes a point too."""
        since, self._at = self._at, at
        seconds = at - since
        self._latest |= batches
        parts: list[tuple[str, MetricSet, float]] = []
        for batch in batches.values():
            self.roster |= {row.index: row for row in batch.roster}
            for event in batch.events:
                # A worker on another machine has a clock of its own.
                self.tell(replace(event, at=min(max(event.at, since), at)))
            parts += [(room.name, room.measured, batch.lag) for room in batch.rooms]
            parts.append(("", batch.own, batch.lag))
            for slowdown in self._slowdowns(at, batch):
                self.tell(events.SlowdownBegan(at, slowdown))
        whole = self._sum(seconds, parts)
        self._monitor(at, seconds, parts)
        if others is not None and seconds > 0.5:
            self.now = sample(whole) | others | {"bots": self.entered}
            self.now["own_cpu"] = sum(batch.cpu for batch in batches.values())
            self.now["own_memory"] = sum(batch.memory for batch in batches.values())
            self.now = {name: round(value, 2) for name, value in self.now.items()}
            self._history.add(at, self.now)
            self.tell(events.Sampled(at, self.now))

    def add_closing(self, batches: Mapping[int, ShardReport]) -> None:
        """Takes batches that come after the last measurements, for their captures and events."""
        self._latest |= batches
        for batch in batches.values():
            for event in batch.events:
                self.tell(replace(event, at=self._at))

    def threshold_results(self, final: bool) -> list[ThresholdResult]:
        return [monitor.result(final) for monitor in self._monitors]

    def check_results(self) -> list[CheckResult]:
        return merge_results(
            [*(each.checks for each in self._latest.values()), self.checks.results()]
        )

    def fill(self, result: Result, final: bool) -> None:
        """Writes all that was measured into `result`."""
        total = MetricSet()
        for measured in self._totals.values():
            total.merge(measured)
        for monitor in self._monitors if final else ():
            monitor.finish(self._at)
        rows = [row for _, row in sorted(self.roster.items()) if row.state != "unused"]
        joined, failed = sum(row.joins > 0 for row in rows), sum(row.failures > 0 for row in rows)
        result.bots, result.frames = Bots(len(rows), joined, failed), self._frames
        result.measured_from = self.measured_from
        result.thresholds, result.checks = self.threshold_results(final), self.check_results()
        result.slow = self._slowdown_detector.stretches()
        result.endings = dict(self._endings.most_common())
        result.metrics, result.counters = (
            total.distributions(),
            dict(sorted(total.counters.items())),
        )
        result.rooms, result.roster = list(self._room_results(rows)), rows
        result.recordings, result.notes = self.captures, self._notes
        result.timeline = self._history.timeline()

    def _slowdowns(self, at: float, batch: ShardReport) -> Iterator[Slowdown]:
        yield from self._slowdown_detector.own(at, batch.own.peak("own_lag_ms"))
        for room in batch.rooms:
            yield from self._slowdown_detector.room(
                at, room.name, room.measured, room.delayed, batch.lag
            )

    def _sum(self, seconds: float, parts: list[tuple[str, MetricSet, float]]) -> MetricSet:
        whole = MetricSet(seconds)
        counted = _FROM_THE_START if self.measured_from is None else None
        for room, measured, _ in parts:
            whole.merge(measured)
            self._totals.setdefault(room, MetricSet()).merge(measured, counted)
        if sizes := whole.histograms.get("frame_bytes"):
            self._frames.received += sizes.count
            self._frames.bytes += round(sizes.total)
        for prefix in "", IMPAIRED:
            self._frames.lost += whole.counters.get(prefix + "frames_lost", 0)
            self._frames.late += whole.counters.get(prefix + "frames_late", 0)
        return whole

    def _monitor(
        self, at: float, seconds: float, parts: list[tuple[str, MetricSet, float]]
    ) -> None:
        for monitor in self._monitors:
            threshold = monitor.threshold
            if self.measured_from is not None or threshold.metric in _FROM_THE_START:
                monitor.add(at, seconds, parts)
            if monitor not in self._announced and monitor.failed_early:
                self._announced.add(monitor)
                outcome = monitor.result()
                self.tell(events.ThresholdFailed(at, outcome.name, outcome.reason))
                if threshold.abort:
                    self.aborted_by = self.aborted_by or threshold.text

    def _found(self, finding: Finding) -> None:
        self.tell(events.CheckFailed(round(finding.time - self._began, 3), finding))

    def _room_results(self, rows: list[BotResult]) -> Iterator[RoomResult]:
        bots: Counter[str] = Counter(row.room for row in rows if row.joins)
        frames = self.frames_by_room()
        for spec in self.rooms:
            name, metrics = spec.name, self._totals.get(spec.name, MetricSet()).distributions()
            yield RoomResult(name, spec.origin, spec.room.game, bots[name], frames[name], metrics)
