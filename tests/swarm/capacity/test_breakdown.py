"""What a trial is said to have broken on."""

from types import SimpleNamespace

import pytest

from vimp_tui.swarm.capacity.breakdown import find_breakdown, own_failure, refusal
from vimp_tui.swarm.result import BotResult, Distribution, StageResult, ThresholdResult
from vimp_tui.swarm.workers.bot_reporter import _team_refusal


def stage(*failed, unsure=None, **p95s):
    thresholds = [ThresholdResult(name, "fail", 1, "it broke") for name in failed]
    if unsure:
        thresholds.append(ThresholdResult(unsure, "skip", 1, "we lagged", inconclusive=True))
    metrics = {name: Distribution(1, *[value] * 7) for name, value in p95s.items()}
    return StageResult(number=1, bots=2, at=0, seconds=9, thresholds=thresholds, metrics=metrics)


def bot(state="playing", **fields):
    return BotResult(0, "Bot", "idle", "room1", state, **fields)


ACK = "input_ack_ms.p95<50"


@pytest.mark.parametrize(
    ("trial", "limit"),
    [
        (stage(ACK, "host_rate.mean>=28.5 every 10s", frame_delay_ms=500), "host_step"),
        (stage("host_step_ms.mean<8", unsure=ACK), "host_step"),
        (stage(ACK, host_lag_ms=40, frame_delay_ms=20, own_lag_ms=5), "host_step"),
        (stage(ACK, host_step_ms=7, own_lag_ms=9), "host_step"),
        (stage(ACK, host_lag_ms=4, frame_delay_ms=80, own_lag_ms=5), "link"),
        (stage("impaired_frames_lost_upstream.percent<5"), "link"),
        (stage(ACK, host_lag_ms=4, frame_delay_ms=45, own_lag_ms=40), "generator"),
        (stage(ACK, host_step_ms=1, frame_delay_ms=0, own_lag_ms=40), "generator"),
        (stage(unsure=ACK), "generator"),
        (stage("Server_Memory.max<100"), "memory"),
        (stage("emit_stuck.count==0"), "threshold"),
    ],
)
def test_the_limit_is_named(trial, limit):
    assert find_breakdown(trial, [bot()]).limit == limit


def test_a_lost_bot_breaks_a_trial_with_no_threshold():
    assert find_breakdown(stage(), [bot()]) is None
    found = find_breakdown(stage(), [bot(), bot("failed", ending="kick_pings")])
    assert found[:2] == ("connections", "1 bot failed, the first with kick_pings")


def test_a_lost_worker_is_our_failure_and_a_kick_is_not():
    assert own_failure([bot(), bot("failed", ending="kick_pings")]) is None
    found = own_failure([bot(), bot("failed", ending="shard_lost")])
    assert found[:2] == ("generator", "the worker for room1 is lost")


def test_spawn_points_give_way_before_a_room_that_is_larger():
    bots = [bot(), bot("watching", team_refusal="no point"), bot("failed", ending="room_full")]
    assert refusal(bots) == ("spawn_points", "no point", 1)
    assert refusal(bots[::2]) == ("room_size", "room1 was full with 1 bot", 1)
    assert refusal(bots[:1]) is None


@pytest.mark.parametrize(
    ("team", "others", "expected"),
    [
        ("spectators", 2, "red was full with 2 of the map's 5 spawn points"),
        ("spectators", 1, None),  # its vote is on its way
        ("red", 2, None),  # it waits for the next round
    ],
)
def test_a_team_is_full_once_it_has_a_player_for_each_spawn_point(team, others, expected):
    guest = SimpleNamespace(
        playing=False,
        team=team,
        wanted_team="red",
        map=SimpleNamespace(respawns={"red": [1, 2], "blue": [3, 4, 5]}),
        stat=SimpleNamespace(rows=dict.fromkeys(range(others), "red"), team_of=str),
    )
    assert _team_refusal(guest) == expected
