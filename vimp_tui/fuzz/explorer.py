"""The fuzzer's bot that goes where nobody has been: into gaps in the border, and along walls."""

import math
from collections.abc import Callable

import numpy as np

from vimp_tui.bot import Act, Bot, Frame
from vimp_tui.checks.map_faults import border_openings
from vimp_tui.world.ray_casting import Point
from vimp_tui.world.terrain import Terrain

CANDIDATES = 12
TRIP_S = 25
# It leans on a wall no longer than a player would who wonders whether it gives way.
LEAN_S = 1
THROUGH_GAP_S = 5


class Explorer(Bot):
    """A bot that drives to a place beside a wall, leans on the wall, and picks the next place."""

    rate = 5
    answers_votes = False

    def init(self) -> None:
        self.is_new: Callable[[Point], bool] = lambda point: True  # its owner knows better
        self._terrain: Terrain | None = None
        self._gaps: list[tuple[Point, Point]] = []  # each with a point beyond it
        self._goal: Point | None = None
        self._beyond: Point = (0, 0)
        self._gives_up_at = self._lean_s = 0.0
        self._is_leaning = False

    def tick(self, frame: Frame, act: Act) -> None:
        if not frame.me or not frame.map:
            return
        if frame.map is not self._terrain:
            self._terrain, self._goal = frame.map, None
            self._gaps = border_gaps(frame.map)
            self.rng().shuffle(self._gaps)
        if self._goal is None or frame.time > self._gives_up_at:
            self._choose_goal(frame, frame.map)
        assert self._goal
        if not self._is_leaning and act.goto(self._goal) != "driving":
            self._is_leaning, self._gives_up_at = True, frame.time + self._lean_s
        if self._is_leaning:
            act.steer_to(self._beyond)

    def _choose_goal(self, frame: Frame, terrain: Terrain) -> None:
        self._is_leaning, self._gives_up_at, self._lean_s = False, frame.time + TRIP_S, LEAN_S
        if self._gaps:
            self._goal, self._beyond = self._gaps.pop()
            self._gives_up_at, self._lean_s = frame.time + 2 * TRIP_S, THROUGH_GAP_S
            return
        rng = self.rng()
        points = [frame.random_point(rng) for _ in range(CANDIDATES)]
        x, y = min(points, key=lambda point: (not self.is_new(point), frame.distance_to(point) < 1))
        # Walking on diagonally from there ends at a wall, and often in a corner.
        across, down = (rng.choice((-1, 0, 1)) * terrain.cell for _ in range(2))
        steps = np.arange(1, 12)
        blocked = terrain.blocked(x + across * steps, y + down * steps)
        free = max(int(blocked.argmax()) - 2, 0) if blocked.any() else 0
        self._goal = x + across * free, y + down * free
        self._beyond = x + across * (free + 8), y + down * (free + 8)


def border_gaps(terrain: Terrain) -> list[tuple[Point, Point]]:
    """For each gap in the border: a point just inside it, and one well outside."""
    if terrain.radius is not None or not terrain.walls.any():
        return []
    gaps = []
    for opening in border_openings(terrain):
        x, y = (
            (span.start + span.stop) / 2 * terrain.cell for span in (opening.columns, opening.rows)
        )
        across, down = x - terrain.center[0], y - terrain.center[1]
        is_in_side = abs(across) / terrain.width > abs(down) / terrain.height
        across, down = (math.copysign(1, across), 0) if is_in_side else (0, math.copysign(1, down))
        inside = x - across * 3 * terrain.cell, y - down * 3 * terrain.cell
        gaps.append((inside, (x + across * 30 * terrain.cell, y + down * 30 * terrain.cell)))
    return gaps
