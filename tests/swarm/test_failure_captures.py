"""A failed verdict leaves a capture of the time when it broke, and a passed one leaves none."""

import json
from types import SimpleNamespace

import pytest

from tests.shared_helpers import practice_room, vimp_tui
from vimp_tui import Capture
from vimp_tui.swarm.failure_captures import FailureMarker
from vimp_tui.swarm.metrics.threshold_monitor import ThresholdOutcome
from vimp_tui.swarm.result import ThresholdResult


class FakeShards:
    """Stands in for a run's shards, and keeps the marks that they are given."""

    def __init__(self):
        self.marks = []

    async def mark(self, kind, rooms, name, message):
        self.marks.append((kind, rooms))


async def test_a_threshold_is_marked_in_its_room_and_withdrawn_once_it_holds_again():
    threshold, shards, seen = ThresholdResult("a.p95<1", "skip"), FakeShards(), {}
    builder = SimpleNamespace(
        rooms=[SimpleNamespace(name="a"), SimpleNamespace(name="b")],
        check_results=list,
        threshold_outcomes=lambda final: [ThresholdOutcome(threshold, "b")],
    )
    marker = FailureMarker(builder, shards)
    for seconds, status in {1: "pass", 2: "fail", 3: "pass", 4: "fail", 40: "pass"}.items():
        threshold.status = status
        await marker.update(seconds)
        seen[seconds], shards.marks = shards.marks, []
    assert seen == {
        1: [],
        2: [("threshold", ["b"])],
        3: [],
        4: [],
        40: [("withdrawal", ["a", "b"])],
    }


@pytest.mark.parametrize(
    ("threshold", "workers", "marked"),
    [
        ("join_ms.max<0.001", 1, True),  # as it happens
        ("map_load_ms.max<1000", 2, True),  # only at the end, for want of samples
        ("joins.count>=2", 1, False),  # broken until the second bot is in
    ],
)
async def test_only_a_threshold_that_fails_leaves_a_capture(tmp_path, threshold, workers, marked):
    async with practice_room(rooms=2, opponents=0) as lobby:
        done = await vimp_tui(
            *("swarm", lobby.url, "--room", "all", "--workers", workers, "--json", "-"),
            *("-n", 2, "--ramp", "2s", "--for", "1s", "--record-failures", tmp_path),
            *("--no-default-thresholds", "--threshold", threshold),
        )
    captures = [path for path in json.loads(done.out)["recordings"] if path.endswith(".mcap")]
    assert sorted(captures) == sorted(map(str, tmp_path.glob("*.mcap")))
    names = {failure.check for path in captures for failure in Capture(path).failures}
    assert (done.code == 1, names) == (marked, {threshold} if marked else set())
