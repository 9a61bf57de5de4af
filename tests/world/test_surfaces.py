"""Surfaces and props: how they are read from a map, and how a way weighs them."""

import itertools
import json
import math
import random

import msgspec
import pytest

from tests.world.sample_maps import boxes
from vimp_tui.practice.game.served_files import PracticePackage
from vimp_tui.practice.options import Options
from vimp_tui.protocol.config import read_config
from vimp_tui.protocol.maps import read_map
from vimp_tui.world.infer import complete
from vimp_tui.world.infer.to_toml import inferred_toml
from vimp_tui.world.navigation import Goal, find_way, length_of
from vimp_tui.world.profile import INFERRED, Profile, Surface, find_profile, read_profile
from vimp_tui.world.ray_casting import body_reach, wall_reach
from vimp_tui.world.terrain import Terrain

CELL = 20
MARKS = {
    ",": "mud",
    "%": "oil",
    "?": "lava",
    "e": {"type": "conveyor", "dir": "east"},
    "w": {"type": "conveyor", "dir": "west"},
    "s": {"type": "conveyor", "dir": "south"},
    "n": {"type": "conveyor", "dir": "north"},
}


def land(drawing, **fields):
    """A map in the form of today's tanks, read with its profile. A tile is a character's code."""
    surfaces = {"0": {str(ord(mark)): surface for mark, surface in MARKS.items()}}
    data = {
        "map": [[*map(ord, line)] for line in drawing.split()],
        "step": CELL,
        "physicsStatic": [ord("#")],
        "game": {"surfaces": surfaces, "lighting": {"night": True}},
    }
    return Terrain(read_map(json.dumps(data | fields).encode()), profile=find_profile("tanks"))


def way_across(terrain, start, end, *obstacles):
    tank = boxes({"x": start[0], "y": start[1]})[0]
    way = find_way(terrain, tank, Goal(*end), [*obstacles], top_speed=130)
    return way and [start, *(corner[:2] for corner in way)]


def points_on(way):
    for (x, y), (end_x, end_y) in itertools.pairwise(way):
        steps = math.ceil(math.dist((x, y), (end_x, end_y)))
        for step in range(steps):
            yield x + (end_x - x) * step / steps, y + (end_y - y) * step / steps


def length_in(terrain, way, name):
    return sum(1 for at in points_on(way) if (on := terrain.surface_at(*at)) and on.name == name)


def test_a_map_says_where_a_surface_is_and_the_profile_what_it_does():
    terrain = land(".,e?")
    plain, mud, belt, unknown = (terrain.surface_at(x, 10) for x in (10, 30, 50, 70))
    assert plain is None
    assert (mud.name, mud.speed, mud.direction) == ("mud", 0.4, (0, 0))
    assert (belt.name, belt.push, belt.direction) == ("conveyor", 60, (1, 0))
    assert (unknown.name, unknown.speed, unknown.grip) == ("lava", 1, 1)
    off_the_map = (-1, 10, 0), (30, 20, 0), (math.nan, 10, 0), (30, 10, 1), (30, 10, -1)
    assert not any(terrain.surface_at(*at) for at in off_the_map)


@pytest.mark.parametrize(
    "game",
    [
        None,
        "mud",
        {"surfaces": [1]},
        {"surfaces": {"ground": {"44": "mud"}}},
        {"surfaces": {"-1": {"44": "mud"}, "3": {"44": "mud"}}},
        {"surfaces": {"0": {"44": {"type": "mud", "dir": "up"}, "46": 7, str(10**18): "mud"}}},
    ],
)
def test_another_games_use_of_the_field_is_plain_ground(game):
    body = {"position": [0, 0], "width": 1, "height": 1, "game": game}
    terrain = land(".,", game=game, physicsDynamic=[body])
    assert (terrain.surface_indexes == -1).all() and not terrain.props


def test_a_prop_explodes_if_the_profile_says_so():
    body = {"position": [0, 0], "width": 24, "height": 24}
    bodies = [body, body | {"game": {"prop": "fence"}}, body | {"game": {"prop": "barrel"}}]
    terrain = land("..", physicsDynamic=bodies)
    assert (terrain.props, terrain.blast_radii) == ({"d1": "fence", "d2": "barrel"}, {"d2": 70})


def test_what_a_profile_leaves_out_is_inferred_from_the_games_settings(tmp_path):
    config = read_config(json.dumps(PracticePackage(Options()).config).encode())
    shipped, inferred = find_profile("practice"), complete(INFERRED, config)
    assert (inferred.surfaces, inferred.props) == (shipped.surfaces, shipped.props)
    assert inferred.entities["m1"].radius != shipped.props["barrel"].blast_radius
    own = complete(Profile(1, surfaces={"mud": Surface(0.9)}), config)
    assert own.surfaces == shipped.surfaces | {"mud": Surface(0.9)}
    (tmp_path / "p.toml").write_text(inferred_toml("Practice", config, None))
    assert read_profile(tmp_path / "p.toml") == msgspec.structs.replace(inferred, arena="grid")


@pytest.mark.parametrize(("mark", "name"), [(",", "mud"), ("%", "oil")])
def test_a_way_goes_round_a_puddle_and_through_a_strip_that_is_too_long_for_that(mark, name):
    rows = ["." * 12] * 12
    puddle = land(" ".join([*rows[:5], *[f"...{mark * 6}..."] * 3, *rows[:4]]))
    way = way_across(puddle, (20, 130), (220, 130))
    assert length_in(puddle, way, name) < 8 and length_of(way[0], way[1:]) < 245
    strip = land(" ".join([rows[0], *[f".....{mark}......"] * 11]))
    way = way_across(strip, (20, 210), (220, 210))
    assert length_of(way[0], way[1:]) < 210


@pytest.mark.parametrize("upright", [False, True])
def test_of_two_belts_a_way_takes_the_one_that_runs_its_way(upright):
    rows = ["..eeeeeeee..", "..########..", "..wwwwwwww.."]
    if upright:
        rows = [
            "".join(each).replace("e", "s").replace("w", "n") for each in zip(*rows, strict=True)
        ]
    terrain, order = land(" ".join(rows)), -1 if upright else 1
    ends = (20, 30)[::order], (220, 30)[::order]
    for (start, end), lane in ((ends, 0), (ends[::-1], 2)):
        points = [point[::order] for point in points_on(way_across(terrain, start, end))]
        assert {y // CELL for x, y in points if 60 < x < 180} == {lane}


def test_a_way_keeps_its_distance_from_a_barrel_but_not_from_a_crate():
    field = land(" ".join(["." * 20] * 14))

    def nearest(**more):
        way = way_across(field, (20, 130), (380, 130), boxes({"x": 200, "y": 150, **more}))
        return min(math.dist(point, (200, 150)) for point in points_on(way))

    assert nearest() == pytest.approx(20) and nearest(blast_radius=70) > 60


def test_a_way_pushes_a_crate_sooner_than_a_barrel():
    doors = land("....#.... ......... ....#.... ....#.... ....#.... ....#.... ......... ....#....")
    door = {"x": 90, "length": 18, "width": 18}
    bodies = boxes(door | {"y": 30, "blast_radius": 5}, door | {"y": 130})
    way = way_across(doors, (30, 30), (150, 30), bodies)
    assert all(body_reach(bodies[:1], *leg) == 1 for leg in itertools.pairwise(way))


@pytest.mark.parametrize("seed", range(10))
def test_surfaces_change_no_answer_to_whether_there_is_a_way(seed):
    rng = random.Random(seed)
    rows = ["".join(rng.choices("#.,%ewsn", [4, 2, 2, 1, 1, 1, 1, 1], k=12)) for _ in range(12)]
    terrain = land(" ".join(rows))
    cells = [(x, y) for y, row in enumerate(rows) for x, mark in enumerate(row) if mark != "#"]
    start, end = ((x * CELL + 10, y * CELL + 10) for x, y in rng.sample(cells, 2))
    way = way_across(terrain, start, end)
    assert bool(way) == bool(way_across(land(" ".join(rows), game=None), start, end))
    assert all(wall_reach(terrain, *leg) == 1 for leg in itertools.pairwise(way or []))
