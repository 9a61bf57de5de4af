"""What bots emit, as metrics and in thresholds."""

import pytest

from tests.swarm.helpers import bot_file
from vimp_tui.bot import load_bot
from vimp_tui.errors import UsageError
from vimp_tui.swarm.metrics.emitted import MAX_NAMES, EmittedSamples, as_number, metric_name
from vimp_tui.swarm.metrics.histogram import MetricSet
from vimp_tui.swarm.metrics.threshold_monitor import RoomSample, ThresholdMonitor
from vimp_tui.swarm.metrics.thresholds import parse_threshold


def measure(*emitted, bot="idle"):
    samples, measured = EmittedSamples(), MetricSet()
    samples.declare(load_bot(bot))
    for name, value in emitted:
        samples.add(metric_name(name), as_number(value))
    samples.move_to(measured)
    return measured


def judge(text, measured):
    monitor = ThresholdMonitor(parse_threshold(text))
    monitor.add(2, 2, [RoomSample("here", measured, 0)])
    monitor.finish(2)
    return monitor.outcome().result


def test_every_emit_is_counted_and_numbers_keep_their_sign_and_size():
    values = [-40, -0.002, 0, True, "text", None]
    measured = measure(*(("Hit wall", value) for value in values), ("huge", 10**400))
    assert judge("emit_hit_wall.count==6", measured).status == "pass"
    assert judge("emit_hit_wall.rate==3", measured).status == "pass"
    assert judge("emit_hit_wall.min>=0", measured).value == -40
    distribution = measured.distributions()["emit_hit_wall"]
    assert (distribution.count, distribution.p50, distribution.max) == (4, -0.002, 1)


@pytest.mark.parametrize("text", ["emit_flde.count==0", "emit_flde.max<9 every 1s"])
def test_a_misspelt_name_fails_and_the_right_one_is_suggested(text):
    result = judge(text, measure(("fled", 1)))
    assert result.status == "fail" and "did you mean 'emit_fled'" in result.reason


def test_a_name_in_the_bots_file_counts_from_zero(tmp_path):
    path = bot_file(tmp_path, "frame.tick < 0 and act.emit('stuck')  # act.emit('old')")["bot"]
    assert measure(bot=path).counters == {"emit_stuck": 0}
    assert judge("emit_stuck.count==0", measure(bot=path)).status == "pass"
    assert judge("emit_stuck.max<5", measure(bot=path)).status == "fail"


def test_names_are_limited():
    assert len(measure(*((f"n{number}", 1) for number in range(500))).counters) == MAX_NAMES


def test_a_dot_after_emit_is_explained():
    with pytest.raises(UsageError, match="write emit_fled"):
        parse_threshold("emit.fled.count>0")
