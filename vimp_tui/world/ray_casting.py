"""How far a ray gets: past walls, the arena's rim and movable bodies."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vimp_tui.world.entities import Entities, Floats
from vimp_tui.world.terrain import Terrain

Point = tuple[float, float]


def wall_reach(terrain: Terrain, start: Point, end: Point, level: int = 0) -> float:
    """The share of the way from `start` to `end` that is free of walls, from 0 to 1."""
    if terrain.radius is not None:
        return _rim_reach(terrain.center, terrain.radius, start, end)
    cell, width, height = terrain.cell, terrain.width, terrain.height
    is_wall = terrain.walls[min(level, len(terrain.walls) - 1)].item
    last_row, last_column = terrain.rows - 1, terrain.columns - 1
    for share, x, y in cells_along(start, end, cell, max(terrain.rows, terrain.columns)):
        if not (0 <= x < width and 0 <= y < height):
            return share
        if is_wall(min(int(y // cell), last_row), min(int(x // cell), last_column)):
            return share
    return 1


def cells_along(
    start: Point, end: Point, cell: float, side: int
) -> Iterator[tuple[float, float, float]]:
    """For each cell of a grid that a line crosses: the share at which it enters, and a point.

    Most lines cross too few cells, or meet a wall too soon, for numpy to be quicker.
    """
    shares = [0.0, 1.0]
    for a, b in zip(start, end, strict=True):
        first = max(math.floor(min(a, b) / cell) + 1, 0)
        last = min(math.ceil(max(a, b) / cell) - 1, side)
        shares += [(border * cell - a) / (b - a) for border in range(first, last + 1)]
    shares.sort()
    (x, y), dx, dy = start, end[0] - start[0], end[1] - start[1]
    for enters, leaves in pairwise(shares):
        middle = (enters + leaves) / 2
        yield enters, x + middle * dx, y + middle * dy


def body_reach(bodies: Entities, start: Point, end: Point, level: int = 0) -> float:
    """Like `wall_reach`, for boxes. One that holds `end` is the thing looked at, so is no bar."""
    if not bodies:
        return 1
    cos, sin = np.cos(bodies.angle), np.sin(bodies.angle)
    half = np.array([bodies.length, bodies.width]) / 2

    def local(point: Point) -> Floats:
        dx, dy = point[0] - bodies.x, point[1] - bodies.y
        return np.array([dx * cos + dy * sin, dy * cos - dx * sin])

    a, b = local(start), local(end)
    step = np.where(a == b, 1e-12, b - a)
    low, high = (-half - a) / step, (half - a) / step
    enters, leaves = np.minimum(low, high).max(0), np.maximum(low, high).min(0)
    solid: NDArray[np.bool_] = (bodies.alive > 0) & (bodies.level == level)
    hit = solid & (enters < leaves) & (leaves > 0) & (leaves < 1)
    return max(float(enters[hit].min()), 0) if hit.any() else 1


def _rim_reach(center: Point, radius: float, start: Point, end: Point) -> float:
    if math.dist(start, center) > radius:
        return 0
    if math.dist(end, center) <= radius:
        return 1
    x, y = start[0] - center[0], start[1] - center[1]
    dx, dy = end[0] - start[0], end[1] - start[1]
    along, square = x * dx + y * dy, dx * dx + dy * dy
    inside = max(radius * radius - x * x - y * y, 0)
    return (math.sqrt(along * along + square * inside) - along) / square
