import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vimp_tui.errors import ProtocolError, UsageError, VimpError
from vimp_tui.practice.game.package import SETTINGS
from vimp_tui.practice.host.frames import write_header
from vimp_tui.protocol import events
from vimp_tui.protocol.machine import Machine

MAP = {"map": [[0, 1]], "step": 10, "respawns": {"team1": [[0, 0, 0]], "team2": [[5, 5, 0]]}}
ENTRY = [(0, SETTINGS), (1, {"params": []}), (2, None), (3, MAP), (4, [{}, 0, 0, 0])]


def feed(machine, *messages):
    machine.events.clear()
    machine.outbox.messages.clear()
    for message in messages:
        machine.receive(json.dumps(message), "meta", 0)
    return [event for event in machine.events if not isinstance(event, events.Received)]


def entered(steps=None, **options):
    machine = Machine("Ann", **options)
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
    machine = Machine("Ann")
    feed(machine, (0, {"snapshot": {}}), *ENTRY[1:])
    assert feed(machine, (15, payload))[0].text == text


def test_a_leaderboards_only_team_is_named_by_the_map():
    machine = Machine("Ann")
    config = {"snapshot": {}, "modules": {"stat": {"params": {"mode": "leaderboard"}}}}
    arena = {**MAP, "respawns": {"players": [[0, 0, 0]]}}
    feed(machine, (0, config), *ENTRY[1:3], (3, arena), (14, [[["4", 1, ["Ann"]]], [], True]))
    assert machine.stat.team_of(machine.stat.rows[machine.id]) == "players"


def test_a_game_can_reword_or_silence_a_chat_code():
    machine = Machine("Ann")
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
