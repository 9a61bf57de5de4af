import itertools
import math
import random

import pytest

from vimp_tui.practice.game import opponent
from vimp_tui.practice.game.arena import Arena
from vimp_tui.practice.game.bodies import Tank
from vimp_tui.practice.game.maps import load_maps
from vimp_tui.practice.game.served_files import SETTINGS

MAPS = load_maps(spectators=True)
MODEL = SETTINGS["prediction"]["models"]["m1"]


def new_arena(name="yard", seed=1):
    def bury(shooter, victim):
        if not victim.health:
            arena.remove(victim.id)

    arena = Arena(MAPS[name], random.Random(seed), False, bury, itertools.count())
    return arena


def add_tank(arena, team, x, y, angle=0, **fields):
    tank = Tank(len(arena.tanks), team, **{"model": MODEL, **fields})
    tank.place(x, y, angle)
    arena.tanks[tank.id] = tank
    return tank


def run(arena, seconds, each_frame=lambda: None):
    for _ in range(round(seconds * 30)):
        each_frame()
        for _ in range(4):
            arena.step()
        arena.settle(1 / 30)


@pytest.mark.parametrize("name", MAPS)
def test_maps_are_closed_and_have_a_place_for_everyone(name):
    grid = MAPS[name]["map"]
    assert len({len(row) for row in grid}) == 1
    assert {*grid[0], *grid[-1], *(row[0] for row in grid), *(row[-1] for row in grid)} == {1}
    assert [len(points) for points in MAPS[name]["respawns"].values()] == [16, 16]


def test_the_bridge_leads_over_the_wall_and_the_ground_does_not():
    arena = new_arena("bridge")
    over, under = add_tank(arena, 1, 100, 152), add_tank(arena, 1, 100, 230)
    levels = []
    over.press("forward")
    under.press("forward")
    run(arena, 4.5, lambda: levels.append(over.state[5]))
    assert list(dict.fromkeys(levels)) == [0, 0.5, 1]
    assert over.position[0] > 500 and over.level == 0
    assert under.position[0] == pytest.approx(19 * 16 - 5, abs=1)


def test_a_shot_hits_the_nearest_enemy_and_stops_at_walls():
    arena = new_arena()
    shooter = add_tank(arena, 1, 72, 168)
    friend, near, far = (add_tank(arena, team, x, 170) for team, x in [(1, 90), (2, 120), (2, 140)])
    walled, hidden = add_tank(arena, 1, 100, 152), add_tank(arena, 2, 200, 152)
    shooter.press("fire")
    walled.press("fire")
    run(arena, 0.1)
    assert [tank.health for tank in (friend, near, far, hidden)] == [100, 65, 100, 100]
    blocks, has_events = arena.take_blocks()
    assert blocks["w1"] == [[72, 168, 120, 168, 1, 0, 0], [100, 152, 160, 152, 0, 4, 0]]
    assert has_events and not arena.take_blocks()[1]


def test_a_pushed_crate_slides_and_comes_to_rest():
    arena = new_arena()
    crate = arena.crates[0]
    x, y = crate.position
    add_tank(arena, 1, x - 60, y).press("fire")
    run(arena, 0.2)
    assert crate.velocity[0] > 0
    run(arena, 2)
    assert crate.velocity == (0, 0) and crate.position[0] > x + 20


def test_a_pickup_heals_and_is_replaced():
    arena = new_arena()
    pickup_id, (x, y, _) = next(iter(arena.pickups.items()))
    tank = add_tank(arena, 1, x, y, health=50)
    arena.settle(1 / 30)
    assert (tank.health, tank.pickups, len(arena.pickups)) == (70, 1, 8)
    assert arena.take_blocks()[0]["p1"][pickup_id] is None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("fights", [False, True])
def test_opponents_find_an_idler_but_lose_to_a_slow_shooter(seed, fights):
    arena = new_arena(seed=seed)
    player = add_tank(arena, 1, 72, 168)
    drone = {"model": opponent.MODEL, "damage": opponent.DAMAGE}
    brains = [
        opponent.Opponent(add_tank(arena, 2, 568, y, math.pi, **drone)) for y in (152, 168, 184)
    ]

    def play():
        for brain in brains:
            brain.think(arena)
        enemies = [tank.position for tank in arena.enemies(player)]
        if fights and enemies and player.age % 240 == 0:
            player.aim(*min(enemies, key=lambda at: math.dist(at, player.position)), 1)
        if fights and player.age % 240 == 120:
            player.press("fire")

    run(arena, 60, play)
    if fights:
        assert list(arena.tanks) == [player.id]
    else:
        assert player.health < 100


def test_mud_slows_a_tank_a_belt_carries_it_and_a_plate_boosts_it():
    def driven(x, y, *keys):
        arena = new_arena("works")
        tank = add_tank(arena, 1, x, y)
        for key in keys:
            tank.press(key)
        run(arena, 1)
        return tank.position[0] - x

    plain = driven(40, 360, "forward")
    assert driven(120, 56, "forward") == pytest.approx(0.45 * plain, rel=0.1)
    assert (driven(300, 104), driven(300, 264)) == pytest.approx((50, -50), abs=0.1)
    assert driven(130, 184, "forward") > plain + 40


def test_a_tank_that_turns_on_oil_skids_on():
    def drift(y):
        arena = new_arena("works")
        tank = add_tank(arena, 1, 310, y)
        tank.state[3] = 110
        tank.press("right")
        tank.press("forward")
        run(arena, 0.4)
        return tank.position[1] - y

    assert drift(184) < drift(136) / 2


def test_a_shot_barrel_sets_off_its_neighbours_and_hurts_friend_and_foe():
    arena = new_arena("works")
    barrels = [crate for crate in arena.crates if crate.explosive]
    x, y = barrels[0].position
    shooter, friend = add_tank(arena, 1, x - 90, y), add_tank(arena, 1, x, y - 30)
    enemy = add_tank(arena, 2, x + 14, y + 2)
    shooter.press("fire")
    run(arena, 0.1)
    assert [barrel.destroyed for barrel in barrels] == [True] * 3 + [False] * 3
    assert (shooter.health, friend.health, enemy.health) == (100, 73, 0)
    assert len(arena.take_blocks()[0]["w1e"]) == 3 and barrels[0].row()[5] == 2


@pytest.mark.parametrize(("run_up", "explodes"), [(14, False), (60, True)])
def test_a_barrel_explodes_when_it_is_rammed_fast(run_up, explodes):
    arena = new_arena("works")
    barrel = [crate for crate in arena.crates if crate.explosive][1]
    add_tank(arena, 1, barrel.position[0] - run_up, barrel.position[1]).press("forward")
    run(arena, run_up / 70)
    assert barrel.destroyed == explodes
