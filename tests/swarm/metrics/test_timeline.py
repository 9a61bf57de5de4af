"""The series of a run over time."""

import pytest

from vimp_tui.swarm.metrics.definitions import METRICS
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.metrics.timeline import MAX_POINTS, TimelineBuilder, series_values


def test_a_night_fits_in_the_timeline_and_keeps_its_worst_second():
    builder = TimelineBuilder()
    for second in range(30_000):
        builder.add(second, {"frame_rate": 30, "frame_gap_max": 2000 if second == 777 else 40})
    timeline = builder.build()
    assert MAX_POINTS // 2 <= len(timeline.at) <= MAX_POINTS
    assert timeline.at[-1] == 29_999
    assert set(timeline.series) == {"frame_rate", "frame_gap_max"}
    assert set(timeline.series["frame_rate"]) == {30}
    assert timeline.series["frame_gap_max"].count(2000) == 1


def test_each_series_is_the_statistic_that_its_metric_declares():
    measured = MetricSet(seconds=2, counters={"frames_lost": 4, "impaired_frames_lost": 2})
    for name, metric in METRICS.items():
        if metric.kind == "histogram":
            measured.add(name, [100] * 18 + [200, 1000])
    assert series_values(measured) == pytest.approx(
        {
            "host_rate": 150,
            "frame_rate": 150,
            "frame_gap_p50": 100,
            "frame_gap_max": 1000,
            "input_ack_p50": 100,
            "input_ack_p95": 200,
            "host_lag_max": 1000,
            "frame_delay_max": 1000,
            "own_lag_max": 1000,
            "host_step_mean": 150,
            "host_step_max": 1000,
            "server_cpu": 150,
            "server_memory": 150,
            "frames_lost": 3,
            "traffic": 1.5,
        },
        rel=0.005,
    )
