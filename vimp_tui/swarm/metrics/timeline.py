"""The run over time, for charts. It holds a fixed number of points however long the run is."""

from statistics import fmean

from vimp_tui.swarm.metrics.definitions import IMPAIRED, METRICS, SERIES, Series
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.result import Timeline

MAX_POINTS = 720

Values = dict[str, float]  # by the name of a series


def series_values(measured: MetricSet) -> Values:
    """The value of each metric's series, from all rooms' measurements of a second or so."""
    values: Values = {}
    for name, metric in METRICS.items():
        for series in metric.series:
            if (value := _series_value(measured, name, series)) is not None:
                values[series.name] = value
    return values


def count_of_all_bots(measured: MetricSet, counter: str) -> int:
    """A counter's value for impaired bots and the others together."""
    return measured.counters.get(counter, 0) + measured.counters.get(IMPAIRED + counter, 0)


def _series_value(measured: MetricSet, metric: str, series: Series) -> float | None:
    if series.statistic == "rate":
        if "frame_bytes" not in measured.histograms:
            return None  # with no frame at all, a rate of 0 would look healthy
        return count_of_all_bots(measured, metric) / measured.seconds
    if (histogram := measured.histograms.get(metric)) is None:
        return None
    match series.statistic:
        case "mean":
            return histogram.mean
        case "p50":
            return histogram.percentile(50)
        case "p95":
            return histogram.percentile(95)
        case "max":
            return histogram.max
        case "kilo_rate":
            return histogram.total / 1000 / measured.seconds
    raise ValueError(f"the series {series.name} of {metric} needs a statistic")


class TimelineBuilder:
    """A growing timeline, which merges its points in pairs whenever it has `MAX_POINTS`."""

    def __init__(self) -> None:
        self._points: list[tuple[float, Values]] = []
        self._recent: list[tuple[float, Values]] = []
        self._samples_per_point = 1

    def add(self, at: float, values: Values) -> None:
        self._recent.append((at, values))
        if len(self._recent) >= self._samples_per_point:
            self._points.append(_combine(self._recent))
            self._recent = []
        if len(self._points) >= MAX_POINTS:
            points = self._points
            self._points = [_combine(points[i : i + 2]) for i in range(0, len(points), 2)]
            self._samples_per_point *= 2

    def build(self) -> Timeline:
        points = [*self._points, _combine(self._recent)] if self._recent else self._points
        columns = {name: [values.get(name) for _, values in points] for name in SERIES}
        series = {name: each for name, each in columns.items() if each.count(None) < len(each)}
        return Timeline([round(at, 1) for at, _ in points], series)


def _combine(points: list[tuple[float, Values]]) -> tuple[float, Values]:
    combined = {}
    for name, series in SERIES.items():
        if present := [values[name] for _, values in points if name in values]:
            combined[name] = round(max(present) if series.keeps_peak else fmean(present), 2)
    return points[-1][0], combined
