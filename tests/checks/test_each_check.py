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
    fake_room = FakeRoom(on_finding=seen.append)
    fake_room.enter("Ann").replay('[5,"1:down:fire"]')
    fake_room.play(1)
    fake_room.body = {"m1": {0: [1, math.inf, *TANK[2:]]}}
    fake_room.play(2)
    result = fake_room.failures["finiteValues"]
    (finding,) = result.findings
    assert seen == [finding] and result.found == 60
    assert (finding.room, finding.bot, finding.seq, finding.value) == ("here", "Ann", 31, "inf")
    assert finding.message == "y of 'm1' 0 is inf"
    assert finding.messages[-2].endswith('bot  keys "1:down:fire"')
    assert "host frame 31" in finding.messages[-1]


def test_the_largest_float_is_finite():
    fake_room = FakeRoom()
    fake_room.enter("Ann")
    fake_room.body = {"m1": {0: [3.4e38, *TANK[1:]]}}
    fake_room.play(1)
    assert fake_room.result("finiteValues").status == "pass"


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
    fake_room = FakeRoom(**options)
    fake_room.enter("Ann", shot={"m1": {"0": row}})
    result = fake_room.result("fieldWidths")
    assert (result.status, result.tolerated) == (status, tolerated)
    assert bool(fake_room.failures) == (status == "fail")
    assert bool(result.findings) == (row != TANK)


def test_a_block_of_an_unknown_key_breaks_the_format():
    fake_room = FakeRoom()
    fake_room.enter("Ann").receive(fake_room.frame() + b"\x63\0")
    assert "unknown key id 99" in fake_room.failures["frameFormat"].reason


def test_a_different_server_time_is_a_different_frame():
    fake_room = FakeRoom()
    ann, bob = fake_room.enter("Ann"), fake_room.enter("Bob")
    ann.receive(fake_room.frame())
    fake_room.now += 1
    bob.receive(fake_room.frame())
    assert fake_room.failures["sameFrame"].findings[0].value == "serverTime 1 against 0"


def test_a_new_host_may_use_a_seq_again():
    fake_room = FakeRoom()
    fake_room.enter("Ann"), fake_room.enter("Bob")
    fake_room.play(1)
    for guest in fake_room.guests:
        guest.emit(events.HostChanged(fake_room.now, "cold", ""))
    fake_room.seq = 0
    fake_room.play(1)
    assert fake_room.result("sameFrame").status == "pass"


@pytest.mark.parametrize("restart", [(7, BEGAN), (11, None)])
def test_a_stall_between_rounds_is_not_a_missing_restart(restart):
    fake_room = FakeRoom()
    fake_room.enter("Ann")
    fake_room.play(1)
    fake_room.send(7, WON)
    fake_room.play(4)
    fake_room.stall(9)
    fake_room.play(1)
    fake_room.send(*restart)
    fake_room.play(20)
    assert fake_room.result("roundLifecycle").status == "pass"
    fake_room.send(7, WON)
    fake_room.play(20)
    assert fake_room.failures["roundLifecycle"].found == 1


def test_a_winner_must_be_a_team():
    fake_room = FakeRoom()
    fake_room.enter("Ann")
    fake_room.send(7, [0, ["nobody"]])
    assert fake_room.failures["roundLifecycle"].findings[0].value == "nobody"


def test_a_late_player_may_wait_for_the_next_round_but_no_longer():
    fake_room = FakeRoom()
    ann = fake_room.enter("Ann")
    fake_room.send(7, BEGAN)
    fake_room.play(2)
    fake_room.move(ann, "team1")
    fake_room.play(120)
    assert fake_room.failures == {}
    fake_room.send(7, BEGAN)
    fake_room.play(7)
    assert list(fake_room.failures) == ["playersSpawn"]


def test_a_late_player_does_not_wait_in_a_game_with_a_respawn_key():
    fake_room = FakeRoom()
    fake_room.config["prediction"]["playerKeys"]["respawn"] = {"key": 32, "type": 1}
    fake_room.move(fake_room.enter("Ann"), "team1")
    fake_room.play(8)
    assert "respawn at will" in fake_room.failures["playersSpawn"].reason


def test_the_dead_and_those_who_went_to_watch_are_owed_nothing():
    fake_room = FakeRoom()
    ann, bob = fake_room.enter("Ann"), fake_room.enter("Bob")
    fake_room.move(ann, "team1"), fake_room.move(bob, "team2")
    fake_room.send(17, 1, ann)
    fake_room.send(7, BEGAN)
    fake_room.move(bob, "spectators")  # the row comes after the round that this change began
    fake_room.send(17, 0, ann)
    fake_room.play(30)
    assert fake_room.result("playersSpawn").status == "pass"


def test_a_bot_that_its_team_had_no_place_for_is_not_playing():
    fake_room = FakeRoom()
    fake_room.enter("Ann").wanted_team = "spectators"
    fake_room.enter("Bob").wanted_team = "team1"
    fake_room.play(20)
    (finding,) = fake_room.failures["botsPlaying"].findings
    assert finding.message == "Bob asked for team1 and is still in spectators"


@pytest.mark.parametrize(("mode", "fails"), [(None, True), ("leaderboard", False)])
def test_only_an_actor_that_stays_without_a_row_has_leaked(mode, fails):
    fake_room = FakeRoom(stat_mode=mode)
    fake_room.enter("Ann")
    for id in (7, 8, 7, 9):
        fake_room.body = {"m1": {0: TANK, id: TANK}}
        fake_room.play(1)
    assert fake_room.failures == {}
    fake_room.play(9)
    assert list(fake_room.failures) == ["actorLeak"] * fails


def test_a_link_is_silent_sooner_when_others_hear_the_host():
    fake_room = FakeRoom()
    ann, _ = fake_room.enter("Ann"), fake_room.enter("Bob")
    fake_room.play(1)
    fake_room.stall(9)
    fake_room.play(1)
    fake_room.play(4, to=[ann])
    assert fake_room.failures == {}
    fake_room.play(20, to=[ann])
    assert [finding.bot for finding in fake_room.failures["linkAlive"].findings] == ["Bob"]


def test_a_map_may_take_long_to_load_but_not_for_ever():
    fake_room = FakeRoom()
    ann, bob = fake_room.enter("Ann"), fake_room.enter("Bob")
    fake_room.play(1)
    fake_room.send(8, [2], bob)
    fake_room.play(20, to=[ann])
    fake_room.send(3, MAP, bob), fake_room.send(4, [{}], bob)
    fake_room.play(1, to=[ann])
    assert fake_room.failures == {}
    fake_room.send(8, [2], bob)
    fake_room.play(30, to=[ann])
    assert list(fake_room.failures) == ["linkAlive"]


def test_a_place_that_is_being_handed_on_does_not_overfill_a_room():
    fake_room = FakeRoom(size=1)
    ann, _ = fake_room.enter("Ann"), fake_room.enter("Bob")
    fake_room.play(1)
    ann.end()
    fake_room.play(5)
    assert fake_room.result("roomSize").status == "pass"
    fake_room.enter("Cy")
    fake_room.play(2)
    assert fake_room.failures["roomSize"].reason == "2 bots are in a room of 1"


def test_one_lost_link_is_no_dead_server_and_all_of_them_are():
    fake_room = FakeRoom()
    ann, bob = fake_room.enter("Ann"), fake_room.enter("Bob")
    fake_room.play(1)
    ann.end(Disconnected("gone"))
    fake_room.play(5)
    assert fake_room.failures == {}
    bob.end(Disconnected("gone"))
    fake_room.arrive("Cy").end(JoinError("refused"))
    fake_room.stall(3)
    (finding,) = fake_room.failures["serverAlive"].findings
    assert (finding.bot, finding.seq, finding.value) == ("Bob", 180, "lost")


@pytest.mark.parametrize(("seq", "status"), [(300, "pass"), (0, "fail")])
def test_a_guest_that_comes_back_tells_a_restart_from_a_dropped_link(seq, status):
    fake_room = FakeRoom()
    ann = fake_room.enter("Ann")
    fake_room.play(10)
    ann.end(Disconnected("gone"))
    fake_room.seq = seq
    fake_room.enter("Ann")
    fake_room.play(1)
    assert fake_room.result("serverAlive").status == status


def test_a_server_that_dies_as_its_last_guest_leaves_is_found_by_the_next():
    fake_room = FakeRoom()
    ann = fake_room.enter("Ann")
    fake_room.play(1)
    ann.end()
    fake_room.arrive("Bob").end(JoinError("refused"))
    reason = failures(fake_room.checks.finish())["serverAlive"].reason
    assert reason == "the server no longer accepts connections"


@pytest.mark.parametrize("cause", ["lost", "silent", "shutdown"])
def test_a_death_is_one_finding_and_not_one_for_each_bot(cause):
    fake_room = FakeRoom()
    guests = [fake_room.enter(name) for name in ("Ann", "Bob", "Cy")]
    fake_room.play(1)
    for guest in guests:
        guest.end(Disconnected("gone", cause))
        fake_room.guest_checks[guest.name].lost("gone")
        fake_room.stall(1)
    results = {each.name: each for each in merge_results([fake_room.checks.finish()])}
    assert {name: each.found for name, each in results.items() if each.status == "fail"} == {
        "serverAlive": 1
    }
    assert (results["botsPlaying"].status, results["botsPlaying"].reason) == (
        "skip",
        "the server died",
    )


def test_a_bot_that_is_lost_while_the_server_lives_is_reported():
    fake_room = FakeRoom()
    ann, bob = fake_room.enter("Ann"), fake_room.enter("Bob")
    fake_room.play(1)
    ann.end(Disconnected("gone"))
    fake_room.guest_checks["Ann"].lost("gone")
    fake_room.play(2, to=[bob])
    assert {name: each.reason for name, each in fake_room.failures.items()} == {
        "botsPlaying": "Ann stopped playing: gone"
    }


@pytest.mark.parametrize(
    ("value", "status"),
    [("NaN", "fail"), ("Infinity", "fail"), ("-Infinity", "fail"), ("75", "pass"), ("", "pass")],
)
def test_a_panel_value_must_be_finite(value, status):
    fake_room = FakeRoom()
    ann = fake_room.enter("Ann")
    key, name = next(iter(ann.config.modules.panel.keys.items()))
    fake_room.send(13, [f"{key}:{value}"])
    fake_room.play(1)
    result = fake_room.result("finiteValues")
    assert result.status == status
    assert status == "pass" or result.reason == f"{name} in the panel of Ann is {value}"


@pytest.mark.parametrize(
    ("column", "cell", "status"),
    [
        ("score", None, "fail"),
        ("score", "NaN", "fail"),
        ("latency", None, "pass"),
        ("ping", None, "pass"),  # as in snakes, for a player who has left and come back
        ("name", "NaN", "pass"),
    ],
)
def test_a_stat_cell_must_be_finite(column, cell, status):
    fake_room = FakeRoom()
    fake_room.config["modules"]["stat"]["params"]["columns"] = ["name", "score", "latency", "ping"]
    ann = fake_room.enter("Ann")
    cells = {"name": "Ann", "score": 1, "latency": 5, "ping": 5}
    for row in cells, cells | {column: cell}:
        fake_room.send(14, [[[ann.id, 3, list(row.values())]], []])
        fake_room.play(1)
    assert fake_room.result("finiteValues").status == status


def test_last_messages_name_their_ports():
    fake_room = FakeRoom()
    ann = fake_room.enter("Ann")
    ann.replay('[6,"hello"]')
    ann.replay(json.dumps([6, "x" * 300], separators=(",", ":")))
    lines = [line.split(" s ")[1] for line in fake_room.guest_checks["Ann"].last_messages()]
    assert 'bot  chat "hello"' in lines
    assert "host first_shot [{}]" in lines
    assert lines[-1].startswith('bot  chat "xxx') and lines[-1].endswith("x…")


def test_a_server_that_was_never_reached_has_not_died():
    fake_room = FakeRoom()
    fake_room.arrive("Ann").end(JoinError("refused"))
    fake_room.guest_checks["Ann"].lost("refused")
    assert {each.name: each.reason for each in fake_room.checks.finish() if each.found} == {
        "botsPlaying": "Ann could not join: refused"
    }


def test_results_merge_across_processes_as_if_there_were_one():
    parts = []
    for row in TANK, TANK[:-1], [*TANK, 0]:
        fake_room = FakeRoom()
        fake_room.enter("Ann", shot={"m1": {"0": row}})
        fake_room.play(1)
        wire = msgspec.msgpack.encode(fake_room.checks.finish())
        parts.append(msgspec.msgpack.decode(wire, type=list[CheckResult]))
    assert merge_results(parts[:1]) == parts[0]
    assert merge_results([merge_results(parts[:2]), parts[2]]) == merge_results(parts)
    merged = {result.name: result for result in merge_results(parts)}
    assert merged["frameFormat"].reason == "90 frames"
    assert (merged["fieldWidths"].status, merged["fieldWidths"].found) == ("fail", 2)
    assert "10 of 9" in merged["fieldWidths"].reason


def test_memory_stays_flat_under_churn_and_endless_faults():
    fake_room = FakeRoom()
    fake_room.enter("Ann")

    def churn(times):
        for count in range(times):
            guest = fake_room.enter("Bob")
            fake_room.body = {"m1": {count % 200: [math.nan, *TANK[1:]]}}
            fake_room.send(13, [f"key{fake_room.seq}:1"])
            fake_room.send(14, [[[guest.id, 3, None]], []])
            fake_room.play(1)
            guest.end()
            fake_room.guests.remove(guest)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before, after = churn(10), churn(40)
    finally:
        tracemalloc.stop()
    assert after - before < 50_000
    assert all(len(result.findings) <= 5 for result in fake_room.checks.results())


def test_a_fault_whose_ids_and_numbers_vary_is_one_finding_for_each_cause():
    fake_room = FakeRoom()
    fake_room.enter("Ann")
    for id, row in enumerate([[math.nan, 2], [math.inf, 2], [1, math.nan]]):
        fake_room.body = {"m1": {id: [*row, *TANK[2:]]}}
        fake_room.play(1)
    for bot, health in ("Ann", 12.5), ("Ann", -3), ("Bob", 7):
        fake_room.room.bot_raised(bot, f"health is {health}", assertion=True)
    causes = [each.cause for each in fake_room.result("finiteValues").findings]
    assert causes == ["x of 'm1'", "y of 'm1'"]
    of_bots = [(each.bot, each.cause) for each in fake_room.result("botAssertions").findings]
    assert of_bots == [("Ann", "health is N"), ("Bob", "health is N")]
