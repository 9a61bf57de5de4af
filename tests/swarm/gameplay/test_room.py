"""Rounds and lives, as the bots of one room see them."""

import math

import pytest

from tests.checks.fake_room import guest_without_view
from tests.checks.test_on_real_captures import on_link
from tests.shared_helpers import needs_shared
from tests.swarm.gameplay.scripted_room import MAP, ScriptedRoom, built
from vimp_tui.swarm.gameplay import rounds
from vimp_tui.swarm.gameplay.maps import HEATMAP_SIDE, MapNames
from vimp_tui.swarm.gameplay.room import RoomGameplay, kind_label
from vimp_tui.swarm.gameplay_result import Lives
from vimp_tui.swarm.metrics.guest_metrics import RoomSamples
from vimp_tui.swarm.plan.room_and_bot_specs import BotKind, BotSpec


@pytest.fixture
def room():
    return ScriptedRoom()


@pytest.fixture
def pair(room):
    return room.join("Ann", "team1"), room.join("Bob", "team2")


def test_a_round_counts_once_and_a_life_counts_for_its_kind_and_spawn_point(room):
    ann, bob = room.join("Ann", "team1"), room.join("Bob", "team2", "idle")
    room.duel(ann, bob, 3)
    room.start_round()
    room.play(1)
    room.places[bob] = [245, 305]
    room.send(13, ["h:80"], bob)
    room.play(4)
    room.kill(ann, bob)
    room.send(7, [0, ["team1"]])
    room.play(2)
    result = room.result()
    assert (result.rounds, result.wins) == (2, {"team1": 2, "team2": 0})
    assert result.kinds == {"hunter": Lives(2, 2, 0, 3.9), "idle": Lives(2, 0, 2, 3.9)}
    (arena,) = result.maps
    spawns = [(each.team, each.index, each.kills, each.deaths) for each in arena.spawn_points]
    assert spawns == [("team1", 0, 2, 0), ("team2", 0, 0, 2)]
    assert (arena.death_places[5][40], arena.death_places[30][24]) == (1, 1)
    assert arena.presence[5][5] == pytest.approx(7.8) and len(arena.presence) == HEATMAP_SIDE
    assert arena.figures["seconds a round"].value == 4
    assert arena.figures["idle: damage a hit"].value == pytest.approx(200 / 3, abs=0.01)
    assert room.samples.counters == {"rounds": 2, "kills": 2, "deaths": 2}


def test_a_bot_whose_messages_come_rounds_late_adds_no_round(room, pair):
    ann, bob = pair
    for guest in ann, bob:
        for _ in range(3):
            room.send(7, [1], guest)
            room.now += 2000
            room.send(7, [0, ["team2"]], guest)
    assert room.result().wins == {"team1": 0, "team2": 3}


def test_a_round_outlasts_the_bot_that_first_heard_it_begin(room, pair):
    ann, _ = pair
    room.start_round()
    room.play(2)
    ann.end()
    room.send(7, [0, ["team2"]])
    (arena,) = room.result().maps
    assert arena.wins["team2"] == 1 and rounds.CHANGED_PLAYERS in arena.reason


def test_a_restart_is_no_round_and_a_round_whose_time_ran_out_is_a_draw(room, pair):
    for seconds in 1, 10, 1:
        room.start_round()
        room.play(seconds)
    result = room.result()
    assert (result.rounds, result.draws, result.deaths) == (1, 1, 0)


def test_a_map_change_or_a_change_of_team_is_no_death(room, pair):
    ann, bob = pair
    room.start_round()
    room.play(11)
    bob.replay('[7,["teamChange","spectators"]]')
    room.send(17, 0, bob)
    room.play(1)
    for port, payload in (17, 0), (11, None), (8, [2]), (3, MAP), (4, [{}]):
        room.send(port, payload)
    room.start_round()
    result = room.result()
    assert (result.rounds, result.deaths) == (0, 0) and ann.closed.cause == "left"


@pytest.mark.parametrize(
    ("team1", "team2", "reason"),
    [
        ("ab", "ab", "between equal teams"),
        ("aa", "a", rounds.UNEQUAL_SIZES),
        ("aa", "ab", rounds.UNEQUAL_KINDS),
        ("ab", "ba", rounds.UNEQUAL_ORDER),
    ],
)
def test_teams_are_equal_only_with_the_same_kinds_at_the_same_points(room, team1, team2, reason):
    for team, kinds in ("team1", team1), ("team2", team2):
        for kind in kinds:
            room.join(f"Bot{len(room.guests)}", team, kind)
    room.duel(room.guests[0], room.guests[-1])
    assert reason in room.result().maps[0].reason


def test_a_stranger_on_a_team_makes_the_teams_unequal(room, pair):
    room.send(14, [[["9", 2, ["Drone"]]], []])
    room.duel(*pair)
    assert rounds.OTHER_PLAYERS in room.result().maps[0].reason


def test_one_round_played_over_and_over_proves_nothing_but_different_rounds_do(room, pair):
    for _ in range(20):
        room.duel(*pair, 0.5)
    (arena,) = room.result().maps
    assert arena.fairness == "undecided" and "19 only repeated" in arena.reason
    room = ScriptedRoom()
    pair = room.join("Ann", "team1"), room.join("Bob", "team2")
    for tenths in range(1, 21):
        room.duel(*pair, tenths / 10)
    (arena,) = room.result().maps
    assert (arena.fairness, arena.favors) == ("unfair", "team1")


def test_a_place_that_is_no_number_is_left_out(room, pair):
    room.start_round()
    room.play(1)
    room.places[pair[0]], room.places[pair[1]] = [math.nan, 0], [math.inf, -1e30]
    room.play(2)
    room.kill(*pair)
    assert room.result().deaths == 1


@needs_shared
def test_real_snakes_have_lives_and_kills_but_no_rounds():
    now = 0
    guest = guest_without_view("snakes", "Ann", lambda: now)
    gameplay = RoomGameplay("snakes", MapNames(only="arena"), RoomSamples())
    gameplay.watch(guest, "wander")
    for record in on_link("lobby-snakes"):
        now = record["t"]
        (guest.receive if record["dir"] == "in" else guest.replay)(record["data"])
    guest.end()
    result = built(gameplay, now)
    assert (result.rounds, result.wins, result.kills, result.deaths) == (0, {}, 3, 1)
    assert result.maps[0].layout.disc and result.maps[0].fairness == "not_judged"


def test_a_kind_is_named_by_what_sets_it_apart():
    kinds = [
        BotKind("/old/bot.py", {"rate": 10, "shy": True}, None),
        BotKind("/new/bot.py", {"rate": 20, "shy": True}, None),
        BotKind("hunter", {}, "team1"),
        BotKind("hunter", {}, "team2"),
    ]
    labels = [
        kind_label(name, BotSpec(0, "", kind, "", 0, kind == 3, None), kinds)
        for kind, name in enumerate(["bot", "bot", "hunter", "hunter"])
    ]
    assert labels == ["old/bot (rate=10)", "new/bot (rate=20)", "hunter", "hunter (impaired)"]


@pytest.mark.parametrize(
    ("later_ms", "winners_health", "counts"),
    [(0, 100, False), (33, 100, True), (0, 150, True), (0, 75, True), (0, 50, False)],
)
def test_a_dead_heat_is_no_evidence(room, pair, later_ms, winners_health, counts):
    ann, bob = pair
    room.start_round()
    room.play(1)
    room.send(13, [f"h:{winners_health}"], ann)
    ann.replay('[5,"1:down:fire"]')
    room.now += later_ms
    bob.replay('[5,"1:down:fire"]')
    room.kill(ann, bob)
    room.send(7, [0, ["team1"]])
    assert bool(room.result().maps[0].equal_win_shares) == counts


def test_a_death_that_only_the_world_shows_is_counted_once(room, pair, monkeypatch):
    ann, _ = pair
    room.start_round()
    monkeypatch.setattr(ann, "look", lambda now: None)
    for is_in_world in False, True, False, False, True, True:  # the world lags behind a spawn
        monkeypatch.setattr(ann, "me", lambda world, actor=is_in_world: actor)
        room.send(13, [f"h:{100 if is_in_world else 0}"], ann)
        room.play(1)
        room.lives[ann].look(room.now)
    lives = room.result().kinds["hunter"]
    assert (lives.lives, lives.deaths) == (3, 1)


def test_a_player_who_is_named_as_the_winner_says_nothing_of_the_map(room, pair):
    for tenths in range(1, 16):
        room.start_round()
        room.play(tenths / 10)
        room.send(7, [0, ["Ann"]])
    (arena,) = room.result().maps
    assert arena.wins["Ann"] == 15 and arena.fairness == "not_judged"


def test_a_rounds_last_death_counts_though_the_map_changes_at_once(room, pair):
    room.start_round()
    room.play(1)
    room.kill(*pair)
    room.send(7, [0, ["team1"]])
    room.send(11, None)
    assert room.result().deaths == 1
