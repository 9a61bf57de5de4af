"""Moves a tank by one step of the simulation.

`core/src/motion.rs` does the same for the guest's prediction, so change both together. Both compute
in f64 and keep the state in f32, so that they agree bit for bit.
"""

import math
from array import array
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from vimp_tui.practice.game.served_files import SETTINGS
from vimp_tui.protocol.maps import RAMP_DIRECTIONS

STEP: float = SETTINGS["prediction"]["timeStep"] / 1000
RADIUS: float = SETTINGS["prediction"]["coreParams"]["hullRadius"]

WALL, FLOOR, RAMP = 1, 2, 4


class Ground(NamedTuple):
    """What a cell's surface does to a tank. `belt` and `boost` are velocities."""

    speed: float = 1
    grip: float = 1
    belt: tuple[float, float] = (0, 0)
    boost: tuple[float, float] = (0, 0)


PLAIN = Ground()


def _ground(surface: dict[str, str]) -> Ground:
    kind = SETTINGS["prediction"]["coreParams"]["surfaces"]["types"][surface["type"]]
    dx, dy = RAMP_DIRECTIONS.get(surface.get("dir", ""), (0, 0))
    belt, boost = ((dx * kind.get(name, 0), dy * kind.get(name, 0)) for name in ("belt", "boostDv"))
    return Ground(kind.get("maxSpeed", 1), kind.get("grip", 1), belt, boost)


class CollisionGrid:
    """A collision grid says of each cell of each level whether it is wall, floor or ramp.

    It also knows the surfaces, which lie only on level 0.
    """

    def __init__(self, data: dict[str, Any]) -> None:
        self.cell: float = data["step"] * data["scale"]
        ground = {"map": data["map"], "floor": [], "walls": data["physicsStatic"]}
        levels = [ground, *data.get("levels", {}).values()]
        ramps = {(ramp["from"], ramp["tile"]) for ramp in data.get("ramps", [])}
        self.flags: dict[tuple[int, int, int], int] = {
            (index, column, row): (WALL if tile in level["walls"] else 0)
            | (FLOOR if index == 0 or tile in level["floor"] else 0)
            | (RAMP if (index, tile) in ramps else 0)
            for index, level in enumerate(levels)
            for row, tiles in enumerate(level["map"])
            for column, tile in enumerate(tiles)
        }
        surfaces = data["game"]["surfaces"]["0"] if "game" in data else {}
        self._grounds = {
            (0, column, row): _ground(surfaces[str(tile)])
            for row, tiles in enumerate(data["map"])
            for column, tile in enumerate(tiles)
            if str(tile) in surfaces
        }

    def ground(self, level: int, x: float, y: float) -> Ground:
        return self._grounds.get((level, int(x / self.cell), int(y / self.cell)), PLAIN)

    def at(self, level: int, x: float, y: float) -> int:
        return self.flags.get((level, int(x / self.cell), int(y / self.cell)), WALL)

    def blocks(self, level: int, on_ramp: bool, x: float, y: float, radius: float) -> bool:
        """From a ramp, the deck that it leads to hides whatever stands below that deck."""
        for corner_x in (x - radius, x + radius):
            for corner_y in (y - radius, y + radius):
                deck = on_ramp and self.at(level + 1, corner_x, corner_y) & FLOOR != 0
                if self.at(level + deck, corner_x, corner_y) & WALL:
                    return True
        return False

    def reach(self, level: int, x: float, y: float, angle: float, most: float) -> float:
        """How far a ray gets before a wall."""
        dx, dy = math.cos(angle), math.sin(angle)
        for distance in range(0, int(most), 2):
            if self.at(level, x + dx * distance, y + dy * distance) & WALL:
                return distance
        return most

    def open_ground(self) -> list[tuple[float, float]]:
        return [
            ((column + 0.5) * self.cell, (row + 0.5) * self.cell)
            for (level, column, row), flags in self.flags.items()
            if level == 0 and flags == FLOOR
        ]


@dataclass
class TankControls:
    """These are the keys that a tank's driver holds, and the point that it turns toward."""

    held: set[str] = field(default_factory=set)
    aim: tuple[float, float] | None = None


def f32(value: float) -> float:
    return array("f", [value])[0]


def wrap(angle: float) -> float:
    if angle > math.pi:
        return angle - math.tau
    return angle + math.tau if angle < -math.pi else angle


def _clamp(value: float, most: float) -> float:
    return max(-most, min(most, value))


def step(
    state: "array[float]", controls: TankControls, model: dict[str, float], terrain: CollisionGrid
) -> "array[float]":
    """A state is x, y, angle, speed, level, z, and the skid in x and y: a player block's layout.

    The skid is the part of a tank's velocity that its tracks do not control.
    """
    x, y, angle, speed, _, _, skid_x, skid_y = state
    level, held = int(state[4]), controls.held
    ground = terrain.ground(level, x, y)

    most = model["turnSpeed"] * STEP
    if aim := controls.aim:
        turn = _clamp(wrap(math.atan2(aim[1] - y, aim[0] - x) - angle), most)
    else:
        turn = (("right" in held) - ("left" in held)) * most
    before, angle = angle, wrap(angle + turn)
    if ground.grip < 1:  # the hull turns, and the tank keeps going the old way
        skid_x += (math.cos(before) - math.cos(angle)) * speed * (1 - ground.grip)
        skid_y += (math.sin(before) - math.sin(angle)) * speed * (1 - ground.grip)

    drive = ("forward" in held) - ("back" in held)
    wanted = drive * model["forwardSpeed" if drive > 0 else "backSpeed"] * ground.speed
    traction = model["acceleration"] * STEP * ground.grip
    speed += _clamp(wanted - speed, traction)
    skid_x = ground.boost[0] or skid_x - _clamp(skid_x, traction)
    skid_y = ground.boost[1] or skid_y - _clamp(skid_y, traction)

    # Each axis moves by itself, so a tank slides along a wall. Walls are tested at the
    # position that will be stored, or rounding could leave a tank inside one.
    on_ramp = terrain.at(level, x, y) & RAMP != 0
    next_x = f32(x + (math.cos(angle) * speed + skid_x + ground.belt[0]) * STEP)
    if next_x != x and not terrain.blocks(level, on_ramp, next_x, y, RADIUS):
        x = next_x
    next_y = f32(y + (math.sin(angle) * speed + skid_y + ground.belt[1]) * STEP)
    if next_y != y and not terrain.blocks(level, on_ramp, x, next_y, RADIUS):
        y = next_y

    if on_ramp and terrain.at(level + 1, x, y) & FLOOR:
        level += 1
    elif level > 0 and not terrain.at(level, x, y) & FLOOR:
        level -= 1
    z = level + (0.5 if terrain.at(level, x, y) & RAMP else 0)
    return array("f", (x, y, angle, speed, level, z, skid_x, skid_y))
