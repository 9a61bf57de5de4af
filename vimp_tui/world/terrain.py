"""The map in world units. The origin is its top left corner, x runs right and y down."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vimp_tui.protocol.maps import MapData
from vimp_tui.world.profile import INFERRED, Profile
from vimp_tui.world.surfaces import MapSurface, read_props, read_surfaces


class Terrain:
    """A map: its size, walls, floors, ramps, surfaces and spawn points.

    Grids are indexed `[level, row, column]`; a flat map has the one level 0.
    """

    def __init__(
        self,
        data: MapData,
        disc: bool = False,
        profile: Profile = INFERRED,
        tile_sheets: Mapping[str, bytes] = {},
    ) -> None:
        self.data = data
        self.profile = profile
        self.tile_sheets = tile_sheets  # the game's, of which `data` may name one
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
    def surfaces(self) -> list[MapSurface]:
        """Those that the map names, such as mud. A belt is there once for each direction."""
        return list(dict.fromkeys(self._surfaces_by_tile.values()))

    @cached_property
    def surface_indexes(self) -> NDArray[np.int8]:
        """For each cell, its index in `surfaces`; else -1."""
        indexes = np.full(self.tiles.shape, -1, np.int8)
        for (level, tile), surface in self._surfaces_by_tile.items():
            indexes[level][self.tiles[level] == tile] = self.surfaces.index(surface)
        return indexes

    @cached_property
    def _surfaces_by_tile(self) -> dict[tuple[int, int], MapSurface]:
        named = read_surfaces(self.data, self.profile.surfaces)
        return {at: each for at, each in named.items() if at[0] == 0 or at[0] in self._levels}

    def surface_at(self, x: float, y: float, level: int = 0) -> MapSurface | None:
        """None on plain ground, and off the map."""
        if not (0 <= x < self.width and 0 <= y < self.height and 0 <= level < len(self.tiles)):
            return None
        row, column = min(y // self.cell, self.rows - 1), min(x // self.cell, self.columns - 1)
        index: int = self.surface_indexes.item(level, int(row), int(column))
        return self.surfaces[index] if index >= 0 else None

    @cached_property
    def props(self) -> dict[str, str]:
        """What the map calls its bodies, such as `barrel`, by their rows' ids."""
        return read_props(self.data)

    @cached_property
    def blast_radii(self) -> dict[str, float]:
        """The reach of each body that can explode, by its row's id."""
        kinds = self.profile.props
        return {
            id: kinds[name].blast_radius
            for id, name in self.props.items()
            if name in kinds and kinds[name].blast_radius
        }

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
