"""Holds thresholds against a run as it goes on, in bounded memory.

Each is judged twice: on all that was measured, and without the seconds in which we ourselves
lagged. One that is broken only by those seconds says nothing about the server.

A user's threshold is judged over the whole run, or in each window of each room if it says `every`.
A default is judged both ways in each room, so that nothing healthy can dilute a fault.
"""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from vimp_tui.swarm.metrics.default_thresholds import STALL_MS
from vimp_tui.swarm.metrics.definitions import IMPAIRED, METRICS
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.metrics.thresholds import Threshold
from vimp_tui.swarm.result import ThresholdResult

SPOILING_LAG_MS = 50
DEFAULT_WINDOW_S = 10
# A window slides by a tenth of its length.
PANES = 10
# A percentile of the first second or two would abort a healthy run.
ABORT_AFTER_S = 5
# Fewer bad samples, seconds or lost frames than these do not break a default. One hiccup can
# touch two seconds, and be all that a window with a handful of samples has.
BAD_SAMPLES, BAD_SECONDS, BAD_FRAMES = 3, 3, 10
# Only a long pause overflows our sockets, or suggests that the whole machine stood still.
_SPOILED_ONLY_BY = {"frames_lost": 300, "frames_lost_upstream": 300, "host_rate": 300}


class _Span:
    """The samples of one threshold over some time, and the worst own lag that spoiled any."""

    def __init__(self, parts: Iterable["_Span"] = ()) -> None:
        self.all, self.clean = MetricSet(), MetricSet()
        self.lag = 0.0
        self.bad_seconds = 0  # those that break a default, each by itself
        for part in parts:
            for mine, theirs in (self.all, part.all), (self.clean, part.clean):
                mine.merge(theirs)
                mine.seconds += theirs.seconds
            self.lag = max(self.lag, part.lag)
            self.bad_seconds += part.bad_seconds

    def add(self, measured: MetricSet, names: tuple[str, ...], lag: float) -> None:
        self.all.merge(measured, names)
        if lag < SPOILING_LAG_MS:
            self.clean.merge(measured, names)
        else:
            self.lag = max(self.lag, lag)

    def lengthen(self, seconds: float, lag: float) -> None:
        self.all.seconds += seconds
        self.clean.seconds += seconds if lag < SPOILING_LAG_MS else 0


class _Reading(NamedTuple):
    """Readings compare by how bad they are. `name` has the limit that applied."""

    failed: bool
    broken: bool
    badness: float
    value: float
    lag: float
    where: str
    name: str


class ThresholdMonitor:
    """Judges one threshold."""

    def __init__(self, threshold: Threshold) -> None:
        self.threshold = threshold
        self._needs = threshold.needs
        self._window = threshold.window
        if threshold.default and threshold.statistic not in ("max", "count"):
            self._window = threshold.window or DEFAULT_WINDOW_S
        self._runs: dict[str, _Span] = {}  # by room; a user's threshold has all rooms under ""
        self._panes: dict[str, deque[_Span]] = {}
        self._worst_window: _Reading | None = None

    def add(self, at: float, seconds: float, parts: Iterable[tuple[str, MetricSet, float]]) -> None:
        """Takes the `seconds` up to `at`: for each room, its tally and our lag meanwhile."""
        threshold, worst_lag = self.threshold, 0.0
        for room, measured, lag in parts:
            worst_lag = max(worst_lag, lag)
            if self._window:
                self._slide(self._window, room, at, seconds, measured, lag)
            if threshold.default or not self._window:
                run = self._runs.setdefault(room if threshold.default else "", _Span())
                run.add(measured, self._needs, lag)
        for run in self._runs.values():
            run.lengthen(seconds, worst_lag)

    def finish(self, at: float) -> None:
        """Judges the last window, which is the whole run if that was shorter than one."""
        for room, panes in self._panes.items():
            self._judge_window(room, at, panes)

    @property
    def failed_early(self) -> bool:
        """Broken by the server, in a way that can be told before the end."""
        threshold = self.threshold
        if self._window:
            return bool(self._worst_window and self._worst_window.failed)
        if not threshold.abort or (run := self._runs.get("")) is None:
            return False
        if (reading := self._read(run)) is None or not reading.failed:
            return False
        if threshold.statistic in ("count", "max", "min"):
            # These move one way only: broken for good unless that way leads to the limit.
            way = -1 if threshold.statistic == "min" else 1
            ahead = (threshold.limit - reading.value) * way >= 0
            return not (ahead and any(threshold.holds(threshold.limit + s) for s in (0, way)))
        return run.all.seconds >= ABORT_AFTER_S

    def result(self, final: bool = True) -> ThresholdResult:
        threshold = self.threshold
        readings = [
            self._read(run, f" in {room}" if room else "") for room, run in self._runs.items()
        ]
        reading = max(filter(None, [self._worst_window, *readings]), default=None)
        if reading is None:
            has_some = any(threshold.value(run.all) is not None for run in self._runs.values())
            reason = "too few samples" if has_some else "no samples"
            result = ThresholdResult(threshold.text, "skip", None, reason, bool(threshold.default))
            result.status = "fail" if final and not threshold.default else "skip"
            return result
        value = round(reading.value, 2)
        unit = "%" if threshold.statistic == "percent" else ""
        reason = f"{threshold.metric}.{threshold.statistic} was {value:.10g}{unit}{reading.where}"
        result = ThresholdResult(reading.name, "skip", value, reason, bool(threshold.default))
        if reading.broken and not reading.failed:
            result.inconclusive = True
            result.reason += f", but we ourselves lagged by up to {reading.lag:.0f} ms"
        else:
            result.status = "fail" if reading.failed else "pass"
        return result

    def _slide(
        self, window: float, room: str, at: float, seconds: float, measured: MetricSet, lag: float
    ) -> None:
        panes = self._panes.setdefault(room, deque([_Span()]))
        if panes[-1].all.seconds >= window / PANES * 0.9:
            panes.append(_Span())
        panes[-1].add(measured, self._needs, lag)
        panes[-1].lengthen(seconds, lag)
        if self.threshold.default and (value := self.threshold.value(measured)) is not None:
            panes[-1].bad_seconds += not self.threshold.for_host(measured.frame_ms).holds(value)
        full = window - 0.5  # seconds are never exact
        while sum(pane.all.seconds for pane in panes) - panes[0].all.seconds >= full:
            panes.popleft()
        if sum(pane.all.seconds for pane in panes) >= full:
            self._judge_window(room, at, panes)

    def _judge_window(self, room: str, at: float, panes: deque[_Span]) -> None:
        if not self.threshold.window and not any(pane.bad_seconds for pane in panes):
            return  # what holds in each second holds in all of them, and merging them is costly
        span = _Span(panes)
        where = f" from {max(at - span.all.seconds, 0):.0f} to {at:.0f} s"
        reading = self._read(span, f"{where} in {room}" if room else where, is_window=True)
        if reading and (reading.broken or self.threshold.window):
            self._worst_window = max(self._worst_window or reading, reading)

    def _read(self, span: _Span, where: str = "", is_window: bool = False) -> _Reading | None:
        threshold = self.threshold.for_host(span.all.frame_ms)
        if (value := threshold.value(span.all)) is None:
            return None
        broken = not threshold.holds(value)
        if broken and threshold.default and _is_chance(threshold, span, value, is_window):
            return None
        failed = broken and not _is_spoiled(threshold, span, value)
        excess = value - threshold.limit
        badness = -excess if threshold.sign.startswith(">") else excess
        return _Reading(failed, broken, badness, value, span.lag, where, threshold.text)


def _is_chance(threshold: Threshold, span: _Span, value: float, is_window: bool) -> bool:
    """Whether a healthy server may break this default so, because the samples are few."""
    brief = is_window and span.bad_seconds < BAD_SECONDS
    if threshold.statistic == "mean":
        return brief
    if threshold.statistic == "percent":
        return span.all.counters[threshold.metric] < (BAD_FRAMES if is_window else BAD_SAMPLES)
    if not threshold.statistic.startswith("p"):
        return False
    few = span.all.histograms[threshold.metric].count_from(threshold.limit) < BAD_SAMPLES
    return (few or brief) if value < STALL_MS else (few and is_window)


def _is_spoiled(threshold: Threshold, span: _Span, value: float) -> bool:
    """Whether our own lag can explain that the threshold is broken."""
    enough = _SPOILED_ONLY_BY.get(threshold.metric.removeprefix(IMPAIRED), SPOILING_LAG_MS)
    if span.lag < enough or not METRICS[threshold.metric].timing:
        return False
    # Lag cannot make a time shorter, nor much longer than itself.
    is_time = threshold.metric.endswith("_ms") and threshold.statistic != "count"
    if is_time and (threshold.sign.startswith(">") or value - threshold.limit > 2 * span.lag):
        return False
    clean = threshold.value(span.clean)
    return clean is None or threshold.holds(clean)
