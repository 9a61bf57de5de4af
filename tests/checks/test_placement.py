"""`actorsInBounds` and `actorsClearOfWalls`: what only looks like a fault, and then the fault."""

import math
import struct

import pytest

from tests.checks.fake_room import FakeRoom
from vimp_tui.checks.fast_frame_scan import PositionReader
from vimp_tui.protocol.schema import Block, Field
from vimp_tui.world.profile import Derived

# Cells are 10 units wide. The deck has a roof on the wall, and a railing over open ground.
FLAT = {
    "map": [[0, 1, 0], [0, 0, 0]],
    "step": 20,
    "scale": 0.5,
    "physicsStatic": [1],
    "respawns": {"team1": [[10, 10, 0]]},
}
DECKED = FLAT | {"levels": {"1": {"map": [[0, 2, 3]], "floor": [2, 3], "walls": [3]}}}
NO_WALLS = FLAT | {"physicsStatic": []}
CLEAR, WALL, RAILING, OUTSIDE = (5, 5), (15, 5), (25, 5), (35, 5)


def tank(place, level=0, z=None, health=100):
    return [*place, 0, 0, 0, level if z is None else z, level, 1, health]


def findings(map, *moves):
    """Each move is the row of actor 0, or None, and for how many frames it is sent."""
    seen = []
    fake_room = FakeRoom(map=map, on_finding=seen.append)
    guest = fake_room.enter("Ann")
    for row, frames in moves:
        fake_room.body = {"m1": {0: row}} if row else {}
        for _ in range(frames):
            fake_room.now += 1000 / 30
            fake_room.seq += 1
            guest.receive(fake_room.frame())
    assert not guest.closed
    return [each for each in seen if each.check.startswith("actors")]


@pytest.mark.parametrize(
    ("map", "row", "frames", "cause"),
    [
        (FLAT, tank((9.9, 5)), 60, None),  # pressed against the wall
        (FLAT, tank(WALL), 25, None),
        (FLAT, tank(WALL), 35, "stayed inside a wall"),
        (FLAT, tank(WALL, health=0), 60, None),
        (FLAT, tank(OUTSIDE), 5, None),
        (FLAT, tank(OUTSIDE), 10, "left the map"),
        (FLAT, tank((5, -0.5)), 10, "left the map"),
        (FLAT, tank((3e38, 5)), 10, "left the map"),
        (FLAT, tank((math.nan, 5)), 60, None),
        (FLAT, tank(OUTSIDE, health=0), 60, None),
        (NO_WALLS, tank(OUTSIDE), 80, None),
        (NO_WALLS, tank(OUTSIDE), 100, "left the map"),
        (DECKED, tank(WALL, level=1), 60, None),
        (DECKED, tank(WALL, z=0.6), 60, None),
        (DECKED, tank(WALL), 35, "stayed inside a wall"),
        (DECKED, tank(RAILING), 60, None),
        (DECKED, tank(RAILING, level=1), 35, "stayed inside a wall"),
    ],
)
def test_an_actor_that_moves_somewhere(map, row, frames, cause):
    found = findings(map, (tank(CLEAR), 2), (row, frames), (tank(CLEAR), 2), (row, 5))
    assert [each.cause for each in found] == ([cause] if cause else [])


@pytest.mark.parametrize("before", [None, tank(CLEAR, health=0)])
def test_a_spawn_in_a_wall_is_found_in_its_first_frame_and_only_once(before):
    (finding,) = findings(FLAT, (before, 2), (tank(WALL), 90), (before, 2), (tank((12, 3)), 1))
    assert (finding.check, finding.seq) == ("actorsClearOfWalls", 3)
    assert finding.message == "actor 0 (Ann) spawned inside a wall at (15, 5)"


def test_a_new_round_that_moves_an_actor_to_a_spawn_point_in_a_wall_is_a_spawn():
    map = FLAT | {"respawns": {"team1": [[30, 10, 0]]}}
    (finding,) = findings(map, (tank(CLEAR), 2), (tank(WALL), 1))
    assert finding.cause == "spawned inside a wall"


def test_an_actor_that_another_presses_into_a_wall_is_judged_once_it_is_let_go():
    fake_room = FakeRoom(map=FLAT)
    fake_room.enter("Ann")
    for place in CLEAR, WALL:
        fake_room.body = {"m1": {0: tank(place), 1: tank((14, 11))}}
        fake_room.play(2)
        assert fake_room.result("actorsClearOfWalls").status == "pass"
    fake_room.body = {"m1": {0: tank(WALL), 1: tank((14, 11), health=0)}}
    fake_room.play(2)
    assert fake_room.result("actorsClearOfWalls").findings[0].cause == "stayed inside a wall"


def test_a_map_that_grows_is_followed():
    fake_room = FakeRoom(map=NO_WALLS)
    fake_room.enter("Ann")
    fake_room.body = {"m1": {0: tank(OUTSIDE)}}
    fake_room.play(1)
    fake_room.send(3, NO_WALLS | {"map": [[0] * 4] * 4})
    fake_room.play(4)
    assert fake_room.result("actorsInBounds").reason == "150 frames"
    assert fake_room.result("actorsClearOfWalls").status == "skip"


def test_positions_are_read_wherever_a_row_has_them():
    fields = Field("hp", "u16"), Field("py", "f32"), Field("team", "u8"), Field("px", "u16")
    block = Block(1, "indexed8", "hot", fields)
    rows = b"\x07\x01" + block.row.pack(9, 2.5, 1, 40) + b"\x08\x01" + block.row.pack(9, 3, 1, 50)
    reader = PositionReader(block, "px", "py")
    assert list(reader.positions(b"\x02" + rows)) == [(40, 2.5), (50, 3)]
    assert list(reader.positions(b"\x03\x09\x00" + rows)) == [(40, 2.5), (50, 3)]  # and a removal
    with pytest.raises(struct.error):
        PositionReader(block, Derived("px", times=2), "py").positions(b"\x02" + rows)
