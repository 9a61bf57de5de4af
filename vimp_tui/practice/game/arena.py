"""Simulates one round's world: its tanks, shots, pickups, crates and barrels."""

import math
import random
from collections.abc import Callable, Iterator
from typing import Any

from vimp_tui.practice.game import motion
from vimp_tui.practice.game.bodies import BARREL, FULL_AMMO, FULL_HEALTH, WEAPON, Crate, Row, Tank
from vimp_tui.practice.game.motion import PLAIN, RADIUS, STEP, CollisionGrid

# Wider than the hull, since keys aim coarsely in a terminal.
HIT_RADIUS = 9
EXPLOSION_RADIUS = 20
PICKUP_COUNT = 8
PICKUP_VALUE = 20
PICKUP_REACH = 11

# Per snapshot key: rows by id (None removes one), or a list of rows.
Blocks = dict[str, dict[int, Row | None] | list[Row]]


class Arena:
    """The arena is the world of one round: its tanks, shots, pickups and crates."""

    def __init__(
        self,
        map_data: dict[str, Any],
        rng: random.Random,
        friendly_fire: bool,
        on_hit: Callable[[Tank, Tank], None],
        pickup_ids: Iterator[int],
    ) -> None:
        self._pickup_ids = pickup_ids
        self.terrain = CollisionGrid(map_data)
        self.rng = rng
        self.friendly_fire = friendly_fire
        self.on_hit = on_hit
        self.tanks: dict[int, Tank] = {}
        self.crates = [_crate(body, map_data["scale"]) for body in map_data["physicsDynamic"]]
        self.pickups: dict[int, Row] = {}
        self.removed: set[int] = set()
        self._shots: list[Row] = []
        self._explosions: list[Row] = []
        self._pickup_changes: dict[int, Row | None] = {}
        self._open_ground = self.terrain.open_ground()
        for _ in range(PICKUP_COUNT):
            self._drop_pickup()

    def remove(self, tank_id: int, explode: bool = False) -> None:
        if tank := self.tanks.pop(tank_id, None):
            self.removed.add(tank_id)
            if explode:
                self._explosions.append([*tank.position, EXPLOSION_RADIUS, tank.level])

    def enemies(self, tank: Tank) -> Iterator[Tank]:
        for other in self.tanks.values():
            if other is not tank and (self.friendly_fire or other.team != tank.team):
                yield other

    def step(self) -> None:
        for tank in list(self.tanks.values()):
            tank.age += 1
            driven = tank.state[3] or tank.controls.held or tank.controls.aim
            skids = tank.state[6] or tank.state[7]
            if driven or skids or self.terrain.ground(tank.level, *tank.position) is not PLAIN:
                tank.state = motion.step(tank.state, tank.controls, tank.model, self.terrain)
            if tank.firing:
                tank.firing = False
                if tank.health and tank.ammo and tank.age >= tank.loaded_at:
                    self._fire(tank)

    def settle(self, seconds: float) -> None:
        """Moves what no guest predicts, for which once a frame is enough."""
        grounded = [(tank, tank.position) for tank in self.tanks.values() if tank.level == 0]
        for crate in self._whole_crates():
            for tank, position in grounded:
                if math.dist(position, crate.position) < RADIUS + crate.radius:
                    crate.push(position, abs(tank.state[3]) + 30)
                    if crate.explosive and abs(tank.state[3]) > BARREL["ramThreshold"]:
                        self._explode(crate, tank)
            crate.slide(self.terrain, seconds)
        for pickup_id, (x, y, _) in list(self.pickups.items()):
            for tank, position in grounded:
                if tank.health and math.dist(position, (x, y)) < PICKUP_REACH:
                    self._eat(tank, pickup_id)
                    break

    def repeat_pickups(self) -> None:
        """Pickups travel only when they change, and a newcomer has missed that."""
        self._pickup_changes.update(self.pickups)

    def take_blocks(self) -> tuple[Blocks, bool]:
        """The next frame's rows, and whether any of them is sent only this once."""
        tanks: dict[int, Row | None] = dict.fromkeys(self.removed)
        tanks.update((tank.id, tank.row()) for tank in self.tanks.values())
        blocks: Blocks = {
            "m1": tanks,
            "w1": self._shots,
            "w1e": self._explosions,
            "p1": self._pickup_changes,
            "c1": {index: crate.row() for index, crate in enumerate(self.crates)},
        }
        events = any((self.removed, self._shots, self._explosions, self._pickup_changes))
        self.removed, self._shots, self._explosions, self._pickup_changes = set(), [], [], {}
        return {key: rows for key, rows in blocks.items() if rows}, events

    def first_shot(self) -> dict[str, dict[str, Row]]:
        blocks = {
            "m1": {str(tank.id): tank.row() for tank in self.tanks.values()},
            "c1": {f"d{index}": crate.row() for index, crate in enumerate(self.crates)},
        }
        return {key: rows for key, rows in blocks.items() if rows}

    def _fire(self, tank: Tank) -> None:
        tank.ammo -= 1
        tank.loaded_at = tank.age + round(WEAPON["fireRate"] / STEP)
        (x, y), dx, dy = tank.position, math.cos(tank.angle), math.sin(tank.angle)
        length = self.terrain.reach(tank.level, x, y, tank.angle, WEAPON["range"])
        targets: list[Tank | Crate] = [t for t in self.enemies(tank) if t.level == tank.level]
        victim = None
        for target in targets + (self._whole_crates() if tank.level == 0 else []):
            to_x, to_y = target.position[0] - x, target.position[1] - y
            ahead, aside = to_x * dx + to_y * dy, to_y * dx - to_x * dy
            if 0 <= ahead < length and abs(aside) < HIT_RADIUS:
                length, victim = ahead, target
        end = x + dx * length, y + dy * length
        self._shots.append([x, y, *end, int(victim is not None), tank.id, tank.level])
        if isinstance(victim, Crate):
            victim.push(tank.position, 120)
            if victim.explosive:
                self._explode(victim, tank)
        elif victim:
            victim.health = max(0, victim.health - tank.damage)
            self.on_hit(tank, victim)

    def _whole_crates(self) -> list[Crate]:
        return [crate for crate in self.crates if not crate.destroyed]

    def _explode(self, barrel: Crate, cause: Tank) -> None:
        """Hurts every tank in reach, the more the nearer, and sets off the barrels in reach."""
        if barrel.destroyed:
            return
        barrel.destroyed, barrel.velocity = True, (0, 0)
        reach, damage = BARREL["blast"]["radius"], BARREL["blast"]["damage"]
        self._explosions.append([*barrel.position, reach, 0])
        for tank in list(self.tanks.values()):
            share = 1 - math.dist(tank.position, barrel.position) / reach
            if share > 0 and tank.level == 0:
                tank.health = max(0, tank.health - math.ceil(damage * share))
                self.on_hit(cause if tank in self.enemies(cause) else tank, tank)
        for other in self.crates:
            if other.explosive and math.dist(other.position, barrel.position) < reach:
                self._explode(other, cause)

    def _eat(self, tank: Tank, pickup_id: int) -> None:
        del self.pickups[pickup_id]
        self._pickup_changes[pickup_id] = None
        tank.pickups += 1
        tank.health = min(FULL_HEALTH, tank.health + PICKUP_VALUE)
        tank.ammo = min(FULL_AMMO, tank.ammo + PICKUP_VALUE)
        self._drop_pickup()

    def _drop_pickup(self) -> None:
        pickup_id = next(self._pickup_ids)
        row = [*self.rng.choice(self._open_ground), PICKUP_VALUE]
        self.pickups[pickup_id] = self._pickup_changes[pickup_id] = row


def _crate(body: dict[str, Any], scale: float) -> Crate:
    radius = body["width"] * scale / 2
    x, y = body["position"]
    return Crate((x * scale + radius, y * scale + radius), radius, explosive="game" in body)
