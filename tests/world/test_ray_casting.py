"""How far a ray gets."""

import math

import pytest

from tests.world.sample_maps import ROOMS, boxes, terrain
from vimp_tui.protocol.maps import MapData
from vimp_tui.world.ray_casting import body_reach, wall_reach
from vimp_tui.world.terrain import Terrain


@pytest.mark.parametrize(
    ("start", "end", "share"),
    [
        ((30, 30), (130, 30), 0.5),
        ((130, 30), (30, 30), 0.3),
        ((30, 70), (150, 70), 1),
        ((30, 30), (30, 30), 1),
        ((90, 30), (30, 30), 0),
        ((30, 30), (30, -1e9), 1e-8),
        ((70, 49.9), (90, 69.9), 0.5),  # it cuts only the tip of a corner
        ((70, 50.1), (90, 70.1), 1),
    ],
)
def test_a_ray_ends_exactly_at_the_first_wall(start, end, share):
    assert wall_reach(terrain(ROOMS), start, end) == pytest.approx(share)


def test_a_ray_ends_at_a_discs_rim():
    arena = Terrain(MapData([[0] * 10] * 10, 20), disc=True)
    assert wall_reach(arena, (100, 160), (260, 160)) == pytest.approx(0.5)
    assert wall_reach(arena, (100, 160), (20, 100)) == 1


@pytest.mark.parametrize(
    ("box", "share"),
    [
        ({}, 0.46),
        ({"angle": math.pi / 2}, 0.47),
        ({"y": 4}, 1),
        ({"x": 99}, 1),  # the thing looked at
        ({"x": -20}, 1),
        ({"alive": 0}, 1),
        ({"level": 1}, 1),
    ],
)
def test_a_ray_ends_at_a_body_in_its_way(box, share):
    assert body_reach(boxes({"x": 50, "y": 0} | box), (0, 0), (100, 0)) == pytest.approx(share)
