"""Spawn points in walls and openings in borders, on drawn maps."""

import msgspec
import pytest

from vimp_tui.checks.map_faults import (
    blocked_spawn_points,
    border_openings,
    unenclosed_spawn_points,
)
from vimp_tui.practice.game.maps import load_maps
from vimp_tui.protocol.maps import Level, MapData, Ramp, read_map
from vimp_tui.world.terrain import Terrain

TILES = {"#": 1, ">": 2, "=": 3}


def terrain(ground, deck=None, spawns=()):
    """Cells are 10 wide in the map's data, and 5 in the world. `S` is a spawn point."""

    def grid(drawing):
        return [[TILES.get(char, 0) for char in line] for line in drawing.split()]

    drawn = [
        [column * 10 + 5, row * 10 + 5, 0]
        for row, line in enumerate(ground.split())
        for column, char in enumerate(line)
        if char == "S"
    ]
    levels = {1: Level(grid(deck), floor=[1, 3], walls=[1])} if deck else None
    settings = {"physics_static": [1], "levels": levels, "ramps": [Ramp(2, "east")]}
    return Terrain(MapData(grid(ground), 10, 0.5, respawns={"a": [*drawn, *spawns]}, **settings))


def gaps(*arguments):
    return [
        (each.level, [*each.rows], [*each.columns]) for each in border_openings(terrain(*arguments))
    ]


@pytest.mark.parametrize(
    ("ground", "expected"),
    [
        ("##### #S..# #####", []),
        ("##.## #S..# #####", [(0, [0], [2])]),
        ("#..## #S... #####", [(0, [0], [1, 2]), (0, [1], [4])]),
        ("###.# #S#.# #####", []),  # behind a wall
        (".#### #S..# #####", []),  # only across a corner
        ("##.## ##.## #S..# #####", [(0, [0], [2])]),  # through a thick wall
        ("....... .#####. .#S..#. .#####. .......", []),
        ("....... .#####. .#S.... .#####. .......", [(0, [2], [5])]),
        ("..###.. .#...#. #..S..# .#...#. ..###..", []),
        ("..#.#.. .#...#. #..S..# .#...#. ..###..", [(0, [0], [3])]),
        ("##### #S..# ###", [(0, [1], [3])]),  # a row that is too short
    ],
)
def test_an_opening_is_a_gap_that_a_player_can_reach(ground, expected):
    assert gaps(ground) == expected


def test_players_are_followed_up_ramps_and_down_from_ledges():
    ground = "######## #S>.#... ########"
    assert gaps(ground, "...###.. ...==#.. ...###..") == []
    assert gaps(ground, "...###.. ...===.. ...###..") == [(0, [1], [7])]
    assert gaps(ground, "...#=#.. ...==#.. ...###..") == [(1, [0], [4])]
    assert gaps(ground.replace(">", "."), "...###.. ...===.. ...###..") == []


@pytest.mark.parametrize(("width", "wide"), [(0, [1, 1]), (5, [1, 1]), (6, [0, 1]), (11, [0, 0])])
def test_an_opening_may_be_too_narrow_for_the_actor(width, wide):
    drawn = terrain("#.##..# #.....# #..S..# #.....# #######")
    assert [each.is_wide_enough for each in border_openings(drawn, width)] == wide


def test_walls_that_surround_no_spawn_point_are_no_border():
    drawn = terrain("..... .S.#. .....")
    assert [each.cell for each in unenclosed_spawn_points(drawn)] == [(0, 1, 1)]


def test_a_spawn_point_is_judged_on_its_own_level():
    on_roof, under_roof, under_railing = [15, 5, 0], [15, 5, 0, 0], [25, 5, 0, 0]
    in_railing, outside = [25, 5, 0], [-1, 5, 0]
    drawn = terrain("S#.", ".=#", [on_roof, under_roof, under_railing, in_railing, outside])
    blocked = [(each.position, each.cell) for each in blocked_spawn_points(drawn)]
    assert blocked == [(2, (0, 0, 1)), (4, (1, 0, 2)), (5, None)]


def test_the_practice_maps_have_no_fault():
    for data in load_maps(spectators=True).values():
        drawn = Terrain(read_map(msgspec.json.encode(data)))
        assert not blocked_spawn_points(drawn) + unenclosed_spawn_points(drawn)
        assert border_openings(drawn) == []
