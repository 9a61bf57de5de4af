"""Histograms, and sets of them that are merged across processes."""

import math

import msgspec
import numpy as np
import pytest

from vimp_tui.swarm.metrics.histogram import MANY_SAMPLES, Histogram, MetricSet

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


@pytest.mark.parametrize("signed", [False, True])
def test_samples_give_one_histogram_whether_they_come_few_or_many_at_a_time(signed):
    odd = [0, -5, -5, 1e-12, 1e13, math.nan, math.inf, -math.inf, 7]
    samples = [*odd, *SAMPLES[:MANY_SAMPLES].tolist()]
    at_once, in_parts = Histogram(), Histogram()
    at_once.add(samples, signed)
    for part in (samples[:100], [], samples[100:]):
        in_parts.add(part, signed)
    assert in_parts.total == pytest.approx(at_once.total)
    assert msgspec.structs.replace(in_parts, total=at_once.total) == at_once
