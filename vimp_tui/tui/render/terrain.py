"""The map itself: floors, walls, other levels and ramps."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.palette import ColorRole
from vimp_tui.world.terrain import Terrain

Inks = NDArray[np.uint8]

RIM_PIXELS = 1.5
RAMP_ANGLES = {"east": 0, "south": math.pi / 2, "west": math.pi, "north": -math.pi / 2}


def ground(terrain: Terrain | None, lens: Camera, level: int) -> Inks:
    """The ink of each pixel, as seen by someone on `level`."""
    x, y = lens.axes()
    if terrain is None:
        return np.full((len(y), len(x)), ColorRole.VOID, np.uint8)
    if terrain.radius is not None:
        across, down = abs(x - terrain.center[0]), (y - terrain.center[1])[:, None]
        rim, floor = (
            (across < np.sqrt(np.maximum(radius**2 - down**2, 0))).view(np.uint8)
            for radius in (terrain.radius + RIM_PIXELS * lens.scale, terrain.radius)
        )
        inks: Inks = (rim - floor) * np.uint8(ColorRole.WALL) + floor * np.uint8(ColorRole.FLOOR)
        return inks
    size = max(terrain.cell, lens.scale)
    tiles = _tiles(terrain, nearest_level(terrain, level), size)
    columns = np.clip(x // size + 1, 0, tiles.shape[1] - 1).astype(np.intp)
    rows = np.clip(y // size + 1, 0, tiles.shape[0] - 1).astype(np.intp)
    return tiles.take(rows, axis=0).take(columns, axis=1)


def light_walls(inks: Inks) -> None:
    """Brightens the upper edge of each wall, which sets it off from the floor."""
    wall = inks == ColorRole.WALL.value
    inks[1:][wall[1:] & ~wall[:-1]] = ColorRole.WALL_TOP


def nearest_level(terrain: Terrain, level: float) -> int:
    return int(min(max(level, 0), len(terrain.tiles) - 1))


@lru_cache(maxsize=8)
def ramp_marks(terrain: Terrain) -> NDArray[np.float64]:
    """For each cell of a ramp: x, y, the way up as an angle, and the two levels that it joins."""
    ramps = terrain.data.ramps or []
    kinds = np.array([(RAMP_ANGLES[each.dir], each.start, each.end) for each in ramps])
    where = np.nonzero(terrain.ramps >= 0)
    _, row, column = ((each + 0.5) * terrain.cell for each in where)
    return np.column_stack((column, row, kinds.reshape(-1, 3)[terrain.ramps[where]]))


@lru_cache(maxsize=16)
def _tiles(terrain: Terrain, level: int, size: float) -> Inks:
    """The ink of each square of that size, with a border of void. No thin wall is lost."""
    inks = _level_inks(terrain, level)
    for axis in (0, 1):
        squares = (np.arange(inks.shape[axis]) + 0.5) * terrain.cell // size
        inks = np.maximum.reduceat(inks, np.unique(squares, return_index=True)[1], axis)
    return np.pad(inks, 1, constant_values=ColorRole.VOID)


def _level_inks(terrain: Terrain, level: int) -> Inks:
    tiles, walls, floors = terrain.tiles, terrain.walls, terrain.floors
    inks = np.full(tiles.shape[1:], ColorRole.BELOW, np.uint8)
    for lower in range(level):
        inks[floors[lower]] = ColorRole.BELOW
        inks[walls[lower]] = ColorRole.OTHER_WALL
    inks[floors[level]] = ColorRole.PATCH
    kinds, counts = np.unique(tiles[level][floors[level] & ~walls[level]], return_counts=True)
    if len(kinds) and not level:
        # A lone tile is part of a pattern, which would cost more output than all else together.
        usual = tiles[0] == kinds[counts.argmax()]
        beside = np.pad(usual, ((0, 0), (1, 1)), constant_values=True)
        inks[usual & (beside[:, :-2] | beside[:, 2:])] = ColorRole.FLOOR
    for upper in range(level + 1, len(tiles)):
        inks[floors[upper]] = ColorRole.ABOVE
        inks[walls[upper]] = ColorRole.OTHER_WALL
    for index, ramp in enumerate(terrain.data.ramps or ()):
        if ramp.start < len(tiles) and level in (ramp.start, ramp.end):
            inks[terrain.ramps[ramp.start] == index] = ColorRole.RAMP
    inks[walls[level]] = ColorRole.WALL
    return inks
