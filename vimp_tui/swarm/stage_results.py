"""Measures each stage of a run by itself, and judges thresholds on it."""

import dataclasses
from collections.abc import Iterable, Sequence

from vimp_tui.swarm.metrics.definitions import METRICS
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.metrics.threshold_monitor import RoomSample, ThresholdMonitor, ThresholdOutcome
from vimp_tui.swarm.metrics.thresholds import Threshold, parse_threshold
from vimp_tui.swarm.plan.format import Stage
from vimp_tui.swarm.result import BotResult, StageResult


class StageMeasurement:
    """The samples of the stage that is going on, of which a ramp is left out like a warm-up.

    The stage's own thresholds count towards the verdict, and replace the defaults on their
    metrics. The run's thresholds, `of_run`, are judged too, to show at which load they break.
    """

    def __init__(self, number: int, stage: Stage, at: float, of_run: Sequence[Threshold]) -> None:
        self._number, self._stage, self._began, self._ended = number, stage, at, at
        own = [parse_threshold(text) for text in dict.fromkeys(stage.thresholds)]
        self._own_metrics = {each.metric for each in own}
        self.own_monitors = [
            ThresholdMonitor(dataclasses.replace(each, text=f"{each.text} in stage {number}"))
            for each in own
        ]
        self._of_run = [ThresholdMonitor(each) for each in of_run if not self.replaces(each)]
        self._is_ramping = bool(stage.hold)  # a stage that is only a ramp is measured as it is
        self._total = MetricSet()
        self._seconds_in_room = self._seconds_with_actor = 0.0

    def replaces(self, threshold: Threshold) -> bool:
        return threshold.default is not None and threshold.metric in self._own_metrics

    def begin_hold(self) -> None:
        self._is_ramping = False

    def add(
        self, at: float, samples: list[RoomSample], bots: Iterable[BotResult], is_warm: bool
    ) -> None:
        """Takes the samples up to `at`. The run `is_warm` once its warm-up is over."""
        seconds, self._ended = at - self._ended, at
        is_measured = is_warm and not self._is_ramping
        for sample in samples:
            only = None if is_measured else sample.measured.names_from_start()
            self._total.merge(sample.measured, only)
        for monitor in (*self.own_monitors, *self._of_run):
            if is_measured or METRICS[monitor.threshold.metric].from_start:
                monitor.add(at, seconds, samples)
        if is_measured:
            self._total.seconds += seconds
            for bot in bots:
                self._seconds_in_room += seconds if bot.is_in_room else 0
                self._seconds_with_actor += seconds if bot.state == "playing" else 0

    def own_outcomes(self, final: bool) -> list[ThresholdOutcome]:
        if final:
            for monitor in self.own_monitors:
                monitor.finish(self._ended)
        return [monitor.outcome(final) for monitor in self.own_monitors]

    def result(self, final: bool) -> StageResult:
        if final:
            for monitor in self._of_run:
                monitor.finish(self._ended)
        # A threshold of the whole run, such as one on joins, needs no samples in each stage.
        outcomes = [*self.own_outcomes(final), *(each.outcome(False) for each in self._of_run)]
        seconds = self._total.seconds
        return StageResult(
            number=self._number,
            bots=self._stage.bots,
            at=self._began,
            seconds=round(seconds, 3),
            in_room=round(self._seconds_in_room / seconds, 1) if seconds else None,
            with_actor=round(self._seconds_with_actor / seconds, 1) if seconds else None,
            thresholds=[outcome.result for outcome in outcomes],
            metrics=self._total.distributions(),
            counters=dict(sorted(self._total.counters.items())),
        )


class StageResults:
    """The results of a run's stages so far. `current` is None between two stages."""

    def __init__(self, of_run: Sequence[Threshold]) -> None:
        self.current: StageMeasurement | None = None
        self._of_run = of_run
        self._ended: list[StageResult] = []
        self._own_outcomes: list[ThresholdOutcome] = []

    def begin(self, stage: Stage, at: float) -> int:
        """Gives the stage's number."""
        number = len(self._ended) + 1
        self.current = StageMeasurement(number, stage, at, self._of_run)
        return number

    def end(self) -> StageResult:
        assert self.current
        self._own_outcomes += self.current.own_outcomes(final=True)
        self._ended.append(self.current.result(final=True))
        self.current = None
        return self._ended[-1]

    def own_outcomes(self, final: bool) -> list[ThresholdOutcome]:
        """Those of the thresholds that the plan gives to single stages."""
        return [*self._own_outcomes, *(self.current.own_outcomes(final) if self.current else ())]

    def results(self, final: bool) -> list[StageResult]:
        return [*self._ended, self.current.result(final)] if self.current else [*self._ended]
