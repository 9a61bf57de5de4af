"""Holds thresholds against a run as it goes on, in bounded memory.

Each is judged twice: on all that was measured, and without the seconds in which we ourselves
lagged. One that is broken only by those seconds says nothing about the server.
"""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from vimp_tui.swarm.metrics import METRICS
from vimp_tui.swarm.result import ThresholdResult
from vimp_tui.swarm.tally import Tally
from vimp_tui.swarm.thresholds import Threshold

SPOILING_LAG_MS = 50
# A window slides by a tenth of its length.
PANES = 10
# A percentile of the first second or two would abort a healthy run.
ABORT_AFTER_S = 5
# Only a long pause overflows our sockets, or suggests that the whole machine stood still.
_SPOILED_ONLY_BY = {"frames_lost": 300, "host_rate": 300}


class _Span:
    """The samples of one threshold over some time, and the worst own lag that spoiled any."""

    def __init__(self, parts: Iterable["_Span"] = ()) -> None:
        self.all, self.clean = Tally(), Tally()
        self.lag = 0.0
        for part in parts:
            for mine, theirs in (self.all, part.all), (self.clean, part.clean):
                mine.merge(theirs)
                mine.seconds += theirs.seconds
            self.lag = max(self.lag, part.lag)

    def add(self, tally: Tally, names: tuple[str, ...], lag: float) -> None:
        self.all.merge(tally, names)
        if lag < SPOILING_LAG_MS:
            self.clean.merge(tally, names)
        else:
            self.lag = max(self.lag, lag)

    def lengthen(self, seconds: float, lag: float) -> None:
        self.all.seconds += seconds
        self.clean.seconds += seconds if lag < SPOILING_LAG_MS else 0


class _Reading(NamedTuple):
    """Readings compare by how bad they are."""

    failed: bool
    broken: bool
    badness: float
    value: float
    lag: float
    where: str


class Judge:
    def __init__(self, threshold: Threshold) -> None:
        self.threshold = threshold
        self._needs = threshold.needs
        self._run = _Span()
        self._panes: dict[str, deque[_Span]] = {}
        self._worst: _Reading | None = None

    def add(self, at: float, seconds: float, parts: Iterable[tuple[str, Tally, float]]) -> None:
        """Takes the `seconds` up to `at`: for each room, its tally and our lag meanwhile."""
        worst_lag = 0.0
        for room, tally, lag in parts:
            worst_lag = max(worst_lag, lag)
            if self.threshold.window:
                self._slide(self.threshold.window, room, at, seconds, tally, lag)
            else:
                self._run.add(tally, self._needs, lag)
        self._run.lengthen(seconds, worst_lag)

    def finish(self, at: float) -> None:
        """Judges the last window, which is the whole run if that was shorter than one."""
        for room, panes in self._panes.items():
            self._judge_window(room, at, panes)

    @property
    def failed_early(self) -> bool:
        """Broken by the server, in a way that can be told before the end."""
        threshold = self.threshold
        if threshold.window:
            return bool(self._worst and self._worst.failed)
        if not threshold.abort:
            return False
        if threshold.statistic in ("count", "max", "min"):
            # These move one way only: broken for good unless that way leads to the limit.
            if (reading := self._read(self._run)) is None or not reading.failed:
                return False
            way = -1 if threshold.statistic == "min" else 1
            ahead = (threshold.limit - reading.value) * way >= 0
            return not (ahead and any(threshold.holds(threshold.limit + s) for s in (0, way)))
        reading = self._read(self._run) if self._run.all.seconds >= ABORT_AFTER_S else None
        return bool(reading and reading.failed)

    def result(self, final: bool = True) -> ThresholdResult:
        threshold = self.threshold
        result = ThresholdResult(threshold.text, "skip", None, "no samples", threshold.default)
        reading = self._worst if threshold.window else self._read(self._run)
        if reading is None:
            result.status = "fail" if final and not threshold.default else "skip"
            return result
        result.value = round(reading.value, 2)
        result.reason = f"{threshold.metric}.{threshold.statistic} was {result.value:.10g}"
        result.reason += reading.where
        if reading.broken and not reading.failed:
            result.inconclusive = True
            result.reason += f", but we ourselves lagged by up to {reading.lag:.0f} ms"
        else:
            result.status = "fail" if reading.failed else "pass"
        return result

    def _slide(
        self, window: float, room: str, at: float, seconds: float, tally: Tally, lag: float
    ) -> None:
        panes = self._panes.setdefault(room, deque([_Span()]))
        if panes[-1].all.seconds >= window / PANES * 0.9:
            panes.append(_Span())
        panes[-1].add(tally, self._needs, lag)
        panes[-1].lengthen(seconds, lag)
        full = window - 0.5  # seconds are never exact
        while sum(pane.all.seconds for pane in panes) - panes[0].all.seconds >= full:
            panes.popleft()
        if sum(pane.all.seconds for pane in panes) >= full:
            self._judge_window(room, at, panes)

    def _judge_window(self, room: str, at: float, panes: Iterable[_Span]) -> None:
        span = _Span(panes)
        where = f" from {max(at - span.all.seconds, 0):.0f} to {at:.0f} s" + f" in {room}" * bool(
            room
        )
        if reading := self._read(span, where):
            self._worst = max(self._worst or reading, reading)

    def _read(self, span: _Span, where: str = "") -> _Reading | None:
        threshold = self.threshold
        if (value := threshold.value(span.all)) is None:
            return None
        broken = not threshold.holds(value)
        failed = broken and not self._spoiled(span, value)
        badness = -value if threshold.sign.startswith(">") else value
        return _Reading(failed, broken, badness, value, span.lag, where)

    def _spoiled(self, span: _Span, value: float) -> bool:
        threshold = self.threshold
        enough = _SPOILED_ONLY_BY.get(threshold.metric, SPOILING_LAG_MS)
        if span.lag < enough or not METRICS[threshold.metric].timing:
            return False
        # Lag cannot make a time shorter, nor much longer than itself.
        is_time = threshold.metric.endswith("_ms") and threshold.statistic != "count"
        if is_time and (threshold.sign.startswith(">") or value - threshold.limit > 2 * span.lag):
            return False
        clean = threshold.value(span.clean)
        return clean is None or threshold.holds(clean)
