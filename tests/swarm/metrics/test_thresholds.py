"""Threshold expressions, and how they are judged over made-up seconds."""

import pytest

from tests.swarm.helpers import DEFAULTS
from vimp_tui.errors import UsageError
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.metrics.threshold_monitor import ThresholdMonitor
from vimp_tui.swarm.metrics.thresholds import choose_thresholds, parse_threshold


def second(**metrics):
    measured = MetricSet()
    for name, value in metrics.items():
        (measured.add if isinstance(value, list) else measured.count)(name, value)
    return measured


def the_default(text):
    (found,) = (each for each in choose_thresholds([], True) if each.text == text)
    return found


def judged(text, seconds, lags=None, default=False):
    monitor = ThresholdMonitor(the_default(text) if default else parse_threshold(text))
    for at, measured in enumerate(seconds):
        monitor.add(at + 1, 1, [("room", measured, (lags or {}).get(at, 0))])
    return monitor


def verdict(*arguments, **options):
    monitor = judged(*arguments, **options)
    monitor.finish(1000)
    result = monitor.outcome().result
    return "inconclusive" if result.inconclusive else result.status, result.value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("input_ack_ms.p95<100", 40),
        (" input_ack_ms.MAX  <= 40 ", 40),
        ("input_ack_ms.avg==25", 25),
        ("input_ack_ms.min>=1e1", 10),
        ("input_ack_ms.p99.9<41", 40),
        ("input_ack_ms.count>7", 8),
        ("frames_lost<11", 10),
        ("frames_lost.rate<6", 5),
        ("frames_lost.percent<=20", 20),
    ],
)
def test_statistics(text, value):
    measured = second(input_ack_ms=[10, 20, 30, 40], frames=20, frames_lost=5)
    assert verdict(text, [measured, measured]) == ("pass", value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("input_ak_ms.p95<100", "did you mean 'input_ack_ms'"),
        ("input_ack_ms.maks<100", "unknown statistic 'maks'"),
        ("input_ack_ms.p950<100", "unknown statistic 'p950'"),
        ("input_ack_ms<100", "say which statistic"),
        ("inputs.percent<1", "choose from count, rate$"),
        ("input_ack_ms.p95", "write it like"),
        ("input_ack_ms.p95<nan", "write it like"),
        ("drops<1 every soon", "not a length of time"),
        ("drops<1 every 10ms", "at least 1s"),
        ("frame_gap_ms.p0.95<33", "from 0 to 100.*write p95,"),
        ("frame_gap_ms.p0.999<33", r"write p99\.9,"),
        ("frame_rate.p0.5>20", "write p50,"),
        ("frame_gap_ms.max<1,000", "comma in 1,000 may mark thousands or a fraction"),
        ("frames_lost.percent<0,5", "comma in 0,5"),
        ("frames_lost.percent<500", "from 0 to 100"),
        ("frames_late.percent>0.95", r"95% or 0\.95%"),
        ("frames_lost.rate<5%", r"use frames_lost\.percent"),
        ("frames_lost.percent<5ms", "takes a percentage"),
        ("input_ack_ms.p95<5%", "takes a time"),
        ("input_ack_ms.count<1s", "no unit"),
        ("frame_bytes.max<4kB", "not in 'kb'"),
    ],
)
def test_an_error_is_named(text, message):
    with pytest.raises(UsageError, match=message):
        parse_threshold(text)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("input_ack_ms.p95<100ms", ("p95", 100, None, False)),
        ("input_ack_ms.p95 < 1.1 s every 10s abort", ("p95", 1100, 10, True)),
        ("input_ack_ms.p999<1e3 abort", ("p99.9", 1000, None, True)),
        ("frames_lost<5%", ("percent", 5, None, False)),
        ("frames_lost.percent<0.05", ("percent", 0.05, None, False)),
        ("frames_lost.percent<0.5 % every 1m", ("percent", 0.5, 60, False)),
        ("frame_rate.p0.1>20", ("p0.1", 20, None, False)),
    ],
)
def test_a_number_is_read_as_it_is_meant(text, meaning):
    read = parse_threshold(text)
    assert (read.statistic, read.limit, read.window, read.abort) == meaning


def test_a_users_threshold_replaces_only_the_defaults_on_its_metric():
    texts = [each.text for each in choose_thresholds(["frame_gap_ms.max<5000"], True)]
    assert texts == ["frame_gap_ms.max<5000", *(t for t in DEFAULTS if "frame_gap" not in t)]
    assert choose_thresholds([], False) == []


def test_with_no_samples_a_default_is_skipped_and_a_users_fails():
    assert verdict("input_ack_ms.p95<1000", [second()], default=True) == ("skip", None)
    assert verdict("input_ack_ms.p95<100", [second()]) == ("fail", None)
    assert verdict("input_ack_ms.p95<100 every 5s", [second()]) == ("fail", None)


@pytest.mark.parametrize("start", [0, 15, 37, 90])
def test_a_window_finds_a_bad_period_that_the_whole_run_hides(start):
    seconds = [second(host_rate=[10 if start <= at < start + 10 else 30]) for at in range(100)]
    assert verdict("host_rate.mean>=25", seconds) == ("pass", 28)
    assert verdict("host_rate.mean>=25 every 10s", seconds) == ("fail", 10)


def test_a_run_shorter_than_its_window_is_one_window():
    assert verdict("host_rate.mean>=25 every 1m", [second(host_rate=[10])] * 3) == ("fail", 10)


def test_healthy_rooms_do_not_hide_a_sick_one_from_a_window():
    monitor = ThresholdMonitor(parse_threshold("host_rate.mean>=25 every 2s"))
    for at in 1, 2:
        monitor.add(at, 1, [(f"r{n}", second(host_rate=[30 if n else 5]), 0) for n in range(20)])
    result, room = monitor.outcome()
    assert (result.reason, room) == ("host_rate.mean was 5 from 0 to 2 s in r0", "r0")


def test_our_own_lag_excuses_only_what_it_can_explain():
    good, bad = second(frame_gap_ms=[33]), second(frame_gap_ms=[2000])
    text = "frame_gap_ms.max<500"
    assert verdict(text, [good, bad], {1: 1950}) == ("inconclusive", 2000)
    assert verdict(text, [bad], {0: 1950}) == ("inconclusive", 2000)
    assert verdict(text, [good, bad], {1: 120}) == ("fail", 2000)
    assert verdict(text, [bad, bad], {1: 1950}) == ("fail", 2000)
    assert verdict(text, [good, good], {1: 1950}) == ("pass", 33)
    assert verdict("drops==0", [second(drops=1)], {0: 1950}) == ("fail", 1)


@pytest.mark.parametrize(
    ("text", "seconds", "early"),
    [
        ("drops==0 abort", 1, True),
        ("drops==0", 1, False),
        ("drops>=10 abort", 1, False),
        ("drops==10 abort", 1, False),
        ("frame_gap_ms.max<100 abort", 1, True),
        ("frame_gap_ms.min<100 abort", 1, False),
        ("frame_gap_ms.p95<100 abort", 4, False),
        ("frame_gap_ms.p95<100 abort", 5, True),
        ("frame_gap_ms.p95<100 every 3s", 2, False),
        ("frame_gap_ms.p95<100 every 3s", 3, True),
    ],
)
def test_a_threshold_fails_early_only_when_that_can_be_told(text, seconds, early):
    assert judged(text, [second(drops=1, frame_gap_ms=[200])] * seconds).failed_early == early
