"""Threshold expressions, such as `input_ack_ms.p95<100` or `host_rate.mean>=28 every 10s abort`."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.swarm.impairment import BadNetwork
from vimp_tui.swarm.metrics.default_thresholds import DefaultThreshold, defaults
from vimp_tui.swarm.metrics.definitions import EMITTED, METRICS
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.util.durations import parse_duration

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
_SYNONYMS = {"avg": "mean", "median": "p50", "med": "p50", "p999": "p99.9", "p9999": "p99.99"}
_TIME_UNITS = ("ms", "s", "m", "min")
_EXPRESSION = re.compile(
    rf"(?P<metric>\w+)(?:\.(?P<statistic>[\w.]+))? ?(?P<sign>{'|'.join(_COMPARISONS)}) ?"
    r"(?P<limit>-?(?:\d+,[\d,.]+|\d+\.?\d*|\.\d+)(?:e-?\d\d?)?)"
    r"(?: ?(?!every|abort)(?P<unit>%|[a-z/]+))?(?: every (?P<window>\S+))?(?P<abort> abort)?"
)


@dataclass(frozen=True)
class Threshold:
    """A parsed threshold expression. `default` is what it was made from, unless a user wrote it."""

    text: str
    metric: str
    statistic: str
    sign: str
    limit: float
    window: float | None
    abort: bool
    default: DefaultThreshold | None = None

    @cached_property
    def needed_metrics(self) -> tuple[str, ...]:
        """The metrics that its value is computed from."""
        return tuple(dict.fromkeys((self.metric, *METRICS[self.metric].percent_of)))

    @cached_property
    def is_percentile(self) -> bool:
        return self.statistic.startswith("p") and self.statistic != "percent"

    @property
    def is_time(self) -> bool:
        return _is_time(self.metric, self.statistic)

    def for_host(self, frame_ms: float | None) -> "Threshold":
        """A default with its limit for this time between frames. A user's stays as it is."""
        if not self.default or not frame_ms:
            return self
        if (limit := self.default.limit(frame_ms)) == self.limit:
            return self
        return replace(self, text=self.default.text(frame_ms), limit=limit)

    def holds(self, value: float) -> bool:
        return _COMPARISONS[self.sign](value, self.limit)

    def value(self, measured: MetricSet) -> float | None:
        """The value to compare with the limit, or None if there is nothing to compute it from."""
        metric = METRICS[self.metric]
        is_counted = self.metric.startswith(EMITTED) and self.statistic in ("count", "rate")
        if metric.kind == "histogram" and not is_counted:
            if (histogram := measured.histograms.get(self.metric)) is None:
                return None
            if self.is_percentile:
                return histogram.percentile(float(self.statistic[1:]))
            return float(getattr(histogram, self.statistic))
        count = measured.counters.get(self.metric)
        if count is None or self.statistic == "count":
            return count
        if self.statistic == "rate":
            return count / measured.seconds if measured.seconds else None
        whole = sum(measured.counters.get(name, 0) for name in metric.percent_of)
        return 100 * count / whole if whole else None


def parse_threshold(text: str) -> Threshold:
    text = " ".join(text.split())
    try:
        return _parse(text)
    except UsageError as error:
        raise UsageError(f"threshold {text[:80]!r}: {error}") from None


def metric_of(name: str) -> str:
    """The metric of the threshold that has this name in a result."""
    return re.split(r"\W", name.lower())[0]


def choose_thresholds(
    expressions: Sequence[str],
    with_defaults: bool,
    network: BadNetwork | None = None,
    is_local: bool = False,
    for_capacity: bool = False,
) -> list[Threshold]:
    """A user's threshold on a metric takes the place of the defaults on that metric."""
    own = [parse_threshold(text) for text in dict.fromkeys(expressions)]
    if not with_defaults:
        return own
    plain_bots = network is None or network.share < 1
    ours = [
        replace(_parse(each.text()), default=each)
        for each in defaults(plain_bots, network, is_local, for_capacity)
    ]
    taken = {threshold.metric for threshold in own}
    return own + [threshold for threshold in ours if threshold.metric not in taken]


def _is_time(metric: str, statistic: str) -> bool:
    return METRICS[metric].unit == "ms" and statistic != "count"


def _parse(text: str) -> Threshold:
    if len(text) > 200 or not (parts := _EXPRESSION.fullmatch(text.lower())):
        raise UsageError("write it like 'input_ack_ms.p95<100' or 'host_rate.mean>=28 every 10s'")
    name = parts["metric"]
    if name == "emit":
        raise UsageError(f"for a bot's act.emit('fled', ...), write {EMITTED}fled")
    if name not in METRICS and not name.startswith(EMITTED):
        raise UsageError(unknown_name("metric", name, [*METRICS, f"{EMITTED}NAME"]))
    sign, unit = parts["sign"], parts["unit"]
    implied = "percent" if unit == "%" and METRICS[name].percent_of else None
    statistic = _statistic(name, parts["statistic"] or implied, sign)
    window = parse_duration(parts["window"]) if parts["window"] else None
    if window is not None and window < 1:
        raise UsageError("a window is at least 1s")
    limit = _limit(name, statistic, sign, parts["limit"], unit)
    return Threshold(text, name, statistic, sign, limit, window, bool(parts["abort"]))


def _limit(name: str, statistic: str, sign: str, number: str, unit: str | None) -> float:
    if "," in number:
        raise UsageError(
            f"the comma in {number} may mark thousands or a fraction; write it like 1000 or 1.5"
        )
    limit = float(number)
    is_time = _is_time(name, statistic)
    if is_time and unit in _TIME_UNITS:
        return round(limit * parse_duration(f"1{unit}") * 1000, 9)
    own_unit = METRICS[name].unit if statistic != "count" else None
    if own_unit in ("%", "MiB") and unit not in (None, own_unit.lower()):
        raise UsageError(f"{name} is not in {unit!r}; write it like {number}{own_unit}")
    if unit and (statistic, unit) != ("percent", "%") and own_unit not in ("%", "MiB"):
        takes = "a time, such as 100ms or 1s" if is_time else "a number with no unit"
        if statistic == "percent":
            takes = "a percentage, such as 5%"
        elif unit == "%" and METRICS[name].percent_of:
            takes += f"; for a share, use {name}.percent"
        raise UsageError(f"{name}.{statistic} is not in {unit!r}; it takes {takes}")
    if statistic == "percent" and limit > 100:
        raise UsageError(f"a percentage is from 0 to 100, and {number} is more")
    # Under an upper bound, 0.05 read as 0.05% is the stricter meaning, so it hides no fault.
    if statistic == "percent" and not unit and 0 < limit < 1 and sign.startswith(">"):
        raise UsageError(f"say which is meant: {limit * 100:g}% or {limit:g}%")
    return limit


def _statistic(name: str, given: str | None, sign: str) -> str:
    metric = METRICS[name]
    choices = [each for each in _STATISTICS[metric.kind] if each != "percent" or metric.percent_of]
    if name.startswith(EMITTED):
        choices.append("rate")
    if given is None:
        if metric.kind == "counter":
            return "count"
        raise UsageError(f"say which statistic, such as {name}.p95 or {name}.max")
    statistic = _SYNONYMS.get(given, given)
    is_percentile = metric.kind == "histogram" and re.fullmatch(r"p(100|\d\d?(\.\d+)?)", statistic)
    if statistic not in choices and not is_percentile:
        raise UsageError(unknown_name("statistic", given, choices))
    if is_percentile and 0 < (percent := float(statistic[1:])) < 1:
        # The mirror images of p99.9 and p99.99, for a figure that must stay high.
        is_lowest = percent in (0.1, 0.01) and sign.startswith(">")
        if not is_lowest:
            raise UsageError(
                f"percentiles run from 0 to 100, so {given} is nearly the lowest sample; "
                f"write p{percent * 100:g}, or min"
            )
    return statistic
