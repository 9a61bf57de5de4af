"""The map in world units. The origin is its top left corner, x runs right and y down."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vimp_tui.protocol.maps import MapData


class Terrain:
    """A map: its size, walls, floors, ramps and spawn points.

    Grids are indexed `[level, row, column]`; a flat map has the one level 0.
    """

    def __init__(self, data: MapData, disc: bool = False) -> None:
        self.data = data
        self.cell = data.step * data.scale
        self.rows, self.columns = len(data.map), max(map(len, data.map))
        self.width, self.height = self.columns * self.cell, self.rows * self.cell
        self.center = self.width / 2, self.height / 2
        # The arena's radius, where it is a disc about the center and tiles mean nothing.
        self.radius = min(self.center) if disc else None
        self._levels = {level: each for level, each in (data.levels or {}).items() if level}

    def __repr__(self) -> str:
        size = f"{self.width:g} x {self.height:g} units"
        if self.radius is not None:
            return f"<Terrain {size}, a disc of radius {self.radius:g}>"
        return f"<Terrain {size}, cells of {self.cell:g}, levels {[0, *sorted(self._levels)]}>"

    @cached_property
    def tiles(self) -> NDArray[np.int32]:
        tiles = np.zeros((max(self._levels, default=0) + 1, self.rows, self.columns), np.int32)
        grids = {0: self.data.map} | {level: each.map for level, each in self._levels.items()}
        for level, grid in grids.items():
            for row, cells in enumerate(grid[: self.rows]):
                tiles[level, row, : len(cells)] = cells[: self.columns]
        return tiles

    @cached_property
    def walls(self) -> NDArray[np.bool_]:
        """The cells that block an actor on that level."""
        walls = np.zeros(self.tiles.shape, bool)
        walls[0] = np.isin(self.tiles[0], self.data.physics_static)
        for level, each in self._levels.items():
            walls[level] = np.isin(self.tiles[level], each.walls)
        return walls

    @cached_property
    def floors(self) -> NDArray[np.bool_]:
        """The cells that carry an actor: all of the ground, and part of each level above."""
        floors = np.zeros(self.tiles.shape, bool)
        floors[0] = True
        for level, each in self._levels.items():
            floors[level] = np.isin(self.tiles[level], each.floor)
        return floors

    @cached_property
    def ramps(self) -> NDArray[np.int16]:
        """For each cell of the level where a ramp starts, its index in `data.ramps`; else -1."""
        ramps = np.full(self.tiles.shape, -1, np.int16)
        for index, ramp in enumerate(self.data.ramps or ()):
            if ramp.start < len(ramps):
                ramps[ramp.start][self.tiles[ramp.start] == ramp.tile] = index
        return ramps

    @cached_property
    def spawns(self) -> dict[str, list[tuple[float, float]]]:
        """The spawn points of each playing team."""
        scale = self.data.scale
        return {
            team: [(point[0] * scale, point[1] * scale) for point in points]
            for team, points in self.data.respawns.items()
        }

    @cached_property
    def body_sizes(self) -> dict[str, tuple[float, float]]:
        """The length and width of each movable body, by its row's id."""
        scale = self.data.scale
        return {
            f"d{index}": (body.width * scale, body.height * scale)
            for index, body in enumerate(self.data.physics_dynamic)
        }

    def blocked(
        self, x: NDArray[np.float64], y: NDArray[np.float64], level: int = 0
    ) -> NDArray[np.bool_]:
        """Which points lie in a wall or outside the arena."""
        if self.radius is not None:
            return ~(np.hypot(x - self.center[0], y - self.center[1]) <= self.radius)
        inside = (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)
        row = np.minimum(np.where(inside, y, 0) // self.cell, self.rows - 1).astype(int)
        column = np.minimum(np.where(inside, x, 0) // self.cell, self.columns - 1).astype(int)
        blocked: NDArray[np.bool_] = self.walls[min(level, len(self.walls) - 1), row, column]
        return blocked | ~inside
