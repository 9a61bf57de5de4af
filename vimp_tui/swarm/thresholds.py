"""Threshold expressions, such as `input_ack_ms.p95<100` or `host_rate.mean>=28 every 10s abort`."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vimp_tui.errors import UsageError, unknown
from vimp_tui.swarm.durations import parse_duration
from vimp_tui.swarm.metrics import METRICS
from vimp_tui.swarm.tally import Tally

# Loose enough for a healthy server on a busy machine, and for a distant one. In a short run a
# high percentile is a single hiccup, so it gets a stall's limit.
DEFAULTS = (
    "host_rate.mean>=20 every 10s",
    "host_lag_ms.max<1000",
    "frame_gap_ms.p95<200",
    "frame_gap_ms.max<1000",
    "frames_lost.percent<5",
    "input_ack_ms.p50<250",
    "input_ack_ms.p95<1000",
    "join_ms.p95<5000",
    "join_failures.count==0",
    "drops.count==0",
)

_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
_STATISTICS = {
    "histogram": ("min", "mean", "max", "count", "p50", "p90", "p95", "p99"),
    "counter": ("count", "rate", "percent"),
}
_SYNONYMS = {"avg": "mean", "median": "p50", "med": "p50"}
_EXPRESSION = re.compile(
    rf"(?P<metric>\w+)(?:\.(?P<statistic>[\w.]+))? ?(?P<sign>{'|'.join(_COMPARISONS)}) ?"
    r"(?P<limit>-?(?:\d+\.?\d*|\.\d+)(?:e-?\d\d?)?)(?: every (?P<window>\S+))?(?P<abort> abort)?"
)


@dataclass(frozen=True)
class Threshold:
    text: str
    metric: str
    statistic: str
    sign: str
    limit: float
    window: float | None
    abort: bool
    default: bool

    @property
    def needs(self) -> tuple[str, ...]:
        """The metrics that its value is computed from."""
        return tuple(dict.fromkeys((self.metric, *METRICS[self.metric].of)))

    def holds(self, value: float) -> bool:
        return _COMPARISONS[self.sign](value, self.limit)

    def value(self, tally: Tally) -> float | None:
        """None if there is nothing to compute it from."""
        metric = METRICS[self.metric]
        if metric.kind == "histogram":
            if (histogram := tally.histograms.get(self.metric)) is None:
                return None
            if self.statistic.startswith("p"):
                return histogram.percentile(float(self.statistic[1:]))
            return float(getattr(histogram, self.statistic))
        count = tally.counters.get(self.metric)
        if count is None or self.statistic == "count":
            return count
        if self.statistic == "rate":
            return count / tally.seconds if tally.seconds else None
        whole = sum(tally.counters.get(name, 0) for name in metric.of)
        return 100 * count / whole if whole else None


def parse_threshold(text: str, default: bool = False) -> Threshold:
    text = " ".join(text.split())
    try:
        return _parse(text, default)
    except UsageError as error:
        raise UsageError(f"threshold {text[:80]!r}: {error}") from None


def choose_thresholds(expressions: Sequence[str], with_defaults: bool) -> list[Threshold]:
    """A user's threshold on a metric takes the place of the defaults on that metric."""
    own = [parse_threshold(text) for text in dict.fromkeys(expressions)]
    defaults = [parse_threshold(text, default=True) for text in DEFAULTS if with_defaults]
    taken = {threshold.metric for threshold in own}
    return own + [threshold for threshold in defaults if threshold.metric not in taken]


def _parse(text: str, default: bool) -> Threshold:
    if len(text) > 200 or not (parts := _EXPRESSION.fullmatch(text.lower())):
        raise UsageError("write it like 'input_ack_ms.p95<100' or 'host_rate.mean>=28 every 10s'")
    name = parts["metric"]
    if name not in METRICS:
        raise UsageError(unknown("metric", name, METRICS))
    statistic = _statistic(name, parts["statistic"])
    window = parse_duration(parts["window"]) if parts["window"] else None
    if window is not None and window < 1:
        raise UsageError("a window is at least 1s")
    limit, abort = float(parts["limit"]), bool(parts["abort"])
    return Threshold(text, name, statistic, parts["sign"], limit, window, abort, default)


def _statistic(name: str, given: str | None) -> str:
    metric = METRICS[name]
    choices = [each for each in _STATISTICS[metric.kind] if each != "percent" or metric.of]
    if given is None:
        if metric.kind == "counter":
            return "count"
        raise UsageError(f"say which statistic, such as {name}.p95 or {name}.max")
    statistic = _SYNONYMS.get(given, given)
    is_percentile = metric.kind == "histogram" and re.fullmatch(r"p(100|\d\d?(\.\d+)?)", statistic)
    if statistic not in choices and not is_percentile:
        raise UsageError(unknown("statistic", given, choices))
    return statistic
