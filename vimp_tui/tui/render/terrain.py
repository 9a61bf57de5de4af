"""Draws the map itself: floors, walls, other levels and ramps."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from vimp_tui.protocol.maps import RAMP_DIRECTIONS
from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.palette import ColorRole
from vimp_tui.world.terrain import Terrain

ColorRoles = NDArray[np.uint8]

RIM_PIXELS = 1.5
RAMP_ANGLES = {name: math.atan2(dy, dx) for name, (dx, dy) in RAMP_DIRECTIONS.items()}


def ground(terrain: Terrain | None, camera: Camera, level: int) -> ColorRoles:
    """The colour role of each pixel, as seen by someone on `level`."""
    x, y = camera.axes()
    if terrain is None:
        return np.full((len(y), len(x)), ColorRole.VOID, np.uint8)
    if terrain.radius is not None:
        across, down = abs(x - terrain.center[0]), (y - terrain.center[1])[:, None]
        rim, floor = (
            (across < np.sqrt(np.maximum(radius**2 - down**2, 0))).view(np.uint8)
            for radius in (terrain.radius + RIM_PIXELS * camera.scale, terrain.radius)
        )
        color_roles: ColorRoles = (rim - floor) * np.uint8(ColorRole.WALL) + floor * np.uint8(
            ColorRole.FLOOR
        )
        return color_roles
    size = max(terrain.cell, camera.scale)
    tiles = _tiles(terrain, nearest_level(terrain, level), size)
    columns = np.clip(x // size + 1, 0, tiles.shape[1] - 1).astype(np.intp)
    rows = np.clip(y // size + 1, 0, tiles.shape[0] - 1).astype(np.intp)
    return tiles.take(rows, axis=0).take(columns, axis=1)


def light_walls(color_roles: ColorRoles) -> None:
    """Brightens the upper edge of each wall, which sets it off from the floor."""
    wall = color_roles == ColorRole.WALL.value
    color_roles[1:][wall[1:] & ~wall[:-1]] = ColorRole.WALL_TOP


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
def _tiles(terrain: Terrain, level: int, size: float) -> ColorRoles:
    """The colour role of each square of that size, with a border of void. No thin wall is lost."""
    color_roles = _level_color_roles(terrain, level)
    for axis in (0, 1):
        squares = (np.arange(color_roles.shape[axis]) + 0.5) * terrain.cell // size
        color_roles = np.maximum.reduceat(
            color_roles, np.unique(squares, return_index=True)[1], axis
        )
    return np.pad(color_roles, 1, constant_values=ColorRole.VOID)


def _level_color_roles(terrain: Terrain, level: int) -> ColorRoles:
    tiles, walls, floors = terrain.tiles, terrain.walls, terrain.floors
    color_roles = np.full(tiles.shape[1:], ColorRole.BELOW, np.uint8)
    for lower in range(level):
        color_roles[floors[lower]] = ColorRole.BELOW
        color_roles[walls[lower]] = ColorRole.OTHER_WALL
    color_roles[floors[level]] = ColorRole.PATCH
    kinds, counts = np.unique(tiles[level][floors[level] & ~walls[level]], return_counts=True)
    if len(kinds) and not level:
        # A lone tile is part of a pattern, which would cost more output than all else together.
        usual = tiles[0] == kinds[counts.argmax()]
        beside = np.pad(usual, ((0, 0), (1, 1)), constant_values=True)
        color_roles[usual & (beside[:, :-2] | beside[:, 2:])] = ColorRole.FLOOR
    for upper in range(level + 1, len(tiles)):
        color_roles[floors[upper]] = ColorRole.ABOVE
        color_roles[walls[upper]] = ColorRole.OTHER_WALL
    for index, ramp in enumerate(terrain.data.ramps or ()):
        if ramp.start < len(tiles) and level in (ramp.start, ramp.end):
            color_roles[terrain.ramps[ramp.start] == index] = ColorRole.RAMP
    color_roles[walls[level]] = ColorRole.WALL
    return color_roles
