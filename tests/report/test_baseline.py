"""The comparison of a run with an earlier one."""

import json

import msgspec
import pytest

from tests.report.helpers import report
from tests.report.sample_results import distribution, failed, passed
from vimp_tui.errors import UsageError
from vimp_tui.report.baseline import compare, read_baseline
from vimp_tui.report.comparison import Comparison
from vimp_tui.swarm.result import Bots, Capacity, StageResult, ThresholdResult


def names(changes):
    return [change.name for change in changes]


def test_the_noise_between_two_healthy_runs_is_no_change():
    metrics = {
        "input_ack_ms": distribution(24),
        "frame_rate": distribution(29),
        "join_ms": distribution(900, 2),
    }
    now = passed(metrics=metrics, counters={"frames": 1800, "frames_lost": 2})
    assert compare(passed(), now) == Comparison("the run of 2026-01-01T00:00:00+00:00", [], [], [])


def test_slower_is_worse_and_so_are_fewer_frames_and_more_losses():
    metrics = {"input_ack_ms": distribution(40, 200), "frame_rate": distribution(20)}
    sick = passed(metrics=metrics, counters={"frames": 900, "frames_lost": 100, "bot_errors": 1})
    worse = compare(passed(), sick).having("worse")
    assert names(worse) == [
        *("frames_lost", "bot_errors", "input_ack_ms.p50", "input_ack_ms.p95", "frame_rate.mean")
    ]
    assert (worse[0].before, worse[0].after) == ("0%", "10%")
    assert (worse[3].before, worse[3].after) == ("40", "80 (+100%)")
    recovered = compare(sick, passed())
    assert (recovered.having("worse"), names(recovered.having("better"))) == ([], names(worse))


@pytest.mark.parametrize("verdict", ["unreachable", "inconclusive", "failed"])
def test_a_run_that_did_not_pass_is_worse_even_with_nothing_to_compare(verdict):
    empty = passed(passed=False, verdict=verdict, checks=[], thresholds=[], metrics={})
    (change,) = compare(passed(), empty).having("worse")
    assert (change.name, change.before, change.after) == ("verdict", "passed", verdict)
    assert compare(empty, empty).changes == []


def test_a_run_of_another_size_is_compared_with_a_warning():
    assert "That run was different: 2 bots" in compare(passed(), passed(bots=Bots(9, 9))).caveats[0]


async def test_the_summary_says_what_got_worse(tmp_path, capsys):
    old = tmp_path / "old.json"
    later_release = msgspec.to_builtins(passed()) | {"added": 1}
    old.write_text(json.dumps(later_release), "utf-8-sig")
    await report(failed(), baseline=old, quiet=True)
    out = capsys.readouterr().out
    assert "2 things got worse since the run of 2026-01-01" in out
    assert "worse finiteValues pass -> fail" in " ".join(out.split())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<html>", "written by `swarm --json`"),
        ('{"version": 1}', "missing required field"),
        ('{"version": 2}', "update vimp-tui"),
    ],
)
def test_a_file_that_is_no_result_is_refused(tmp_path, content, message):
    (tmp_path / "old.json").write_text(content)
    with pytest.raises(UsageError, match=message):
        read_baseline(tmp_path / "old.json")


def test_frame_sizes_and_step_costs_are_compared_by_their_means():
    def run(size, step):
        return passed(metrics={"frame_bytes": size, "host_step_ms": distribution(step)})

    other_median = msgspec.structs.replace(distribution(100), p50=160)
    assert compare(run(distribution(100), 0.1), run(other_median, 0.3)).changes == []
    costly = compare(run(distribution(100), 0.1), run(distribution(200), 2))
    assert names(costly.changes) == ["frame_bytes.mean", "host_step_ms.mean"]


def staged(*loads):
    """A run whose stages have these numbers of bots, and these times to an acknowledgement."""
    stages = [
        StageResult(
            number=number,
            bots=bots,
            at=0,
            seconds=10,
            metrics={"input_ack_ms": distribution(ms, 50)},
            thresholds=[ThresholdResult("fast", "pass" if ms < 80 else "fail")],
        )
        for number, (bots, ms) in enumerate(loads, 1)
    ]
    return passed(stages=stages)


def test_a_stage_is_compared_with_the_one_that_had_as_many_bots():
    old = staged((2, 20), (8, 50), (2, 70), (16, 200))
    comparison = compare(old, staged((2, 22), (2, 70), (4, 500), (8, 90)))
    assert names(comparison.changes) == [
        "stage 4 (8 bots): fast",
        "stage 4 (8 bots): input_ack_ms.p50",
    ]
    assert comparison.notes[0].endswith("those of 4, 16 bots.")


@pytest.mark.parametrize(
    ("holds", "breaks_at", "limit", "directions"),
    [
        (12, 13, "host_step", ["worse"]),
        (30, None, None, ["better"]),
        (19, 20, "host_step", []),
        (12, 13, "generator", []),
        (12, None, None, []),
    ],
)
def test_capacity_has_changed_if_one_server_held_what_the_other_did_not(
    holds, breaks_at, limit, directions
):
    old = passed(capacity=Capacity(20, 21, "host_step", True, ""))
    new = passed(capacity=Capacity(holds, breaks_at, limit, True, ""))
    assert [change.direction for change in compare(old, new).changes] == directions
