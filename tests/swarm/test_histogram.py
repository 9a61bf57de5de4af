import math

import msgspec
import numpy as np
import pytest

from vimp_tui.swarm.metrics.histogram import Histogram, MetricSet
from vimp_tui.swarm.metrics.timeline import MAX_POINTS, TimelineBuilder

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


def test_a_night_fits_in_the_timeline_and_keeps_its_worst_second():
    history = TimelineBuilder()
    for second in range(30_000):
        history.add(second, {"frame_rate": 30, "frame_gap_max": 2000 if second == 777 else 40})
    timeline = history.timeline()
    assert MAX_POINTS // 2 <= len(timeline.at) <= MAX_POINTS
    assert timeline.at[-1] == 29_999
    assert set(timeline.series) == {"frame_rate", "frame_gap_max"}
    assert set(timeline.series["frame_rate"]) == {30}
    assert timeline.series["frame_gap_max"].count(2000) == 1
