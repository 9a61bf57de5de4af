"""The shipped profiles, on the real games' own schemas, maps and frames."""

import math

import numpy as np
import pytest

from tests.shared_helpers import needs_shared, real_capture, real_payload
from vimp_tui.protocol.config import read_config
from vimp_tui.protocol.frames import read_body, read_header
from vimp_tui.protocol.maps import read_map
from vimp_tui.world.frame_row_store import RowStore
from vimp_tui.world.infer import complete
from vimp_tui.world.own_actor import own_actor
from vimp_tui.world.profile import find_profile
from vimp_tui.world.state import World
from vimp_tui.world.terrain import Terrain

pytestmark = needs_shared


def world_of(name, game, *bodies):
    config = read_config(real_payload(name, 0))
    profile, store = complete(find_profile(game), config), RowStore(config.snapshot)
    for body in bodies:
        store.apply(body, 0)
    terrain = Terrain(read_map(real_payload(name, 3)), profile.arena == "disc")
    return World(40, config.snapshot, profile, terrain, (0, 0), store.rows, store.effects)


def test_tanks_have_their_size_gun_team_and_life():
    tanks = {"10": [5, 6, 1, 0.5, 0, 0, 0, 3, 2, 1], "9": [50, 6, 0, 0, 0, 0, 0, 0, 2, 2, 0]}
    world = world_of("dedicated-tanks", "tanks", {"m1": tanks, "w1": [[1, 2, 3, 4, 0, 0, True, 9]]})
    wreck, tank = world.actors
    assert (tank.id, tank.length, tank.width, tank.gun, tank.team) == ("10", 8, 6, 1.5, 1)
    assert (wreck.alive, tank.alive) == (0, 1)
    assert world.actors.seen_from(40, 0).nearest() == wreck
    assert world.actors.within(10).ids == ["10"]
    (shot,) = world.shots
    assert (shot.x, shot.y, shot.end_x, shot.end_y, shot.owner, shot.age) == (1, 2, 3, 4, 9, 40)


def test_a_map_body_turns_about_its_corner():
    world = world_of("dedicated-tanks", "tanks", {"c1": {"d0": [100, 200, math.pi / 2]}})
    length, width = world.terrain.body_sizes["d0"]
    (body,) = world.bodies
    assert (body.x, body.y) == pytest.approx((100 - width / 2, 200 + length / 2))


def test_walls_and_the_rim_block():
    tanks = world_of("lobby-tanks", "tanks").terrain
    x, y = tanks.spawns["team1"][0]
    assert (x, y, tanks.cell) == pytest.approx((78, 312, 19.2))
    assert tanks.blocked(np.array([x, 1, -5]), np.array([y, 1, y])).tolist() == [False, True, True]
    snakes = world_of("lobby-snakes", "snakes").terrain
    assert snakes.blocked(np.array([1280, 100]), np.array([10, 100])).tolist() == [False, True]


def test_snakes_and_crystals_and_the_own_head():
    schema = read_config(real_payload("lobby-snakes", 0)).snapshot
    records = [record for record in real_capture("lobby-snakes") if "b64" in record]
    frames = [read_header(record["data"]) for record in records[:120]]
    world = world_of("lobby-snakes", "snakes", *(read_body(frame, schema)[0] for frame in frames))
    state = frames[-1].player.state
    me = own_actor(world, frames[-1], predicted=False)
    assert (me.x, me.y, me.angle) == (state[0], state[1], math.atan2(state[3], state[2]))
    assert me.points.shape == (16, 2)
    assert me.points[0] == pytest.approx(state[:2], abs=0.1)
    assert len(world.pickups) > 3
    assert set(zip(world.pickups.radius, world.pickups.value, strict=True)) <= {
        (8, 1),
        (13, 3),
        (20, 8),
    }


def test_values_that_are_no_numbers_never_reach_a_column():
    world = world_of("dedicated-tanks", "tanks", {"m1": {"1": [None, 1e300, "x", [], 0, 0, 0, 3]}})
    assert np.isfinite(world.actors.data).all()
    assert world.actors[0].y == 0
