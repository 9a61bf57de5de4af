"""Histograms, and sets of them that are merged across processes."""

import math

import msgspec
import numpy as np
import pytest

from vimp_tui.swarm.metrics.histogram import Histogram, MetricSet

SAMPLES = np.random.default_rng(1).lognormal(3, 1.5, 20_000)


def histogram_of(samples):
    histogram = Histogram()
    histogram.add(samples)
    return histogram


@pytest.mark.parametrize("percent", [0, 1, 50, 95, 99, 99.875, 100])
def test_a_percentile_is_within_half_a_percent(percent):
    exact = np.percentile(SAMPLES, percent, method="inverted_cdf")
    assert histogram_of(SAMPLES).percentile(percent) == pytest.approx(exact, rel=0.005)


def test_parts_sent_from_elsewhere_merge_into_the_whole():
    merged = MetricSet()
    for samples in np.array_split(SAMPLES, 7):
        part = MetricSet()
        part.add("join_ms", samples)
        part.count("joins", len(samples))
        merged.merge(msgspec.msgpack.decode(msgspec.msgpack.encode(part), type=MetricSet))
    assert merged.distributions() == {"join_ms": histogram_of(SAMPLES).distribution()}
    assert merged.counters == {"joins": 20_000}


def test_zero_stays_zero_and_nonsense_stays_finite():
    histogram = histogram_of([0, -5, math.nan, 0, math.inf])
    assert histogram.percentile(50) == 0
    assert all(map(math.isfinite, msgspec.structs.astuple(histogram.distribution())))
