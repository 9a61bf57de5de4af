"""Finds the faults that a map's own data shows: spawn points in walls, and openings in its border.

A map is closed if no player can get from a spawn point to the outside of its walls. Players are
followed from cell to cell across sides, never across corners, up ramps, and down from ledges.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vimp_tui.world.terrain import Terrain

Mask = NDArray[np.bool_]
Cell = tuple[int, int, int]  # a level, a row and a column

MAX_OPENINGS = 100
# Each round follows the players over one more ramp or ledge.
MAX_ROUNDS = 64


class SpawnPoint(NamedTuple):
    """One of a map's spawn points. `x` and `y` are as the map has them, not yet scaled."""

    team: str
    position: int  # in the team's list, from 0
    x: float
    y: float
    cell: Cell | None  # None outside the map


class Opening(NamedTuple):
    """A gap in a map's border, as the rows and columns that it spans on one level."""

    level: int
    rows: range
    columns: range
    is_wide_enough: bool  # for an actor to get there and through


def spawn_points(terrain: Terrain) -> Iterator[SpawnPoint]:
    """A point that names no level is on the highest floor at its place, as the engine has it."""
    for team, points in terrain.data.respawns.items():
        for position, (x, y, *rest) in enumerate(points):
            row, column, cell = y / terrain.data.step, x / terrain.data.step, None
            if 0 <= row < terrain.rows and 0 <= column < terrain.columns:
                floors = terrain.floors[:, int(row), int(column)]
                named = len(rest) > 1 and 0 <= rest[1] < len(floors)
                level = int(rest[1] if named else np.flatnonzero(floors)[-1])
                cell = level, int(row), int(column)
            yield SpawnPoint(team, position, x, y, cell)


def blocked_spawn_points(terrain: Terrain) -> list[SpawnPoint]:
    """Those inside a wall, or outside the map."""
    return [each for each in spawn_points(terrain) if not each.cell or terrain.walls[each.cell]]


def unenclosed_spawn_points(terrain: Terrain) -> list[SpawnPoint]:
    """Those that are on the map, but not among its walls at all."""
    outside = _outside(terrain)[1:-1, 1:-1]
    return [each for each in spawn_points(terrain) if each.cell and outside[each.cell[1:]]]


def border_openings(terrain: Terrain, actor_width: float = 0) -> list[Opening]:
    """The gaps through which a way leads out from a spawn point. The width is in world units."""
    outside = _outside(terrain)
    beside_outside = _beside(outside)[1:-1, 1:-1]
    starts = np.zeros_like(terrain.walls)
    for point in spawn_points(terrain):
        if point.cell:
            starts[point.cell] = True
    gaps = _reached(terrain, starts, terrain.walls | outside[1:-1, 1:-1]) & beside_outside
    if not gaps.any():
        return []
    passed = _reached_by_actor(terrain, starts, actor_width)
    openings: list[Opening] = []
    while gaps.any() and len(openings) < MAX_OPENINGS:
        level, row, column = map(int, np.unravel_index(gaps.argmax(), gaps.shape))
        rows, columns = _take_group(gaps[level], row, column)
        spans = range(min(rows), max(rows) + 1), range(min(columns), max(columns) + 1)
        openings.append(Opening(level, *spans, bool(passed[level, rows, columns].any())))
    return openings


def _outside(terrain: Terrain) -> Mask:
    """The cells that the walls do not surround, on a grid with one more cell on every side.

    From such a cell, a whole quarter of the plane has no wall. So the ground round a border that is
    set in from the map's edge is outside, and a gap in that border is not.
    """
    walls = np.pad(terrain.walls.any(0), 1)
    outside = np.zeros_like(walls)
    for flip in np.s_[:, :], np.s_[::-1, :], np.s_[:, ::-1], np.s_[::-1, ::-1]:
        has_wall = np.logical_or.accumulate(np.logical_or.accumulate(walls[flip], 0), 1)
        outside[flip] |= ~has_wall
    return outside


def _reached_by_actor(terrain: Terrain, starts: Mask, width: float) -> Mask:
    """The cells that a square actor of that width can cover. Its top left cell stands for it."""
    cells = min(math.ceil(width / terrain.cell), terrain.rows, terrain.columns)
    corners = _reached(terrain, _widened(starts, cells, -1), _widened(terrain.walls, cells, -1))
    return _widened(corners, cells, 1)


def _widened(mask: Mask, cells: int, direction: int) -> Mask:
    """With each cell grown to a square of `cells`: down and right for 1, up and left for -1."""
    wide = mask.copy()
    view = wide[:, ::direction, ::direction]
    for _ in range(cells - 1):
        view[:, 1:] |= view[:, :-1]
        view[:, :, 1:] |= view[:, :, :-1]
    return wide


def _reached(terrain: Terrain, starts: Mask, blocked: Mask) -> Mask:
    """The cells of each level that a player can get to from `starts`."""
    floors = terrain.floors.copy()
    ramps = []
    for index, ramp in enumerate(terrain.data.ramps or ()):
        if max(ramp.start, ramp.end) < len(floors):
            cells, ends = terrain.ramps[ramp.start] == index, [ramp.start, ramp.end]
            floors[ends] |= cells
            ramps.append((cells, ends))
    reached, fresh = np.zeros_like(starts), starts.copy()
    for _ in range(MAX_ROUNDS):
        falling = np.zeros_like(fresh[0])
        for level in reversed(range(len(floors))):
            arrived = (fresh[level] | falling) & ~blocked[level]
            reached[level] |= _flood(floors[level] & ~blocked[level] & ~reached[level], arrived)
            falling = (arrived | _beside(reached[level])) & ~floors[level] & ~blocked[level]
        fresh[:] = False
        for cells, ends in ramps:
            fresh[ends] |= cells & reached[ends].any(0)
        if not (fresh & ~reached & ~blocked).any():
            break
    return reached


def _flood(free: Mask, starts: Mask) -> Mask:
    """The free cells that are joined to a start. It fills a whole run of a row at a time."""
    padded = np.pad(free, 1)
    left, stride = bytearray(padded.tobytes()), padded.shape[1]
    waiting = np.flatnonzero(np.pad(starts & free, 1)).tolist()
    while waiting:
        if not left[at := waiting.pop()]:
            continue
        begin, end = left.rfind(0, 0, at) + 1, left.find(0, at)
        left[begin:end] = bytes(end - begin)
        for step in -stride, stride:
            at = begin + step
            while (at := left.find(1, at, end + step)) >= 0:
                waiting.append(at)
                at = left.find(0, at)
    unfilled: Mask = np.frombuffer(left, bool).reshape(padded.shape)
    return free & ~unfilled[1:-1, 1:-1]


def _beside(mask: Mask) -> Mask:
    """The cells that share a side with one of the mask's."""
    padded = np.pad(mask, 1)
    beside: Mask = padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]
    return beside


def _take_group(mask: Mask, row: int, column: int) -> tuple[list[int], list[int]]:
    """Clears the cells that are joined to this one by sides or corners, and gives their places."""
    rows, columns, waiting = [], [], [(row, column)]
    mask[row, column] = False
    while waiting:
        row, column = waiting.pop()
        rows.append(row)
        columns.append(column)
        top, left = max(row - 1, 0), max(column - 1, 0)
        around = mask[top : row + 2, left : column + 2]
        waiting += [(top + down, left + across) for down, across in np.argwhere(around).tolist()]
        around[:] = False
    return rows, columns
