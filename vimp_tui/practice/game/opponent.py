"""The AI of the built-in opponents."""

import math

from vimp_tui.practice.game.arena import Arena
from vimp_tui.practice.game.bodies import Tank
from vimp_tui.practice.game.motion import STEP

MODEL = {"forwardSpeed": 40.0, "backSpeed": 20.0, "acceleration": 200.0, "turnSpeed": 1.2}
DAMAGE = 5
SIGHT = 110
KEEPS_AWAY = 70


class Opponent:
    """An opponent drives one tank. It is slow and a poor shot, so that a beginner can win."""

    def __init__(self, tank: Tank) -> None:
        self.tank = tank
        self._last_position = tank.position
        self._next_thought = 0.0
        self._next_shot = 0.0

    def think(self, arena: Arena) -> None:
        tank, rng = self.tank, arena.rng
        now = tank.age * STEP
        if now < self._next_thought:
            return
        stuck = (
            "forward" in tank.controls.held and math.dist(tank.position, self._last_position) < 6
        )
        self._last_position, self._next_thought = tank.position, now + 0.5
        enemy = min(arena.enemies(tank), key=self._distance, default=None)
        if stuck or enemy is None:
            self._head(rng.uniform(-math.pi, math.pi), drive=True)
            self._next_thought = now + rng.uniform(2, 4)
            return
        (x, y), distance = tank.position, self._distance(enemy)
        bearing = math.atan2(enemy.position[1] - y, enemy.position[0] - x)
        seen = distance < SIGHT and (
            arena.terrain.reach(tank.level, x, y, bearing, distance) == distance
        )
        self._head(bearing + rng.uniform(-0.25, 0.25), drive=not seen or distance > KEEPS_AWAY)
        if seen and now >= self._next_shot:
            tank.press("fire")
            self._next_shot = now + rng.uniform(1.5, 3)

    def _distance(self, other: Tank) -> float:
        return math.dist(self.tank.position, other.position)

    def _head(self, angle: float, drive: bool) -> None:
        x, y = self.tank.position
        self.tank.aim(x + math.cos(angle) * 1000, y + math.sin(angle) * 1000, 1)
        self.tank.controls.held = {"forward"} if drive else set()
