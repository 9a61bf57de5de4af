"""Each rule at its edge: the healthy thing that looks like a fault, and then the fault."""

import gc
import json
import math
import tracemalloc

import msgspec
import pytest

from tests.checks.fake_room import MAP, TANK, FakeRoom, failures
from vimp_tui.checks import CHECK_NAMES, CheckResult, Checks, merge_results
from vimp_tui.errors import Disconnected, JoinError, UsageError
from vimp_tui.protocol import events

WON, BEGAN = [0, ["team1"]], [1]


def test_with_nothing_seen_every_check_is_skipped_with_a_reason():
    results = Checks().finish()
    assert [result.name for result in results] == list(CHECK_NAMES)
    assert all(result.status == "skip" and result.reason for result in results)


def test_a_misspelt_check_gets_the_nearest_name():
    with pytest.raises(UsageError, match="did you mean 'actorLeak'"):
        Checks(known=["actorleak"])


def test_a_finding_names_its_place_and_has_the_last_messages():
    seen = []
    stage = FakeRoom(on_finding=seen.append)
    stage.enter("Ann").replay('[5,"1:down:fire"]')
    stage.play(1)
    stage.body = {"m1": {0: [1, math.inf, *TANK[2:]]}}
    stage.play(2)
    result = stage.failures["finiteValues"]
    (finding,) = result.findings
    assert seen == [finding] and result.found == 60
    assert (finding.room, finding.bot, finding.seq, finding.value) == ("here", "Ann", 31, "inf")
    assert finding.message == "y of 'm1' 0 is inf"
    assert finding.messages[-2].endswith('bot  keys "1:down:fire"')
    assert "host frame 31" in finding.messages[-1]


def test_the_largest_float_is_finite():
    stage = FakeRoom()
    stage.enter("Ann")
    stage.body = {"m1": {0: [3.4e38, *TANK[1:]]}}
    stage.play(1)
    assert stage.result("finiteValues").status == "pass"


@pytest.mark.parametrize(
    ("options", "row", "status", "tolerated"),
    [
        ({}, TANK, "pass", None),
        ({}, TANK[:-1], "skip", "harmless"),
        ({"strict": ["fieldWidths"]}, TANK[:-1], "fail", None),
        ({}, [*TANK, 0], "fail", None),
        ({"known": ["fieldWidths"]}, [*TANK, 0], "skip", "known"),
    ],
)
def test_a_short_first_shot_is_reported_and_fails_only_on_request(options, row, status, tolerated):
    stage = FakeRoom(**options)
    stage.enter("Ann", shot={"m1": {"0": row}})
    result = stage.result("fieldWidths")
    assert (result.status, result.tolerated) == (status, tolerated)
    assert bool(stage.failures) == (status == "fail")
    assert bool(result.findings) == (row != TANK)


def test_a_block_of_an_unknown_key_breaks_the_format():
    stage = FakeRoom()
    stage.enter("Ann").receive(stage.frame() + b"\x63\0")
    assert "unknown key id 99" in stage.failures["frameFormat"].reason


def test_a_different_server_time_is_a_different_frame():
    stage = FakeRoom()
    ann, bob = stage.enter("Ann"), stage.enter("Bob")
    ann.receive(stage.frame())
    stage.now += 1
    bob.receive(stage.frame())
    assert stage.failures["sameFrame"].findings[0].value == "serverTime 1 against 0"


def test_a_new_host_may_use_a_seq_again():
    stage = FakeRoom()
    stage.enter("Ann"), stage.enter("Bob")
    stage.play(1)
    for guest in stage.guests:
        guest.emit(events.HostChanged(stage.now, "cold", ""))
    stage.seq = 0
    stage.play(1)
    assert stage.result("sameFrame").status == "pass"


@pytest.mark.parametrize("restart", [(7, BEGAN), (11, None)])
def test_a_stall_between_rounds_is_not_a_missing_restart(restart):
    stage = FakeRoom()
    stage.enter("Ann")
    stage.play(1)
    stage.send(7, WON)
    stage.play(4)
    stage.stall(9)
    stage.play(1)
    stage.send(*restart)
    stage.play(20)
    assert stage.result("roundLifecycle").status == "pass"
    stage.send(7, WON)
    stage.play(20)
    assert stage.failures["roundLifecycle"].found == 1


def test_a_winner_must_be_a_team():
    stage = FakeRoom()
    stage.enter("Ann")
    stage.send(7, [0, ["nobody"]])
    assert stage.failures["roundLifecycle"].findings[0].value == "nobody"


def test_a_late_player_may_wait_for_the_next_round_but_no_longer():
    stage = FakeRoom()
    ann = stage.enter("Ann")
    stage.send(7, BEGAN)
    stage.play(2)
    stage.move(ann, "team1")
    stage.play(120)
    assert stage.failures == {}
    stage.send(7, BEGAN)
    stage.play(7)
    assert list(stage.failures) == ["playersSpawn"]


def test_a_late_player_does_not_wait_in_a_game_with_a_respawn_key():
    stage = FakeRoom()
    stage.config["prediction"]["playerKeys"]["respawn"] = {"key": 32, "type": 1}
    stage.move(stage.enter("Ann"), "team1")
    stage.play(8)
    assert "respawn at will" in stage.failures["playersSpawn"].reason


def test_the_dead_and_those_who_went_to_watch_are_owed_nothing():
    stage = FakeRoom()
    ann, bob = stage.enter("Ann"), stage.enter("Bob")
    stage.move(ann, "team1"), stage.move(bob, "team2")
    stage.send(17, 1, ann)
    stage.send(7, BEGAN)
    stage.move(bob, "spectators")  # the row comes after the round that this change began
    stage.send(17, 0, ann)
    stage.play(30)
    assert stage.result("playersSpawn").status == "pass"


def test_a_bot_that_its_team_had_no_place_for_is_not_playing():
    stage = FakeRoom()
    stage.enter("Ann").wanted_team = "spectators"
    stage.enter("Bob").wanted_team = "team1"
    stage.play(20)
    (finding,) = stage.failures["botsPlaying"].findings
    assert finding.message == "Bob asked for team1 and is still in spectators"


@pytest.mark.parametrize(("mode", "fails"), [(None, True), ("leaderboard", False)])
def test_only_an_actor_that_stays_without_a_row_has_leaked(mode, fails):
    stage = FakeRoom(stat_mode=mode)
    stage.enter("Ann")
    for id in (7, 8, 7, 9):
        stage.body = {"m1": {0: TANK, id: TANK}}
        stage.play(1)
    assert stage.failures == {}
    stage.play(9)
    assert list(stage.failures) == ["actorLeak"] * fails


def test_a_link_is_silent_sooner_when_others_hear_the_host():
    stage = FakeRoom()
    ann, _ = stage.enter("Ann"), stage.enter("Bob")
    stage.play(1)
    stage.stall(9)
    stage.play(1)
    stage.play(4, to=[ann])
    assert stage.failures == {}
    stage.play(20, to=[ann])
    assert [finding.bot for finding in stage.failures["linkAlive"].findings] == ["Bob"]


def test_a_map_may_take_long_to_load_but_not_for_ever():
    stage = FakeRoom()
    ann, bob = stage.enter("Ann"), stage.enter("Bob")
    stage.play(1)
    stage.send(8, [2], bob)
    stage.play(20, to=[ann])
    stage.send(3, MAP, bob), stage.send(4, [{}], bob)
    stage.play(1, to=[ann])
    assert stage.failures == {}
    stage.send(8, [2], bob)
    stage.play(30, to=[ann])
    assert list(stage.failures) == ["linkAlive"]


def test_a_place_that_is_being_handed_on_does_not_overfill_a_room():
    stage = FakeRoom(size=1)
    ann, _ = stage.enter("Ann"), stage.enter("Bob")
    stage.play(1)
    ann.end()
    stage.play(5)
    assert stage.result("roomSize").status == "pass"
    stage.enter("Cy")
    stage.play(2)
    assert stage.failures["roomSize"].reason == "2 bots are in a room of 1"


def test_one_lost_link_is_no_dead_server_and_all_of_them_are():
    stage = FakeRoom()
    ann, bob = stage.enter("Ann"), stage.enter("Bob")
    stage.play(1)
    ann.end(Disconnected("gone"))
    stage.play(5)
    assert stage.failures == {}
    bob.end(Disconnected("gone"))
    stage.arrive("Cy").end(JoinError("refused"))
    stage.stall(3)
    (finding,) = stage.failures["serverAlive"].findings
    assert (finding.bot, finding.seq, finding.value) == ("Bob", 180, "lost")


@pytest.mark.parametrize(("seq", "status"), [(300, "pass"), (0, "fail")])
def test_a_guest_that_comes_back_tells_a_restart_from_a_dropped_link(seq, status):
    stage = FakeRoom()
    ann = stage.enter("Ann")
    stage.play(10)
    ann.end(Disconnected("gone"))
    stage.seq = seq
    stage.enter("Ann")
    stage.play(1)
    assert stage.result("serverAlive").status == status


def test_a_server_that_dies_as_its_last_guest_leaves_is_found_by_the_next():
    stage = FakeRoom()
    ann = stage.enter("Ann")
    stage.play(1)
    ann.end()
    stage.arrive("Bob").end(JoinError("refused"))
    reason = failures(stage.checks.finish())["serverAlive"].reason
    assert reason == "the server no longer accepts connections"


@pytest.mark.parametrize("cause", ["lost", "silent", "shutdown"])
def test_a_death_is_one_finding_and_not_one_for_each_bot(cause):
    stage = FakeRoom()
    guests = [stage.enter(name) for name in ("Ann", "Bob", "Cy")]
    stage.play(1)
    for guest in guests:
        guest.end(Disconnected("gone", cause))
        stage.watches[guest.name].lost("gone")
        stage.stall(1)
    results = {each.name: each for each in merge_results([stage.checks.finish()])}
    assert {name: each.found for name, each in results.items() if each.status == "fail"} == {
        "serverAlive": 1
    }
    assert (results["botsPlaying"].status, results["botsPlaying"].reason) == (
        "skip",
        "the server died",
    )


def test_a_bot_that_is_lost_while_the_server_lives_is_reported():
    stage = FakeRoom()
    ann, bob = stage.enter("Ann"), stage.enter("Bob")
    stage.play(1)
    ann.end(Disconnected("gone"))
    stage.watches["Ann"].lost("gone")
    stage.play(2, to=[bob])
    assert {name: each.reason for name, each in stage.failures.items()} == {
        "botsPlaying": "Ann stopped playing: gone"
    }


@pytest.mark.parametrize(
    ("value", "status"),
    [("NaN", "fail"), ("Infinity", "fail"), ("-Infinity", "fail"), ("75", "pass"), ("", "pass")],
)
def test_a_panel_value_must_be_finite(value, status):
    stage = FakeRoom()
    ann = stage.enter("Ann")
    key, name = next(iter(ann.config.modules.panel.keys.items()))
    stage.send(13, [f"{key}:{value}"])
    stage.play(1)
    result = stage.result("finiteValues")
    assert result.status == status
    assert status == "pass" or result.reason == f"{name} in the panel of Ann is {value}"


@pytest.mark.parametrize(
    ("column", "cell", "status"),
    [
        ("score", None, "fail"),
        ("score", "NaN", "fail"),
        ("latency", None, "pass"),
        ("name", "NaN", "pass"),
    ],
)
def test_a_stat_cell_must_be_finite(column, cell, status):
    stage = FakeRoom()
    stage.config["modules"]["stat"]["params"]["columns"] = ["name", "score", "latency"]
    ann = stage.enter("Ann")
    cells = {"name": "Ann", "score": 1, "latency": 5}
    for row in cells, cells | {column: cell}:
        stage.send(14, [[[ann.id, 3, list(row.values())]], []])
        stage.play(1)
    assert stage.result("finiteValues").status == status


def test_last_messages_name_their_ports():
    stage = FakeRoom()
    ann = stage.enter("Ann")
    ann.replay('[6,"hello"]')
    ann.replay(json.dumps([6, "x" * 300], separators=(",", ":")))
    lines = [line.split(" s ")[1] for line in stage.watches["Ann"].last_messages()]
    assert 'bot  chat "hello"' in lines
    assert "host first_shot [{}]" in lines
    assert lines[-1].startswith('bot  chat "xxx') and lines[-1].endswith("x…")


def test_a_server_that_was_never_reached_has_not_died():
    stage = FakeRoom()
    stage.arrive("Ann").end(JoinError("refused"))
    stage.watches["Ann"].lost("refused")
    assert {each.name: each.reason for each in stage.checks.finish() if each.found} == {
        "botsPlaying": "Ann could not join: refused"
    }


def test_results_merge_across_processes_as_if_there_were_one():
    parts = []
    for row in TANK, TANK[:-1], [*TANK, 0]:
        stage = FakeRoom()
        stage.enter("Ann", shot={"m1": {"0": row}})
        stage.play(1)
        wire = msgspec.msgpack.encode(stage.checks.finish())
        parts.append(msgspec.msgpack.decode(wire, type=list[CheckResult]))
    assert merge_results(parts[:1]) == parts[0]
    assert merge_results([merge_results(parts[:2]), parts[2]]) == merge_results(parts)
    merged = {result.name: result for result in merge_results(parts)}
    assert merged["frameFormat"].reason == "90 frames"
    assert (merged["fieldWidths"].status, merged["fieldWidths"].found) == ("fail", 2)
    assert "10 of 9" in merged["fieldWidths"].reason


def test_memory_stays_flat_under_churn_and_endless_faults():
    stage = FakeRoom()
    stage.enter("Ann")

    def churn(times):
        for count in range(times):
            guest = stage.enter("Bob")
            stage.body = {"m1": {count % 200: [math.nan, *TANK[1:]]}}
            stage.send(13, [f"key{stage.seq}:1"])
            stage.send(14, [[[guest.id, 3, None]], []])
            stage.play(1)
            guest.end()
            stage.guests.remove(guest)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before, after = churn(10), churn(40)
    finally:
        tracemalloc.stop()
    assert after - before < 50_000
    assert all(len(result.findings) <= 5 for result in stage.checks.results())
