"""Histograms and counters that merge exactly, whichever process or second they come from."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from vimp_tui.swarm.metrics.definitions import METRICS
from vimp_tui.swarm.result import Distribution

# A bucket is 1% wider than the one before, so a percentile is within 0.5% of a sample.
_LOG_STEP = math.log(1.01)
SMALLEST, LARGEST = 1e-9, 1e12
# Bucket 0 holds zero. The others count away from it, with the sign of their samples.
_BUCKET_OF_ONE = 1 - round(math.log(SMALLEST) / _LOG_STEP)
# For fewer samples than this, calling numpy takes longer than a loop does.
MANY_SAMPLES = 300


class Histogram(Struct):
    """A histogram with logarithmic buckets. It is sparse, so it is cheap to merge and to send."""

    buckets: dict[int, int] = {}
    count: int = 0
    total: float = 0
    min: float = LARGEST
    max: float = -LARGEST

    def add(self, samples: Sequence[float], signed: bool = False) -> None:
        # A host's clock is not to be trusted: it may be NaN, or run backwards.
        least = -LARGEST if signed else 0
        summarize = _of_few if len(samples) < MANY_SAMPLES else _of_many
        self.merge(summarize(samples, least))

    def merge(self, other: "Histogram", with_buckets: bool = True) -> None:
        """Without the buckets it is much quicker, but gives no percentiles."""
        if with_buckets:
            buckets = self.buckets
            for key, count in other.buckets.items():
                buckets[key] = buckets.get(key, 0) + count
        self.count += other.count
        self.total += other.total
        self.min = min(self.min, other.min)
        self.max = max(self.max, other.max)

    @property
    def mean(self) -> float:
        return self.total / self.count

    def percentile(self, percent: float) -> float:
        """The smallest sample that at least `percent` of all do not exceed."""
        rank = math.ceil(round(self.count * percent / 100, 6))
        if rank >= self.count:
            return self.max
        for key in sorted(self.buckets):
            rank -= self.buckets[key]
            if rank <= 0:
                break
        size = math.exp((abs(key) - _BUCKET_OF_ONE) * _LOG_STEP) if key else 0
        return min(max(math.copysign(size, key), self.min), self.max)

    def count_from(self, least: float) -> int:
        """How many samples are `least` or more, as near as the buckets tell."""
        first = _bucket_of(least)
        return sum(count for key, count in self.buckets.items() if key >= first)

    def distribution(self) -> Distribution:
        values = self.min, self.mean, *map(self.percentile, (50, 90, 95, 99)), self.max
        return Distribution(self.count, *map(rounded, values))


def rounded(value: float) -> float:
    """The value with two decimals, or with two digits if it is smaller than those would show."""
    return round(value, 2) if abs(value) >= 0.1 else float(f"{round(value, 9):.2g}")


def _bucket_of(value: float) -> int:
    if not value:
        return 0
    bucket = round(math.log(max(abs(value), SMALLEST)) / _LOG_STEP) + _BUCKET_OF_ONE
    return bucket if value > 0 else -bucket


def _of_few(samples: Sequence[float], least: float) -> Histogram:
    """The histogram of the samples, each moved into the range from `least` to `LARGEST`."""
    buckets: dict[int, int] = {}
    values, total = [], 0.0
    for sample, count in Counter(samples).items():
        value = float(sample if least < sample < LARGEST else LARGEST if sample > least else least)
        key = _bucket_of(value)
        buckets[key] = buckets.get(key, 0) + count
        values.append(value)
        total += value * count
    extremes = min(values, default=LARGEST), max(values, default=-LARGEST)
    return Histogram(buckets, len(samples), total, *extremes)


def _of_many(samples: Sequence[float], least: float) -> Histogram:
    """The same as `_of_few`."""
    values = np.fmin(np.fmax(np.asarray(samples, float), least), LARGEST)
    steps = np.rint(np.log(np.maximum(np.abs(values), SMALLEST)) / _LOG_STEP)
    keys, counts = np.unique(np.sign(values) * (steps + _BUCKET_OF_ONE), return_counts=True)
    buckets = dict(zip(map(int, keys.tolist()), counts.tolist(), strict=True))
    extremes = float(values.min()), float(values.max())
    return Histogram(buckets, values.size, float(values.sum()), *extremes)


class MetricSet(Struct):
    """The histograms and counters of some `seconds`. A histogram is present only with samples.

    `frame_ms` is the time that the room's host means to leave between frames, as last known.
    """

    seconds: float = 0
    histograms: dict[str, Histogram] = {}
    counters: dict[str, int] = {}
    frame_ms: float | None = None

    def add(self, name: str, samples: Sequence[float], signed: bool = False) -> None:
        if len(samples):
            self.histograms.setdefault(name, Histogram()).add(samples, signed)

    def count(self, name: str, amount: int = 1) -> None:
        self.counters[name] = self.counters.get(name, 0) + amount

    def merge(
        self, other: "MetricSet", names: tuple[str, ...] | None = None, with_buckets: bool = True
    ) -> None:
        """Adds all of `other`, or only these metrics. `seconds` is the caller's to keep."""
        self.frame_ms = other.frame_ms or self.frame_ms
        for name in other.histograms if names is None else names:
            if histogram := other.histograms.get(name):
                self.histograms.setdefault(name, Histogram()).merge(histogram, with_buckets)
        for name in other.counters if names is None else names:
            if name in other.counters:
                self.count(name, other.counters[name])

    def names_from_start(self) -> tuple[str, ...]:
        """The names of those of its metrics that count before the warm-up is over."""
        names = {*self.histograms, *self.counters}
        return tuple(name for name in names if METRICS[name].from_start)

    def peak(self, name: str) -> float:
        return self.histograms[name].max if name in self.histograms else 0

    def distributions(self) -> dict[str, Distribution]:
        return {name: each.distribution() for name, each in sorted(self.histograms.items())}
