"""Finds a way across a map, round walls and bodies and over ramps.

A search is a flood over one big integer with a bit for each node, so that a whole wave costs a
few shifts, and the worst case is a few milliseconds. The flood spreads from the goal G until a wave
reaches the start S. The way then steps back through the waves, and is straightened to its corners:

    the number of each wave      the way back       its corners

      4 3 2 1 G                  . . . . G          . . . . G
      5 # # 1 1                  . # # * .          . # # . .
      S 4 3 2 2                  S * * * .          S . . * .

Slow ground and the reach of barrels hold the flood back, as `navigation_speeds` explains.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vimp_tui.world.entities import Entities, Entity
from vimp_tui.world.navigation_grid import Grid, Mask, grid_for
from vimp_tui.world.navigation_speeds import Speeds, bits_of
from vimp_tui.world.profile import Steering
from vimp_tui.world.ray_casting import Point, cells_along, wall_reach
from vimp_tui.world.terrain import Terrain

MAX_WAVES = 4096
# A straight line is taken if it is at most this many times slower than the nodes that it skips.
SHORTCUT_SLACK = 1.01


class Waypoint(NamedTuple):
    """A corner of a way."""

    x: float
    y: float
    level: int


class Goal(NamedTuple):
    """A place to go to, and how near to it counts as there."""

    x: float
    y: float
    level: int | None = None  # None is any
    within: float = 0


def size_of(actor: Entity, terrain: Terrain) -> float:
    """Its radius, or a guess where the profile gives none."""
    return actor.radius if actor.radius > 0 else terrain.cell / 3


def find_way(
    terrain: Terrain,
    actor: Entity,
    goal: Goal,
    obstacles: list[Entities],
    top_speed: float = Steering().speed,
) -> list[Waypoint] | None:
    """The corners of a way, the goal last. None if there is none.

    A roomy way is preferred to a tight one, and that to one that pushes through `obstacles`.
    Those that explode are pushed last of all. `top_speed` says how much a belt's push matters.
    """
    radius = size_of(actor, terrain)
    grid = grid_for(terrain, radius)
    start = Goal(actor.x, actor.y, int(actor.level))
    tight = 1.1 * min(actor.width / 2 or radius, radius)
    tries = [(2 * radius, obstacles), (tight, obstacles)]
    if explosives := [each[each.blast_radius > 0] for each in obstacles if each.blast_radius.any()]:
        tries.append((tight, explosives))
    speeds = grid.speeds(top_speed, explosives)
    for clearance, avoided in [*tries, (tight, [])] if any(obstacles) else tries:
        search = _Search(terrain, grid, grid.free(clearance, avoided), clearance, speeds)
        if way := search.way(start, goal):
            return way
    return None


class _Search:
    """One search over the nodes of a grid that are `free` for an actor of some size."""

    def __init__(
        self, terrain: Terrain, grid: Grid, free: Mask, clearance: float, speeds: Speeds | None
    ) -> None:
        self._terrain = terrain
        self._grid = grid
        self._free = free
        self._clearance = clearance
        self._speeds = speeds
        _, self._rows, self._columns = free.shape
        self._ends = [self._slope_ends(index) for index in range(len(grid.slopes))]
        pairs = [ends for ends in self._ends if len(ends) == 2]
        self._links = {a: b for one, other in pairs for a, b in ((one, other), (other, one))}

    def way(self, start: Goal, goal: Goal) -> list[Waypoint] | None:
        firsts, lasts = self._anchors(start), self._anchors(goal)
        if not firsts or not lasts:
            return None
        ends = [self._place(firsts[0]), self._place(lasts[0])]
        if len(firsts) == 1 and self._open(ends[0], ends[1], math.dist(ends[0][:2], ends[1][:2])):
            corners = ends
        elif nodes := self._flood(firsts, lasts):
            corners = list(self._straighten([self._place(node) for node in nodes]))
        else:
            return None
        last = Waypoint(goal.x, goal.y, corners[-1].level if goal.level is None else goal.level)
        # The first and last nodes only stand in for the real ends, unless a ramp begins there.
        if len(corners) > 1 and corners[-2].level == last.level and self._open(corners[-2], last):
            corners.pop()
        if len(firsts) == 1 and corners[0].level == [*corners, last][1].level:
            del corners[0]
        return [*corners, last]

    def _place(self, node: int) -> Waypoint:
        rest, column = divmod(node, self._columns)
        level, row = divmod(rest, self._rows)
        return Waypoint(
            (column + 0.5) * self._grid.spacing, (row + 0.5) * self._grid.spacing, level
        )

    def _anchors(self, place: Goal) -> list[int]:
        """The free nodes from which a straight line leads to `place`."""
        for slope, ends in zip(self._grid.slopes, self._ends, strict=True):
            if slope.holds(place.x, place.y, place.level):
                return ends
        top = len(self._free) - 1
        levels = range(top + 1) if place.level is None else [min(max(place.level, 0), top)]
        nodes = (self._nearest((place.x, place.y), level, place.within) for level in levels)
        return [node for node in nodes if node is not None]

    def _nearest(self, point: Point, level: int, within: float) -> int | None:
        spacing = self._grid.spacing
        reach = max(within, 1.5 * self._clearance + 1.5 * spacing)
        left, top = (max(int((at - reach) / spacing), 0) for at in point)
        right, bottom = (max(int((at + reach) / spacing) + 1, 0) for at in point)
        rows, columns = self._free[level, top:bottom, left:right].nonzero()
        x, y = (columns + left + 0.5) * spacing, (rows + top + 0.5) * spacing
        distances = np.hypot(x - point[0], y - point[1])
        carried = level == 0 or self._carried(point, level)
        for index in distances.argsort(kind="stable")[:12].tolist():
            center = x.item(index), y.item(index)
            if distances[index] < within or (
                carried and wall_reach(self._terrain, center, point, level) == 1
            ):
                row, column = int(rows[index]) + top, int(columns[index]) + left
                return int((level * self._rows + row) * self._columns + column)
        return None

    def _carried(self, point: Point, level: int) -> bool:
        column, row = (int(at // self._terrain.cell) for at in point)
        return bool(
            self._terrain.floors[level, max(row, 0) : row + 1, max(column, 0) : column + 1].any()
        )

    def _slope_ends(self, index: int) -> list[int]:
        slope, spacing = self._grid.slopes[index], self._grid.spacing
        beyond = self._clearance + spacing * np.array([0.5, 1.5, 2.5])
        ends = []
        for ahead, level in enumerate(slope.levels):
            x, y = np.array([slope.end(bool(ahead), each) for each in beyond]).T
            nodes = np.ravel_multi_index(self._grid.index(x, y, level), self._free.shape, "clip")
            ends += np.extract(self._free.flat[nodes], nodes)[:1].tolist()
        return ends

    def _open(self, a: Waypoint, b: Waypoint, most: float = math.inf) -> bool:
        """Whether the straight line is free, and takes no longer than `most` of plain ground."""
        if a.level != b.level:
            return False
        if not self._is_free(a, b):
            return False
        if self._speeds is None or a == b:
            return True
        shares, x, y = np.array([*self._nodes_along(a, b)]).T
        nodes = self._grid.index(x, y, a.level)
        paces = self._speeds.paces(nodes, np.array([b.x - a.x]), np.array([b.y - a.y]))
        cost = math.dist(a[:2], b[:2]) * (paces @ np.diff(shares, append=1))
        return bool(cost <= most * SHORTCUT_SLACK)

    def _is_free(self, a: Waypoint, b: Waypoint) -> bool:
        """Whether all the nodes on the line are free. Those at the grid's edge never are."""
        rows, columns, spacing = self._rows, self._columns, self._grid.spacing
        is_free = self._free[min(max(a.level, 0), len(self._free) - 1)].item
        for _, x, y in self._nodes_along(a, b):
            row, column = int(y / spacing), int(x / spacing)
            if not (0 < row < rows and 0 < column < columns and is_free(row, column)):
                return False
        return True

    def _nodes_along(self, a: Waypoint, b: Waypoint) -> Iterator[tuple[float, float, float]]:
        return cells_along(a[:2], b[:2], self._grid.spacing, max(self._rows, self._columns))

    def _flood(self, firsts: list[int], lasts: list[int]) -> list[int] | None:
        """Floods back from the goal. Every other wave also takes corners, which rounds it out."""
        free = bits_of(self._free)
        period = [[free] * 4]
        if self._speeds:
            period = [[gate & free for gate in gates] for gates in self._speeds.gates]
        wanted, linked, row = _bits(firsts), _bits([*self._links]), self._columns
        waves = [_bits(lasts)]  # each holds those before it
        while not (wave := waves[-1]) & wanted:
            has_ended = len(waves) > len(period) and wave == waves[-1 - len(period)]
            if has_ended or len(waves) > MAX_WAVES:
                return None
            # The flood runs against the way: it goes left to the nodes that are left eastward.
            east, west, south, north = period[len(waves) % len(period)]
            across, down = (
                wave >> 1 & east | wave << 1 & west,
                wave >> row & south | wave << row & north,
            )
            grown = wave | across | down
            if len(waves) % 2:
                grown |= across >> row & south | across << row & north
                grown |= down >> 1 & east | down << 1 & west
            if reached := wave & linked:
                linked ^= reached
                grown |= _bits([b for a, b in self._links.items() if reached >> a & 1])
            waves.append(grown)
        return self._trace(next(node for node in firsts if wave >> node & 1), waves)

    def _trace(self, node: int, waves: list[int]) -> list[int]:
        """Steps back through the waves: sideways if it can, else past a corner or up a ramp."""
        row, is_free = self._columns, self._free.item
        center = row + 1  # the node's own bit among those near it
        corners = list(itertools.product((1, -1), (row, -row)))
        around = (1 << 2 * center + 1) - 1
        nodes = [node]
        for wave in reversed(waves[:-1]):
            near = wave >> node - center & around
            if near >> center & 1:  # the flood waited here
                continue
            for step in (1, -1, row, -row):
                if near >> center + step & 1:
                    node += step
                    break
            else:
                for across, down in corners:
                    is_reached = near >> center + across + down & 1
                    if is_reached and (is_free(node + across) or is_free(node + down)):
                        node += across + down
                        break
                else:
                    node = self._links.get(node, node)
            nodes.append(node)
        return nodes

    def _straighten(self, places: list[Waypoint]) -> Iterator[Waypoint]:
        """Keeps the corners, and both ends of each ramp."""
        for _, group in itertools.groupby(places, lambda place: place.level):
            rest = list(group)
            yield rest[0]
            while len(rest) > 1:
                del rest[: self._furthest(rest)]
                yield rest[0]

    def _furthest(self, places: list[Waypoint]) -> int:
        """The index of a far place in a straight line from the first, found by halving."""
        low, high = 1, len(places) - 1
        middle, costs = high, self._costs(places)
        while low < high:
            if self._open(places[0], places[middle], costs[middle - 1]):
                low = middle
            else:
                high = middle - 1
            middle = (low + high + 1) // 2
        return low

    def _costs(self, places: list[Waypoint]) -> NDArray[np.float64]:
        """From the first place to each later one, as lengths of plain ground."""
        if self._speeds is None:
            return np.full(len(places), np.inf)
        x, y, level = np.array(places).T
        dx, dy = np.diff(x), np.diff(y)
        leaving, entering = (
            self._speeds.paces(self._grid.index(x[part], y[part], level[part]), dx, dy)
            for part in (np.s_[:-1], np.s_[1:])
        )
        costs: NDArray[np.float64] = (np.hypot(dx, dy) * (leaving + entering) / 2).cumsum()
        return costs


def _bits(nodes: list[int]) -> int:
    return sum(1 << node for node in set(nodes))


def length_of(start: Point, way: list[Waypoint]) -> float:
    points = [start, *(each[:2] for each in way)]
    return sum(itertools.starmap(math.dist, itertools.pairwise(points)))
