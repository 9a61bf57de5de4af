"""The guest's state machine, fed with a host's messages by hand."""

import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.protocol.entry_messages import ENTRY, MAP
from vimp_tui.errors import ProtocolError, UsageError, VimpError
from vimp_tui.practice.host.frame_encoder import write_header
from vimp_tui.protocol import events
from vimp_tui.protocol.state_machine import MAX_WARNINGS, GuestProtocol


def feed(machine, *messages):
    machine.events.clear()
    machine.outbox.messages.clear()
    for message in messages:
        machine.receive(json.dumps(message), "meta", 0)
    return [event for event in machine.events if not isinstance(event, events.Received)]


def entered(steps=None, **options):
    machine = GuestProtocol("Ann", **options)
    feed(machine, *ENTRY[:steps])
    return machine


def test_a_late_list_of_maps_is_never_taken_for_the_teams():
    machine = entered()
    feed(machine, (16, {"name": "teamChange"}))
    assert [text for text, _ in machine.outbox.messages] == ['[7,"teams"]']
    assert feed(machine, (16, ["garden", "maze"])) == [events.Listed(0, "maps", ("garden", "maze"))]
    with pytest.raises(UsageError):
        machine.votes.ballot("teamChange", "garden")
    _, vote = feed(machine, (16, ["team1", "team2", "spectators"]))
    assert (vote.name, vote.options) == ("teamChange", ("team1", "team2", "spectators"))
    with pytest.raises(UsageError, match="did you mean 'team2'"):
        machine.votes.ballot("teamChange", "team 2")


def test_a_new_actor_gets_the_held_keys_again_and_a_spectator_holds_none():
    machine = entered()
    machine.outbox.held["left"] = None
    assert feed(machine, (17, 1))[-1] == events.KeySent(0, 1, "left", True)
    feed(machine, (17, 0), (17, 1))
    assert not machine.outbox.messages


def test_secrets_are_on_the_wire_and_in_no_event():
    machine = entered(2, token="SECRET-TOKEN")
    machine.submit({"model": "m1"}, 0)
    assert "SECRET-TOKEN" in machine.outbox.messages[-1][0]
    seen = [*machine.events]
    feed(machine, *ENTRY[2:], (15, ["SECRET-TOKEN"]), (19, {"resumeKey": "SECRET", "gameId": "3"}))
    machine.resume(machine.session, 0)
    assert json.loads(machine.outbox.messages[-1][0]) == [
        9,
        {"v": 1, "gameId": "3", "resumeKey": "SECRET", "token": "SECRET-TOKEN"},
    ]
    assert "SECRET" not in repr([*seen, *machine.events])


@pytest.mark.parametrize(
    ("payload", "text"),
    [
        ("s:4:Ann,Bob", "Ann killed Bob"),
        ("zz:9:x", "zz:9:x"),
        (["\x1b[2Jhi\u202e\nthere", "Bob", 1], "[2Jhi there"),
        ("s:5:{1}", "{1} joined"),
    ],
)
def test_chat_texts(payload, text):
    machine = GuestProtocol("Ann")
    feed(machine, (0, {"snapshot": {}}), *ENTRY[1:])
    assert feed(machine, (15, payload))[0].text == text


def test_a_leaderboards_only_team_is_named_by_the_map():
    machine = GuestProtocol("Ann")
    config = {"snapshot": {}, "modules": {"stat": {"params": {"mode": "leaderboard"}}}}
    arena = {**MAP, "respawns": {"players": [[0, 0, 0]]}}
    feed(machine, (0, config), *ENTRY[1:3], (3, arena), (14, [[["4", 1, ["Ann"]]], [], True]))
    assert machine.stat.team_of(machine.stat.rows[machine.id]) == "players"


def leaderboard_guest():
    """Ann, whose id is 4, has come into a room in which Bob has 90 points."""
    machine = GuestProtocol("Ann")
    stat = {"mode": "leaderboard", "columns": ["#", "snake", "score"]}
    config = {"snapshot": {}, "modules": {"stat": {"params": stat}}}
    table = [["3", 1, ["Bob", "", 90]], ["4", 1, ["Ann", "", 7]]]
    feed(machine, (0, config), *ENTRY[1:], (14, [table, [[1, [2, "", 97]]], True]))
    return machine


def test_a_leaderboard_games_table_gives_no_other_name_and_no_score():
    stat = leaderboard_guest().stat
    assert {id: row.cells for id, row in stat.rows.items()} == {"4": ("Ann",)}
    assert not stat.heads
    assert [row.cells for row in stat.participants.values()] == [("Bob",), ("Ann",)]
    with pytest.raises(UsageError, match="read its panel"):
        stat.value("4", "score")


def test_the_own_row_of_a_leaderboard_game_follows_a_rename_and_the_hosts_word_on_the_id():
    machine = leaderboard_guest()
    feed(machine, (9, {"key": "localstorageNameReplace", "value": "Anna"}))
    assert machine.stat.rows["4"].name == "Anna"
    feed(machine, (19, {"resumeKey": "k", "gameId": "8"}))
    assert (machine.id, machine.stat.rows) == ("8", {})


def test_a_misspelt_column_is_named():
    with pytest.raises(UsageError, match="did you mean 'score'"):
        entered().stat.value("1", "scroe")


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ((16, {"menu": "shop", "items": [{"id": 1}]}), "vote messages"),
        ((16, {"name": "shop", "values": ["sword"]}), "vote messages"),
        ((16, {"name": "teamChange", "values": [{"label": "a"}]}), "vote messages"),
        ((16, ["close"]), "vote messages"),
        ((16, None), "vote messages"),
        ((21, {"hint": "buy"}), "messages on port 21"),
        ((6, {"name": "bang", "x": 1}), "sound messages"),
        ((7, {"code": 1}), "game inform messages"),
        ((8, [9]), "tech inform messages"),
        ((9, ["key"]), "misc messages"),
        ((13, {"h": 100}), "panel messages"),
        ((15, {"text": "hi"}), "chat messages"),
        ((18, {"boards": []}), "accolades messages"),
        ((19, {"ticket": "x"}), "session messages"),
    ],
)
def test_what_a_newer_engine_may_send_is_skipped_and_reported_once(message, words):
    machine = entered()
    (warned,) = feed(machine, message, message)
    assert isinstance(warned, events.Warned) and words in warned.text
    assert not machine.outbox.messages and not machine.votes.offered("mapChange")
    assert feed(machine, (15, ["hi"]))[0].text == "hi"


@pytest.mark.parametrize("port", [0, 1, 2, 3, 4, 10, 11, 17, 20])
def test_a_message_that_play_depends_on_is_never_skipped(port):
    with pytest.raises(ProtocolError, match="the host sent a bad"):
        feed(entered(), (port, "new"))


@pytest.mark.parametrize(("steps", "message"), [(0, (16, {"menu": "shop"})), (1, (18, {}))])
def test_an_early_message_of_a_newer_engine_does_not_stop_the_entry(steps, message):
    machine = entered(steps)
    seen = feed(machine, message, *ENTRY[steps:])
    assert isinstance(seen[0], events.Warned) and isinstance(seen[-1], events.Entered)


def test_a_host_cannot_pile_up_warnings():
    machine = entered()
    assert len(feed(machine, *((port, None) for port in range(21, 500)))) == MAX_WARNINGS


def test_a_table_that_missed_an_update_is_empty_until_a_whole_one_comes():
    machine, ann, bob = entered(), ["1", 1, ["Ann"]], ["2", 1, ["Bob"]]
    feed(machine, (14, [[ann], [], True]), (14, {"rows": []}), (14, [[bob], []]))
    assert not machine.stat.rows
    feed(machine, (14, [[ann], [], True]), (14, [[bob], []]))
    assert [*machine.stat.rows] == ["1", "2"]


def test_a_missing_panel_key_says_what_there_is():
    machine = entered()
    feed(machine, (13, ["h:70", "t:9"]))
    before = machine.panel
    with pytest.raises(KeyError, match=r"did you mean 'health'.*choose from .*time") as caught:
        before["helth"]
    assert caught.value.args[0] == "helth"
    feed(machine, (13, ["h"]))
    with pytest.raises(KeyError, match=r"does not show 'health' now.*it shows time"):
        machine.panel["health"]
    assert before == {"health": 70, "time": 9} and machine.panel.get("health") is None
    assert pickle.loads(pickle.dumps(before)).names == before.names


def test_chat_and_ballots_are_events_also_in_a_replay():
    machine = entered(passive=True)
    machine.events.clear()
    for text in ('[6,"hi"]', '[7,"teams"]', '[7,["teamChange","team1"]]'):
        machine.outbox.replay(text, "meta", 0)
    assert [event for event in machine.events if not isinstance(event, events.Sent)] == [
        events.ChatSent(0, "hi"),
        events.VoteSent(0, "teamChange", "team1"),
    ]


def test_a_game_can_reword_or_silence_a_chat_code():
    machine = GuestProtocol("Ann")
    chat = {"params": {"messages": {"s": [None, "", "Now in {0}"]}}}
    feed(machine, (0, {"snapshot": {}, "modules": {"chat": chat}}), *ENTRY[1:])
    lines = feed(machine, (15, "s:0:a,b"), (15, "s:1:a"), (15, "s:2:a"))
    assert [line.text for line in lines] == ["a has no room; you stay in b", "", "Now in a"]


@pytest.mark.parametrize("x", [float("nan"), float("inf"), 1e39])
def test_only_finite_aims_are_sent(x):
    with pytest.raises(UsageError):
        entered().outbox.aim(x, 0, 1, 0)


@pytest.mark.parametrize(
    ("steps", "text", "problem"),
    [
        (0, "[13,[]]", "out of order"),
        (1, json.dumps([3, MAP]), "out of order"),
        (3, "[4,[{}]]", "before a map"),
        (5, '[15,["cut', "truncated"),
        (5, "[15," + "[" * 3_000_000, "nested"),
        (5, '[15,"' + "x" * (5 << 20) + '"]', "over 4 MiB"),
        (5, json.dumps([3, {**MAP, "map": [[0] * 2000]}]), "1024"),
        (5, json.dumps([3, {**MAP, "map": []}]), "no cells"),
        (5, json.dumps([3, {**MAP, "step": 0}]), "step"),
        (5, json.dumps([14, [[[str(i), 1, []] for i in range(2000)]]]), "stat rows"),
        (0, json.dumps([0, {"snapshot": {"a": {"id": 1, "kind": "x"}}}]), "kind"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
def test_a_bad_message_is_refused_with_its_reason(steps, text, problem):
    with pytest.raises(ProtocolError, match=problem):
        entered(steps).receive(text, "meta", 0)


def test_a_burst_after_a_pause_is_taken_but_a_flood_is_not():
    machine = entered()
    for _ in range(3000):
        machine.receive("[12,null]", "meta", 0)
    with pytest.raises(ProtocolError, match="floods"):
        for tick in range(30_000):
            machine.receive("[12,null]", "meta", tick / 10)


def test_a_rare_bad_frame_is_dropped_and_many_end_the_guest():
    machine, good = entered(), write_header(1, 0, (0, 0))
    for _ in range(100):
        for data in (good[:9], good, good):
            machine.receive(data, "state", 0)
    assert sum(isinstance(event, events.BadFrame) for event in machine.events) == 100
    with pytest.raises(ProtocolError, match="cut short"):
        for _ in range(30):
            machine.receive(good[:9], "state", 0)


KEYS = ["name", "values", "params", "map", "step", "ok", "key", "value", "resumeKey", "gameId"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=8)
    | st.sampled_from(["teamChange", "teams", "team1", "s:4:a", "h:5", "wa:w1"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=8,
)  # fmt: skip
MESSAGE = st.tuples(st.integers(0, 21), JSON).map(json.dumps) | st.binary(max_size=70)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 5), st.lists(MESSAGE, max_size=6))
def test_any_message_is_taken_or_refused_in_one_printable_line(steps, messages):
    machine = entered(steps)
    for message in messages:
        try:
            machine.receive(message, "meta", 0)
        except VimpError as error:
            assert str(error) and "\n" not in str(error) and "\x1b" not in str(error)
    assert all(json.loads(text)[0] in (0, 2, 3, 4, 7, 8) for text, _ in machine.outbox.messages)
