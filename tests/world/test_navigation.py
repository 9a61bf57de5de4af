"""Finding ways across maps."""

import itertools
import math
import random

import pytest

from tests.world.sample_maps import ROOMS, boxes, terrain
from vimp_tui.protocol.maps import MapData
from vimp_tui.world.navigation import Goal, find_way, length_of
from vimp_tui.world.navigation_grid import MAX_NODES, grid_for
from vimp_tui.world.ray_casting import body_reach, wall_reach
from vimp_tui.world.terrain import Terrain


def tank(x, y, **more):
    return boxes({"x": x, "y": y, **more})[0]


def legs(start, way):
    return itertools.pairwise([start, *(each[:2] for each in way)])


def test_a_way_in_the_open_is_one_straight_line():
    assert find_way(terrain(ROOMS), tank(30, 30), Goal(70, 90), []) == [(70, 90, 0)]


def test_a_way_takes_a_door_one_cell_wide_unless_the_hull_is_wider():
    way = find_way(terrain(ROOMS), tank(30, 30), Goal(150, 30), [])
    assert all(wall_reach(terrain(ROOMS), *leg) == 1 for leg in legs((30, 30), way))
    assert length_of((30, 30), way) < 170
    assert find_way(terrain(ROOMS), tank(50, 50, length=24, width=22), Goal(130, 50), []) is None


@pytest.mark.parametrize("goal", [Goal(90, 30), Goal(-50, 30), Goal(1e9, 30), Goal(50, -1e9)])
def test_there_is_no_way_into_a_wall_or_off_the_map(goal):
    assert find_way(terrain(ROOMS), tank(30, 30), goal, []) is None


def test_a_goal_in_a_wall_will_do_if_getting_near_is_enough():
    assert find_way(terrain(ROOMS), tank(30, 30), Goal(90, 30, within=25), [])


def test_a_body_is_driven_round_and_pushed_only_if_it_must_be():
    field = terrain("\n".join(["." * 10] * 10))
    fence = boxes({"x": 100, "y": 100, "length": 100, "angle": math.pi / 2})
    way = find_way(field, tank(40, 100), Goal(160, 100), [fence])
    assert len(way) > 1
    assert all(body_reach(fence, *leg) == 1 for leg in legs((40, 100), way))
    door = boxes({"x": 90, "y": 70, "length": 18, "width": 18})
    assert find_way(terrain(ROOMS), tank(30, 70), Goal(150, 70), [door]) == [(150, 70, 0)]


GORGE = """
...........#...........
...........#...........
....>>>....#....<<<....
....>>>....#....<<<....
...........#...........
...........#...........
"""
BRIDGE = "\n".join(["." * 23] * 2 + ["." * 7 + "=" * 9 + "." * 7] * 2 + ["." * 23] * 2)


def test_a_way_climbs_a_ramp_from_its_foot_and_leaves_by_another():
    way = find_way(terrain(GORGE, BRIDGE), tank(180, 20), Goal(280, 100, 0), [])
    changes = [(a, b) for a, b in itertools.pairwise(way) if a.level != b.level]
    (foot, top), (far_top, far_foot) = changes
    assert foot.x < 80 and top.x > 140 and far_top.x < 320 and far_foot.x > 380
    assert {round(each.y / 20) for each in (foot, top, far_top, far_foot)} == {3}


def test_a_goals_level_tells_a_deck_from_the_ground_below():
    land = terrain(GORGE, BRIDGE)
    assert [each.level for each in find_way(land, tank(180, 20), Goal(180, 60), [])] == [0]
    assert find_way(land, tank(180, 20), Goal(180, 60, 1), [])[-1].level == 1
    assert find_way(land, tank(180, 20), Goal(180, 10, 1), []) is None


def test_from_a_ramp_a_way_goes_on_to_one_of_its_ends():
    land = terrain(GORGE, BRIDGE)
    assert find_way(land, tank(110, 60), Goal(440, 20), [])[0][2] == 1
    assert find_way(land, tank(110, 60), Goal(20, 20), [])[0].x < 80


def test_a_ramp_that_runs_south():
    ground = "..... ..... .vvv. .vvv. ##### ##### #####"
    deck = "..... ..... ..... ..... ===== ===== ====="
    way = find_way(terrain(ground, deck), tank(50, 12), Goal(20, 120), [])
    assert [each.level for each in way] == [0, 1, 1]


def test_a_disc_has_no_walls_but_its_rim():
    arena = Terrain(MapData([[1] * 20] * 20, 128, physics_static=[1]), disc=True)
    assert len(find_way(arena, tank(400, 1280), Goal(2500, 1280), [])) == 1
    assert find_way(arena, tank(400, 1280), Goal(50, 50), []) is None


@pytest.mark.parametrize("seed", range(20))
def test_on_a_random_map_a_way_is_found_if_and_only_if_there_is_one(seed):
    rng = random.Random(seed)
    cells = [(x, y) for x in range(16) for y in range(16)]
    free = {cell for cell in cells if rng.random() > 0.33}
    land = terrain(" ".join("".join("#."[(x, y) in free] for x in range(16)) for y in range(16)))
    first, last = rng.sample(sorted(free), 2)
    reached, edge = set(), {first}
    while edge:
        reached |= edge
        steps = ((1, 0), (-1, 0), (0, 1), (0, -1))
        edge = {(x + dx, y + dy) for x, y in edge for dx, dy in steps} & free - reached
    start, end = ((x * 20 + 10, y * 20 + 10) for x, y in (first, last))
    way = find_way(land, tank(*start), Goal(*end), [])
    assert (way is not None) == (last in reached)
    assert all(wall_reach(land, *leg) == 1 for leg in legs(start, way or []))


def test_all_who_play_one_map_share_its_grid():
    one, other = terrain(ROOMS), terrain(ROOMS)
    assert grid_for(one, 5) is grid_for(other, 5) is not grid_for(terrain(GORGE), 5)


def test_the_largest_map_is_searched_on_a_coarser_grid():
    land = Terrain(MapData([[0] * 1024] * 1024, 4))
    assert grid_for(land, 5).free(5, []).size <= MAX_NODES
    assert find_way(land, tank(100, 100), Goal(4000, 4000), []) == [(4000, 4000, 0)]
