"""Histograms and counters that merge exactly, whichever process or second they come from."""

import math

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from vimp_tui.swarm.result import Distribution

# A bucket is 1% wider than the one before, so a percentile is within 0.5% of a sample.
_LOG_STEP = math.log(1.01)
_SMALLEST, _LARGEST = 0.01, 1e12


class Histogram(Struct):
    """A histogram with logarithmic buckets. It is sparse, so it is cheap to merge and to send."""

    buckets: dict[int, int] = {}
    count: int = 0
    total: float = 0
    min: float = _LARGEST
    max: float = 0

    def add(self, samples: ArrayLike) -> None:
        # A host's clock is not to be trusted: it may be NaN, or run backwards.
        values = np.fmin(np.fmax(np.asarray(samples, float), 0), _LARGEST)
        if not values.size:
            return
        indexes = np.rint(np.log(np.maximum(values, _SMALLEST)) / _LOG_STEP).astype(int)
        keys, counts = np.unique(indexes, return_counts=True)
        buckets = dict(zip(keys.tolist(), counts.tolist(), strict=True))
        extremes = float(values.min()), float(values.max())
        self.merge(Histogram(buckets, values.size, float(values.sum()), *extremes))

    def merge(self, other: "Histogram") -> None:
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
        value = math.exp(key * _LOG_STEP)
        return self.min if value < _SMALLEST * 1.01 else min(max(value, self.min), self.max)

    def count_from(self, least: float) -> int:
        """How many samples are `least` or more, as near as the buckets tell."""
        first = round(math.log(max(least, _SMALLEST)) / _LOG_STEP)
        return sum(count for key, count in self.buckets.items() if key >= first)

    def distribution(self) -> Distribution:
        values = self.min, self.mean, *map(self.percentile, (50, 90, 95, 99)), self.max
        return Distribution(self.count, *(round(value, 2) for value in values))


class MetricSet(Struct):
    """The histograms and counters of some `seconds`. A histogram is present only with samples.

    `frame_ms` is the time that the room's host means to leave between frames, as last known.
    """

    seconds: float = 0
    histograms: dict[str, Histogram] = {}
    counters: dict[str, int] = {}
    frame_ms: float | None = None

    def add(self, name: str, samples: ArrayLike) -> None:
        if np.size(samples):
            self.histograms.setdefault(name, Histogram()).add(samples)

    def count(self, name: str, amount: int = 1) -> None:
        self.counters[name] = self.counters.get(name, 0) + amount

    def merge(self, other: "MetricSet", names: tuple[str, ...] | None = None) -> None:
        """Adds all of `other`, or only these metrics. `seconds` is the caller's to keep."""
        self.frame_ms = other.frame_ms or self.frame_ms
        for name in other.histograms if names is None else names:
            if histogram := other.histograms.get(name):
                self.histograms.setdefault(name, Histogram()).merge(histogram)
        for name in other.counters if names is None else names:
            if name in other.counters:
                self.count(name, other.counters[name])

    def peak(self, name: str) -> float:
        return self.histograms[name].max if name in self.histograms else 0

    def distributions(self) -> dict[str, Distribution]:
        return {name: each.distribution() for name, each in sorted(self.histograms.items())}
