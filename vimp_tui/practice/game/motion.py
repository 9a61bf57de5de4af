"""Moves a tank by one step of the simulation.

`core/src/motion.rs` does the same for the guest's prediction, so change both together. Both compute
in f64 and keep the state in f32, so that they agree bit for bit.
"""

import math
from array import array
from dataclasses import dataclass, field
from typing import Any

from vimp_tui.practice.game.served_files import SETTINGS

STEP: float = SETTINGS["prediction"]["timeStep"] / 1000
RADIUS: float = SETTINGS["prediction"]["coreParams"]["hullRadius"]

WALL, FLOOR, RAMP = 1, 2, 4


class CollisionGrid:
    """A collision grid says of each cell of each level whether it is wall, floor or ramp."""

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
    """A state is x, y, angle, speed, level, z and two spare slots: a player block's layout."""
    x, y, angle, speed = state[:4]
    level, held = int(state[4]), controls.held

    most = model["turnSpeed"] * STEP
    if aim := controls.aim:
        turn = _clamp(wrap(math.atan2(aim[1] - y, aim[0] - x) - angle), most)
    else:
        turn = (("right" in held) - ("left" in held)) * most
    angle = wrap(angle + turn)

    drive = ("forward" in held) - ("back" in held)
    wanted = drive * model["forwardSpeed" if drive > 0 else "backSpeed"]
    speed += _clamp(wanted - speed, model["acceleration"] * STEP)

    # Each axis moves by itself, so a tank slides along a wall. Walls are tested at the
    # position that will be stored, or rounding could leave a tank inside one.
    on_ramp = terrain.at(level, x, y) & RAMP != 0
    next_x = f32(x + math.cos(angle) * speed * STEP)
    if next_x != x and not terrain.blocks(level, on_ramp, next_x, y, RADIUS):
        x = next_x
    next_y = f32(y + math.sin(angle) * speed * STEP)
    if next_y != y and not terrain.blocks(level, on_ramp, x, next_y, RADIUS):
        y = next_y

    if on_ramp and terrain.at(level + 1, x, y) & FLOOR:
        level += 1
    elif level > 0 and not terrain.at(level, x, y) & FLOOR:
        level -= 1
    z = level + (0.5 if terrain.at(level, x, y) & RAMP else 0)
    return array("f", (x, y, angle, speed, level, z, 0, 0))
