"""The bodies that move in the arena: tanks, crates and barrels."""

import math
from array import array
from dataclasses import dataclass, field

from vimp_tui.practice.game.motion import CollisionGrid, TankControls, f32, wrap
from vimp_tui.practice.game.served_files import SETTINGS

WEAPON = SETTINGS["prediction"]["weapons"]["w1"]
BARREL = SETTINGS["prediction"]["coreParams"]["props"]["barrel"]
FULL_HEALTH = 100
FULL_AMMO = 200

DESTROYED = 2  # the state of a body that has exploded

Row = list[float]


@dataclass(eq=False)
class Tank:
    """A tank is one player's body in the arena, with its controls, health and ammunition."""

    id: int
    team: int
    model: dict[str, float]
    damage: int = WEAPON["damage"]
    state: "array[float]" = field(default_factory=lambda: array("f", [0] * 8))
    controls: TankControls = field(default_factory=TankControls)
    health: int = FULL_HEALTH
    ammo: int = FULL_AMMO
    pickups: int = 0
    input_seq: int = 0
    firing: bool = False
    age: int = 0  # in steps, as is `loaded_at`
    loaded_at: int = 0

    @property
    def position(self) -> tuple[float, float]:
        return self.state[0], self.state[1]

    @property
    def angle(self) -> float:
        return self.state[2]

    @property
    def level(self) -> int:
        return int(self.state[4])

    def place(self, x: float, y: float, angle: float, level: int = 0) -> None:
        self.state = array("f", (x, y, wrap(angle), 0, level, level, 0, 0))

    def press(self, name: str) -> None:
        if name == "fire":
            self.firing = True
        elif name in SETTINGS["prediction"]["playerKeys"]:
            self.controls.held.add(name)
        if name in ("left", "right"):
            self.controls.aim = None

    def aim(self, x: float, y: float, flags: int) -> None:
        point = f32(x), f32(y)
        self.controls.aim = point if flags & 1 and math.isfinite(sum(point)) else None

    def row(self) -> Row:
        x, y, angle, speed, _, z, skid_x, skid_y = self.state
        vx, vy = math.cos(angle) * speed + skid_x, math.sin(angle) * speed + skid_y
        return [x, y, angle, vx, vy, z, self.level, self.team, self.health]


@dataclass(eq=False)
class Crate:
    """A crate is a box that slides when pushed or shot. It stops shots, but never a tank.

    An `explosive` one is a barrel.
    """

    position: tuple[float, float]  # of its centre
    radius: float
    explosive: bool = False
    destroyed: bool = False
    velocity: tuple[float, float] = (0, 0)

    def push(self, source: tuple[float, float], speed: float) -> None:
        angle = math.atan2(self.position[1] - source[1], self.position[0] - source[0])
        self.velocity = math.cos(angle) * speed, math.sin(angle) * speed

    def slide(self, terrain: CollisionGrid, seconds: float) -> None:
        (x, y), (vx, vy) = self.position, self.velocity
        if any(belt := terrain.ground(0, x, y).belt) and math.hypot(vx, vy) < math.hypot(*belt):
            vx, vy = belt
        target = x + vx * seconds, y + vy * seconds
        if math.hypot(vx, vy) < 2 or terrain.blocks(0, False, *target, self.radius):
            self.velocity = 0, 0
        else:
            friction = math.exp(-4 * seconds)
            self.position, self.velocity = target, (vx * friction, vy * friction)

    def row(self) -> Row:
        """Map bodies are placed by their corner."""
        x, y = self.position
        state = DESTROYED if self.destroyed else 0
        return [x - self.radius, y - self.radius, 0, 0, 0, state, *self.velocity, 0]
