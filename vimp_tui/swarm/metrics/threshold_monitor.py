"""Judges thresholds over a run as it goes on, in bounded memory.

Each is judged twice: on all that was measured, and without the seconds in which we ourselves
lagged. One that is broken only by those seconds says nothing about the server.

A user's threshold is judged over the whole run, or in each window of each room if it says `every`.
A default is judged both ways in each room, so that nothing healthy can dilute a fault.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from typing import NamedTuple

from vimp_tui.errors import unknown_name
from vimp_tui.swarm.metrics.default_thresholds import STALL_MS
from vimp_tui.swarm.metrics.definitions import EMITTED, METRICS, SPOILING_LAG_MS
from vimp_tui.swarm.metrics.histogram import MetricSet, rounded
from vimp_tui.swarm.metrics.thresholds import Threshold
from vimp_tui.swarm.result import ThresholdResult

DEFAULT_WINDOW_S = 10
# A window is kept as this many parts, or panes, and slides by one at a time.
PANES = 10
# A percentile of the first second or two would abort a healthy run.
ABORT_AFTER_S = 5
# Fewer bad samples, seconds or lost frames than these do not break a default. One hiccup can
# touch two seconds, and be all that a window with a handful of samples has.
BAD_SAMPLES, BAD_SECONDS, BAD_FRAMES = 3, 3, 10


class RoomSample(NamedTuple):
    """What was measured in one room in a second or so, and our own lag meanwhile."""

    room: str
    measured: MetricSet
    lag: float


class ThresholdOutcome(NamedTuple):
    """A threshold's result, and the room that gave it its worst value if it was judged by room."""

    result: ThresholdResult
    room: str | None = None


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

    def add(self, measured: MetricSet, threshold: Threshold, lag: float) -> None:
        needed = threshold.needed_metrics, threshold.is_percentile
        self.all.merge(measured, *needed)
        if lag < SPOILING_LAG_MS:
            self.clean.merge(measured, *needed)
        else:
            self.lag = max(self.lag, lag)

    def lengthen(self, seconds: float, lag: float) -> None:
        self.all.seconds += seconds
        self.clean.seconds += seconds if lag < SPOILING_LAG_MS else 0


class _Reading(NamedTuple):
    """A threshold's value over one span. Of two readings, the greater is the worse."""

    failed: bool  # broken, and not by our own lag
    broken: bool
    badness: float
    value: float
    lag: float
    window: str  # such as " from 10 to 20 s", or "" for the whole run
    room: str  # or "" for all rooms
    name: str  # the expression, with the limit that applied


class ThresholdMonitor:
    """The judge of one threshold, which is given the run's samples as they come."""

    def __init__(self, threshold: Threshold) -> None:
        self.threshold = threshold
        self._window = threshold.window
        if threshold.default and threshold.statistic not in ("max", "count"):
            self._window = threshold.window or DEFAULT_WINDOW_S
        # By room. A user's threshold has all rooms together, under "".
        self._whole_runs: defaultdict[str, _Span] = defaultdict(_Span)
        self._panes: defaultdict[str, deque[_Span]] = defaultdict(lambda: deque([_Span()]))
        self._worst_window: _Reading | None = None
        self._emitted: set[str] = set()  # all that bots emit, if the threshold is on one of those

    def add(self, at: float, seconds: float, samples: Iterable[RoomSample]) -> None:
        """Takes the rooms' samples of the `seconds` up to `at`."""
        threshold, worst_lag = self.threshold, 0.0
        for room, measured, lag in samples:
            worst_lag = max(worst_lag, lag)
            if threshold.metric.startswith(EMITTED):
                self._emitted.update(name for name in measured.counters if name.startswith(EMITTED))
            if self._window:
                self._slide(self._window, room, at, seconds, measured, lag)
            if threshold.default or not self._window:
                run = self._whole_runs[room if threshold.default else ""]
                run.add(measured, threshold, lag)
        for run in self._whole_runs.values():
            run.lengthen(seconds, worst_lag)

    def finish(self, at: float) -> None:
        """Judges the last window, which is the whole run if that was shorter than one."""
        for room, panes in self._panes.items():
            self._judge_window(room, at, panes)

    @property
    def failed_early(self) -> bool:
        """Whether the server has broken the threshold in a way that is certain before the end."""
        threshold = self.threshold
        if self._window:
            return bool(self._worst_window and self._worst_window.failed)
        if not threshold.abort or (run := self._whole_runs.get("")) is None:
            return False
        if (reading := self._read(run)) is None or not reading.failed:
            return False
        if threshold.statistic in ("count", "max", "min"):
            return not _can_recover(threshold, reading.value)
        return run.all.seconds >= ABORT_AFTER_S

    def outcome(self, final: bool = True) -> ThresholdOutcome:
        """In the `final` outcome, a user's threshold that has no samples fails."""
        threshold = self.threshold
        readings = [self._read(run, room) for room, run in self._whole_runs.items()]
        reading = max(filter(None, [self._worst_window, *readings]), default=None)
        if reading is None:
            has_some = any(
                threshold.value(run.all) is not None for run in self._whole_runs.values()
            )
            reason = "too few samples" if has_some else "no samples"
            if final and threshold.metric.startswith(EMITTED):
                reason = self._why_not_emitted()
            result = ThresholdResult(threshold.text, "skip", None, reason, bool(threshold.default))
            result.status = "fail" if final and not threshold.default else "skip"
            return ThresholdOutcome(result)
        value = rounded(reading.value)
        unit = "%" if threshold.statistic == "percent" else ""
        reason = f"{threshold.metric}.{threshold.statistic} was {value:.10g}{unit}{reading.window}"
        if reading.room:
            reason += f" in {reading.room}"
        result = ThresholdResult(reading.name, "skip", value, reason, bool(threshold.default))
        if reading.broken and not reading.failed:
            result.inconclusive = True
            result.reason += f", but we ourselves lagged by up to {reading.lag:.0f} ms"
        else:
            result.status = "fail" if reading.failed else "pass"
        return ThresholdOutcome(result, reading.room or None)

    def _why_not_emitted(self) -> str:
        if (name := self.threshold.metric) in self._emitted:
            return "no samples: no bot emitted a number under that name"
        return f"no bot emitted it: {unknown_name('metric', name, sorted(self._emitted))}"

    def _slide(
        self, window: float, room: str, at: float, seconds: float, measured: MetricSet, lag: float
    ) -> None:
        panes = self._panes[room]
        if panes[-1].all.seconds >= window / PANES * 0.9:
            panes.append(_Span())
        panes[-1].add(measured, self.threshold, lag)
        panes[-1].lengthen(seconds, lag)
        if self.threshold.default and (value := self.threshold.value(measured)) is not None:
            holds = self.threshold.for_host(measured.frame_ms).holds(value)
            panes[-1].bad_seconds += 0 if holds else 1
        full = window - 0.5  # seconds are never exact
        lengths = [pane.all.seconds for pane in panes]
        while sum(lengths) - lengths[0] >= full:
            del panes[0], lengths[0]
        if sum(lengths) >= full:
            self._judge_window(room, at, panes)

    def _judge_window(self, room: str, at: float, panes: deque[_Span]) -> None:
        if not self.threshold.window and not any(pane.bad_seconds for pane in panes):
            return  # what holds in each second holds in all of them, and merging them is costly
        span = _Span(panes)
        window = f" from {max(at - span.all.seconds, 0):.0f} to {at:.0f} s"
        reading = self._read(span, room, window)
        if reading and (reading.broken or self.threshold.window):
            self._worst_window = max(self._worst_window or reading, reading)

    def _read(self, span: _Span, room: str = "", window: str = "") -> _Reading | None:
        threshold = self.threshold.for_host(span.all.frame_ms)
        if (value := threshold.value(span.all)) is None:
            return None
        broken = not threshold.holds(value)
        if broken and threshold.default and _is_chance(threshold, span, value, bool(window)):
            return None
        failed = broken and not _is_spoiled(threshold, span, value)
        excess = value - threshold.limit
        badness = -excess if threshold.sign.startswith(">") else excess
        return _Reading(failed, broken, badness, value, span.lag, window, room, threshold.text)


def _can_recover(threshold: Threshold, value: float) -> bool:
    """Whether a count, maximum or minimum, which moves only one way, may yet come to hold."""
    step = -1 if threshold.statistic == "min" else 1
    is_limit_ahead = (threshold.limit - value) * step >= 0
    holds_there = threshold.holds(threshold.limit) or threshold.holds(threshold.limit + step)
    return is_limit_ahead and holds_there


def _is_chance(threshold: Threshold, span: _Span, value: float, is_window: bool) -> bool:
    """Whether a healthy server may have given this value, because the samples are few."""
    brief = is_window and span.bad_seconds < BAD_SECONDS
    if threshold.statistic == "mean":
        return brief
    if threshold.statistic == "percent":
        return span.all.counters[threshold.metric] < (BAD_FRAMES if is_window else BAD_SAMPLES)
    if not threshold.is_percentile:
        return False
    few = span.all.histograms[threshold.metric].count_from(threshold.limit) < BAD_SAMPLES
    if value >= STALL_MS:
        return few and is_window  # over a whole run, a single stall counts
    return few or brief


def _is_spoiled(threshold: Threshold, span: _Span, value: float) -> bool:
    """Whether our own lag can explain that the threshold is broken."""
    spoiling_lag = METRICS[threshold.metric].spoiled_by_lag_ms
    if spoiling_lag is None or span.lag < spoiling_lag:
        return False
    # Lag cannot make a time shorter, nor much longer than itself.
    beyond_lag = threshold.sign.startswith(">") or value - threshold.limit > 2 * span.lag
    if threshold.is_time and beyond_lag:
        return False
    clean = threshold.value(span.clean)
    return clean is None or threshold.holds(clean)
