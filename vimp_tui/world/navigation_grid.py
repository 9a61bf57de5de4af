"""A map as a grid of nodes to find ways on. All who play one map share it."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from vimp_tui.protocol.maps import RAMP_DIRECTIONS
from vimp_tui.world.entities import Entities
from vimp_tui.world.navigation_speeds import DIRECTIONS, NEAR_EXPLOSIVE, Speeds, speed_on
from vimp_tui.world.ray_casting import Point
from vimp_tui.world.terrain import Terrain

Mask = NDArray[np.bool_]  # indexed by level, row and column

# Past this a level's nodes are made larger than its cells, to bound the cost of a search.
MAX_NODES = 1 << 17
MAX_SPREAD = 8
MAX_SLOPES = 256
MAX_KEPT_SPEEDS = 4


class Slope(NamedTuple):
    """One block of ramp cells. It is driven from end to end, since its sides may be fenced."""

    center: Point
    half: Point
    direction: tuple[int, int]
    levels: tuple[int, int]  # behind it, and ahead

    def holds(self, x: float, y: float, level: int | None, margin: float = 0) -> bool:
        """`margin` lengthens it at both ends."""
        if level is not None and not min(self.levels) <= level <= max(self.levels):
            return False
        offsets = abs(x - self.center[0]), abs(y - self.center[1])
        sides = zip(offsets, self.half, self.direction, strict=True)
        return all(offset <= half + margin * abs(along) for offset, half, along in sides)

    def end(self, ahead: bool, beyond: float) -> Point:
        sign = 1 if ahead else -1
        (x, y), (dx, dy) = self.center, self.direction
        return x + sign * dx * (self.half[0] + beyond), y + sign * dy * (self.half[1] + beyond)


class Grid:
    """A map as nodes that are solid or free, with its ramps.

    Each cell has `split` nodes along a side. That number is odd, so that a node lies in the middle
    of a passage one cell wide.
    """

    def __init__(self, terrain: Terrain, split: int) -> None:
        self.slopes = list(_slopes(terrain))
        solid = terrain.walls | ~terrain.floors | (terrain.ramps >= 0)
        for index, ramp in enumerate(terrain.data.ramps or ()):
            if max(ramp.start, ramp.end) < len(solid):
                solid[ramp.end] |= terrain.ramps[ramp.start] == index
        solid = solid.repeat(split, 1).repeat(split, 2)
        merge = math.ceil(math.sqrt(solid[0].size / MAX_NODES))
        for axis in (1, 2):
            solid = np.logical_or.reduceat(solid, range(0, solid.shape[axis], merge), axis)
        self.spacing = terrain.cell * merge / split
        if terrain.radius is not None:
            y, x = (np.indices(solid.shape[1:]) + 0.5) * self.spacing
            solid = terrain.blocked(x, y)[np.newaxis]
        self._solid = solid
        self._free: dict[int, Mask] = {}
        self._surfaces = terrain.surfaces
        self._surface_indexes = np.full((1, 1, 1), -1, np.int8)
        if terrain.surfaces:
            nodes = terrain.surface_indexes.repeat(split, 1).repeat(split, 2)
            self._surface_indexes = nodes[:, ::merge, ::merge]
        self._speeds: dict[object, Speeds] = {}

    def free(self, clearance: float, obstacles: list[Entities]) -> Mask:
        """The nodes with that much room around them. Those at the grid's edge are never free."""
        reach = min(math.ceil(4 * clearance / self.spacing), 4 * MAX_SPREAD)  # in quarter nodes
        if reach not in self._free:
            free = self._free[reach] = ~_spread(self._solid, reach / 4)
            free[:, [0, -1]] = free[:, :, [0, -1]] = False
        free = self._free[reach]
        if any(obstacles):
            covered = np.zeros_like(free)
            for each in filter(None, obstacles):
                self._cover(covered, each)
            free = free & ~_spread(covered, reach / 4)
        return free

    def speeds(self, top_speed: float, obstacles: list[Entities]) -> Speeds | None:
        """None where all ground is alike: with no surfaces, and nothing that can explode."""
        blasts = tuple(
            (
                int(each.level),
                *(round(n / self.spacing) for n in (each.x, each.y, each.blast_radius)),
            )
            for group in obstacles
            if group.blast_radius.any()
            for each in group[group.blast_radius > 0]
        )
        if not blasts and not self._surfaces:
            return None
        if (key := (top_speed, blasts)) not in self._speeds:
            if len(self._speeds) >= MAX_KEPT_SPEEDS:
                self._speeds.clear()
            # Plain ground comes last, where the index -1 finds it.
            table = [[*(speed_on(s, d, top_speed) for s in self._surfaces), 1] for d in DIRECTIONS]
            factors = np.array(table, np.float32)[:, self._surface_indexes]
            danger = np.where(self._in_blasts(blasts), np.float32(NEAR_EXPLOSIVE), np.float32(1))
            self._speeds[key] = Speeds(factors * danger)
        return self._speeds[key]

    def _in_blasts(self, blasts: tuple[tuple[int, ...], ...]) -> Mask:
        """Each blast is a level, and a column, a row and a radius in nodes."""
        mask = np.zeros_like(self._solid)
        _, rows, columns = mask.shape
        for level, column, row, radius in blasts:
            if 0 <= level < len(mask):
                dy, dx = np.arange(rows) + (0.5 - row), np.arange(columns) + (0.5 - column)
                mask[level] |= dx * dx < (radius * radius - dy * dy)[:, None]
        return mask

    def _cover(self, mask: Mask, boxes: Entities) -> None:
        points = min(math.ceil(boxes.radius.max() * 2 / self.spacing) + 1, 32)
        share = np.linspace(-0.45, 0.45, max(points, 2))[:, None]
        along, across = share[None] * boxes.length, share[:, None] * boxes.width
        cos, sin = np.cos(boxes.angle), np.sin(boxes.angle)
        x, y = boxes.x + along * cos - across * sin, boxes.y + along * sin + across * cos
        mask[self.index(x, y, boxes.level)] = True

    def index(
        self, x: NDArray[np.float64], y: NDArray[np.float64], level: NDArray[np.float64] | int
    ) -> tuple[NDArray[np.intp], ...]:
        """The nodes at these points, or the nearest ones at the grid's edge."""
        places = zip((level, y / self.spacing, x / self.spacing), self._solid.shape, strict=True)
        return tuple(np.minimum(np.maximum(at, 0), n - 1).astype(np.intp) for at, n in places)


_by_terrain: WeakKeyDictionary[Terrain, dict[int, Grid]] = WeakKeyDictionary()
_by_content: WeakValueDictionary[object, Grid] = WeakValueDictionary()


def grid_for(terrain: Terrain, radius: float) -> Grid:
    """The grid for actors of that size."""
    fine = terrain.cell > 2 * radius and 9 * terrain.rows * terrain.columns <= MAX_NODES
    split, grids = 3 if fine else 1, _by_terrain.setdefault(terrain, {})
    if split not in grids:
        layers = terrain.walls, terrain.floors, terrain.ramps, terrain.surface_indexes
        cells = *terrain.surfaces, *(each.tobytes() for each in layers)
        ramps = tuple(terrain.data.ramps or ())
        content = (split, terrain.cell, terrain.radius, terrain.walls.shape, ramps, *cells)
        grids[split] = _by_content[content] = _by_content.get(content) or Grid(terrain, split)
    return grids[split]


def _spread(solid: Mask, reach: float) -> Mask:
    """The nodes whose center is less than `reach` nodes from a solid one's square."""
    most = math.ceil(reach + 0.5)
    _, rows, columns = solid.shape
    padded = np.zeros((len(solid), rows + 2 * most, columns + 2 * most), bool)
    padded[:, most:-most, most:-most] = solid
    near = solid.copy()
    for row, column in _offsets_within(reach, most):
        near |= padded[:, row : row + rows, column : column + columns]
    return near


@cache
def _offsets_within(reach: float, most: int) -> list[tuple[int, int]]:
    """Each is a row and a column of a square whose middle is at (`most`, `most`)."""
    return [
        (row, column)
        for row, column in product(range(2 * most + 1), repeat=2)
        if math.hypot(max(abs(row - most) - 0.5, 0), max(abs(column - most) - 0.5, 0)) < reach
    ]


def _slopes(terrain: Terrain) -> Iterator[Slope]:
    """Cuts the ramp cells into rectangles."""
    left, cell = terrain.ramps.copy(), terrain.cell
    for _ in range(MAX_SLOPES):
        if not terrain.data.ramps or not (found := left >= 0).any():
            return
        level, row, column = map(int, np.unravel_index(found.argmax(), found.shape))
        same = left[level, row:, column:] == left[level, row, column]
        width = int(same[0].cumprod().sum())
        height = int(same[:, :width].all(1).cumprod().sum())
        ramp = terrain.data.ramps[left[level, row, column]]
        left[level, row : row + height, column : column + width] = -1
        if ramp.end < len(left):
            center = (column + width / 2) * cell, (row + height / 2) * cell
            half = width * cell / 2, height * cell / 2
            yield Slope(center, half, RAMP_DIRECTIONS[ramp.dir], (ramp.start, ramp.end))
