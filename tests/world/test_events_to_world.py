"""Views on the practice core, with a made-up clock."""

import json

import pytest

from vimp_tui.errors import CoreError
from vimp_tui.practice.game.served_files import CORE_PATH, SCHEMA, SETTINGS
from vimp_tui.practice.host.frame_encoder import write_body, write_header
from vimp_tui.protocol import events
from vimp_tui.protocol.config import read_config
from vimp_tui.protocol.frames import Rejected, read_header
from vimp_tui.protocol.maps import read_map
from vimp_tui.world.events_to_world import View
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.view_shared_by_bots import SharedView

GAME = Game({"id": "practice"}, CORE_PATH.read_bytes())
CONFIG = read_config(json.dumps(SETTINGS).encode())
STEP = 40


def map_loaded(at, side=8, bare=False):
    data = {"map": [[0] * side] * side, "step": 32, "scale": 1, "setId": "c1"}
    return events.MapLoaded(at, read_map(json.dumps(data).encode()), bare)


def row(key, *values):
    return [*values, *[0] * (len(SCHEMA[key].fields) - len(values))]


def frame(seq, **blocks):
    """Actor 1 moves 10 to the right in each frame."""
    body = write_body({"m1": {1: row("m1", 10 * seq, 50)}, **blocks}, SCHEMA)
    return read_header(write_header(seq, 1e6 + STEP * seq, (0, 0)) + body, STEP * seq)


def entered(view):
    view.apply(events.Configured(0, CONFIG))
    view.apply(map_loaded(0))
    return view


@pytest.fixture
def view():
    made = entered(View(GAME))
    yield made
    made.close()


def test_the_world_is_interpolated_100_ms_in_the_past(view):
    for seq in range(1, 11):
        view.apply(frame(seq))
    world = view.look(400)
    assert world.actors.x.tolist() == [75]
    assert view.look(400) is world
    view.look(440)
    assert world.table("m1").column("x").tolist() == [75]


def test_a_frame_that_the_core_cannot_read_is_told_once_even_if_nobody_looks(view):
    cut, rejected = read_header(frame(1).data[:-3], STEP), []
    for each in cut, *map(frame, range(2, 30)):
        try:
            view.apply(each)
        except Rejected as error:
            rejected.append(error.data)
    assert rejected == [cut.data]


def test_rows_include_frames_that_the_core_has_yet_to_take(view):
    view.apply(frame(1, p1={2: row("p1", 7, 8)}))
    assert [*view.rows()["p1"]["2"][:2]] == [7, 8]


def test_a_view_is_empty_before_the_game_is_configured():
    assert len(View(GAME).look(0).actors) == 0


def test_a_row_goes_only_with_its_removal_or_a_clear(view):
    view.apply(frame(1, p1={36: row("p1", 1, 1), 2: row("p1", 2, 2)}))
    view.apply(frame(2, p1={2: None}, m1={1: None}))
    assert view.look(150).pickups.ids == ["2", "10"]
    assert (view.look(200).pickups.ids, view.look(200).actors.ids) == (["10"], [])
    view.apply(events.Cleared(200, ["p1"]))
    assert not view.look(201).pickups


def test_events_outlive_a_bare_map_and_a_long_time_unseen(view):
    view.apply(frame(1, p1={1: row("p1", 1, 1)}))
    view.apply(map_loaded(41, 12, bare=True))
    view.apply(frame(2, p1={2: row("p1", 2, 2)}))
    for seq in range(3, 200):
        view.apply(frame(seq))
    world = view.look(8000)
    assert (world.pickups.ids, world.terrain.columns) == (["1", "2"], 12)


def test_an_actor_that_only_the_first_shot_lists_does_not_stay(view):
    view.apply(events.FirstShot(0, {"m1": {"7": [1, 1]}}))
    assert view.look(1).actors.ids == ["7"]
    view.apply(frame(1))
    assert view.look(200).actors.ids == ["1"]


@pytest.mark.parametrize("leader_leaves", [True, False], ids=["leaves", "falls behind"])
def test_another_guest_takes_over_a_shared_view_and_no_event_is_lost(leader_leaves):
    shared = SharedView(GAME)
    leader, other = entered(shared.new_viewpoint()), entered(shared.new_viewpoint())
    for viewpoint in (leader, other):
        viewpoint.apply(frame(1))
    other.apply(frame(2, p1={5: row("p1", 1, 1)}))
    if leader_leaves:
        leader.close()
    for seq in range(3, 21):
        other.apply(frame(seq))
    world = other.look(800)
    assert (world.actors.x.tolist(), world.pickups.ids) == ([175], ["5"])
    leader.close()
    other.close()
    assert shared.view.core is None


def test_a_configuration_that_the_core_refuses_leaves_a_shared_view_to_the_others():
    shared = SharedView(GAME)
    leader, other = entered(shared.new_viewpoint()), entered(shared.new_viewpoint())
    with pytest.raises(CoreError):
        leader.apply(events.Configured(0, read_config(b'{"snapshot": {}}')))
    leader.close()
    other.apply(frame(1))
    assert other.look(200).actors.ids == ["1"]
    other.close()


def test_only_the_leader_clears_a_shared_view():
    shared = SharedView(GAME)
    leader, late = entered(shared.new_viewpoint()), entered(shared.new_viewpoint())
    leader.apply(frame(1, p1={5: row("p1", 1, 1)}))
    late.apply(events.Cleared(50, None))
    assert late.look(200).pickups.ids == ["5"]
    leader.close()
    late.close()
