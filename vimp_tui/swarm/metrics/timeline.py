"""The run over time, for charts. It holds a fixed number of points however long the run is."""

from statistics import fmean

from vimp_tui.swarm.metrics.definitions import IMPAIRED, SERIES
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.result import Timeline

MAX_POINTS = 720

Values = dict[str, float]


def sample(measured: MetricSet) -> Values:
    """Those of `SERIES` that come from the metrics of all rooms over a second or so."""
    values: Values = {}
    for name in "frame_rate", "host_rate":
        if histogram := measured.histograms.get(name):
            values[name] = histogram.mean
    for name in SERIES:
        metric, _, statistic = name.rpartition("_")
        if histogram := measured.histograms.get(f"{metric}_ms"):
            values[name] = histogram.percentile(100 if statistic == "max" else int(statistic[1:]))
    if sizes := measured.histograms.get("frame_bytes"):
        lost = (measured.counters.get(prefix + "frames_lost", 0) for prefix in ("", IMPAIRED))
        values["frames_lost"] = sum(lost) / measured.seconds
        values["traffic"] = sizes.total / 1000 / measured.seconds
    return values


class TimelineBuilder:
    def __init__(self) -> None:
        self._points: list[tuple[float, Values]] = []
        self._recent: list[tuple[float, Values]] = []
        self._stride = 1

    def add(self, at: float, values: Values) -> None:
        self._recent.append((at, values))
        if len(self._recent) >= self._stride:
            self._points.append(_combine(self._recent))
            self._recent = []
        if len(self._points) >= MAX_POINTS:
            points = self._points
            self._points = [_combine(points[i : i + 2]) for i in range(0, len(points), 2)]
            self._stride *= 2

    def timeline(self) -> Timeline:
        points = [*self._points, _combine(self._recent)] if self._recent else self._points
        columns = {name: [values.get(name) for _, values in points] for name in SERIES}
        series = {name: each for name, each in columns.items() if each.count(None) < len(each)}
        return Timeline([round(at, 1) for at, _ in points], series)


def _combine(points: list[tuple[float, Values]]) -> tuple[float, Values]:
    combined = {}
    for name, series in SERIES.items():
        if present := [values[name] for _, values in points if name in values]:
            combined[name] = round(max(present) if series.peak else fmean(present), 2)
    return points[-1][0], combined
