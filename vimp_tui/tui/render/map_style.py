"""Decides how each cell of a map looks: its colour role, that role's colour, and its marks."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vimp_tui.protocol.maps import RAMP_DIRECTIONS
from vimp_tui.tui.render import ground_colors
from vimp_tui.tui.render.ground_colors import Band, ground_color
from vimp_tui.tui.render.palette import (
    FLOOR_COLORS,
    ROLE_COUNT,
    WALL_COLORS,
    ColorRole,
    ColorRoles,
    Palette,
)
from vimp_tui.tui.render.tile_sheet import Rgb, tile_colors
from vimp_tui.world.profile import Surface
from vimp_tui.world.surfaces import MapSurface
from vimp_tui.world.terrain import Terrain

# A pattern is this many characters, which repeat along a row. Each row shifts it by half.
PATTERN = 6
MAX_TILE_COLORS = FLOOR_COLORS // 2  # the others are for surfaces and ramps

_DIRECTIONS = (1, 0), (0, 1), (-1, 0), (0, -1)
_RAMPS = ">  >  ", "v  v  ", "<  <  ", "^  ^  "
# By whether they are in ASCII.
_BELTS = {False: ("→", "↓", "←", "↑"), True: ("->", "v  |", "<-", "^  |")}
_PLATES = {False: ("▸  ▸", "▾  ▾", "◂  ◂", "▴  ▴"), True: (">> >>", "vv vv", "<< <<", "^^ ^^")}
_BELT_COLOR, _PLATE_COLOR, _OTHER_COLOR = (120, 135, 150), (40, 200, 90), (150, 150, 110)


class _Floor(NamedTuple):
    """One look of the floor: its colour, and the colour and pattern of the marks on it."""

    color: int
    mark_color: int
    pattern: str = ""


class MapStyle:
    """The look of a map to someone on one level.

    `cells` has the colour role of each of the map's cells, and `palette` their colours. For each
    colour role, `patterns` has its characters, or zeros, and `mark_colors` their colour.
    """

    def __init__(
        self, terrain: Terrain, level: int, palette: Palette, ascii: bool, low_bandwidth: bool
    ) -> None:
        self.terrain = terrain
        self._level = level
        self._base = palette
        self._ascii = ascii
        self._tile_colors = tile_colors(terrain) if palette.depth == 256 else {}
        self._floors: dict[_Floor, int] = {}
        self._walls: dict[tuple[int, int], int] = {}
        self.cells: ColorRoles = np.full(terrain.tiles.shape[1:], ColorRole.BELOW, np.uint8)
        if terrain.radius is None:
            self._add_other_levels_and_floor(low_bandwidth)
            self._add_surfaces()
            self._add_ramps()
            self._add_walls()
        self.patterns = np.zeros((ROLE_COUNT, PATTERN), np.uint64)
        self.mark_colors = np.full(ROLE_COUNT, palette[ColorRole.DOT], np.uint16)
        colors = {}
        for floor, role in self._floors.items():
            colors[role], self.mark_colors[role] = floor.color, floor.mark_color
            if floor.pattern:
                self.patterns[role] = [*map(ord, floor.pattern.ljust(PATTERN))]
        for (inside, edge), role in self._walls.items():
            colors[role], colors[role + WALL_COLORS] = inside, edge
        self.palette = palette.with_colors(colors)
        self.has_patterns = bool(self.patterns.any())

    def _add_other_levels_and_floor(self, low_bandwidth: bool) -> None:
        """Each change of colour costs output as it scrolls, so low bandwidth has a plain floor."""
        terrain, level, cells = self.terrain, self._level, self.cells
        for lower in range(level):
            cells[terrain.floors[lower]] = ColorRole.BELOW
            if not low_bandwidth:
                self._color_tiles(lower, ground_colors.LOWER_FLOOR, ground_colors.LOWER_FLOOR)
            cells[terrain.walls[lower]] = ColorRole.OTHER_WALL
        floor = terrain.floors[level] & ~terrain.walls[level]
        cells[floor] = ColorRole.FLOOR
        if not low_bandwidth and floor.any():
            kinds, counts = np.unique(terrain.tiles[level][floor], return_counts=True)
            unusual = level or terrain.tiles[0] != kinds[counts.argmax()]
            cells[floor & (unusual != 0)] = ColorRole.PATCH
            if self._ascii:
                self._color_tiles(level, ground_colors.ASCII_FLOOR, ground_colors.MARK)
            else:
                self._color_tiles(level, ground_colors.FLOOR, ground_colors.FLOOR_DOT)
            _smooth(cells, floor)
        for upper in range(level + 1, len(terrain.tiles)):
            cells[terrain.floors[upper]] = ColorRole.ABOVE
            cells[terrain.walls[upper]] = ColorRole.OTHER_WALL

    def _color_tiles(self, level: int, band: Band, dots: Band) -> None:
        terrain = self.terrain
        floor = terrain.floors[level] & ~terrain.walls[level]
        for tile, rgb in self._tile_colors.items():
            where = floor & (terrain.tiles[level] == tile)
            if len(self._floors) < MAX_TILE_COLORS and where.any():
                self._add_floor(where, _Floor(self._color(rgb, band), self._color(rgb, dots)))

    def _add_surfaces(self) -> None:
        terrain, palette = self.terrain, self._base
        for index, surface in enumerate(terrain.surfaces):
            where = terrain.surface_indexes[self._level] == index
            if not where.any():
                continue
            kind = terrain.profile.surfaces.get(surface.name, Surface())
            rgb = self._surface_color(surface, kind, int(terrain.tiles[self._level][where][0]))
            band = ground_colors.ASCII_FLOOR if self._ascii else ground_colors.SURFACE
            color = self._color(rgb, band) if palette.depth == 256 else palette[ColorRole.FLOOR]
            pattern = self._surface_pattern(surface, kind)
            self._add_floor(where, _Floor(color, self._color(rgb, ground_colors.MARK), pattern))

    def _surface_color(self, surface: MapSurface, kind: Surface, tile: int) -> Rgb:
        if kind.color:
            red, green, blue = bytes.fromhex(kind.color[1:])
            return red, green, blue
        usual = _PLATE_COLOR if surface.boost else _BELT_COLOR if surface.push else _OTHER_COLOR
        return self._tile_colors.get(tile, usual)

    def _surface_pattern(self, surface: MapSurface, kind: Surface) -> str:
        """Where no colour shows a surface, its glyphs come in pairs."""
        if surface.direction in _DIRECTIONS:
            arrows = (_PLATES if surface.boost else _BELTS)[self._ascii]
            return arrows[_DIRECTIONS.index(surface.direction)]
        glyph = kind.glyph or '"'
        return glyph if self._base.depth == 256 and not self._ascii else 2 * glyph

    def _add_ramps(self) -> None:
        """With chevrons that point uphill, on those that lead to or from the own level."""
        terrain, palette = self.terrain, self._base
        for index, ramp in enumerate(terrain.data.ramps or ()):
            if ramp.start < len(terrain.tiles) and self._level in (ramp.start, ramp.end):
                pattern = _RAMPS[_DIRECTIONS.index(RAMP_DIRECTIONS[ramp.dir])]
                floor = _Floor(palette[ColorRole.RAMP], palette[ColorRole.UPHILL], pattern)
                self._add_floor(terrain.ramps[ramp.start] == index, floor)

    def _add_walls(self) -> None:
        walls, tiles = self.terrain.walls[self._level], self.terrain.tiles[self._level]
        self.cells[walls] = ColorRole.WALL
        for tile, rgb in self._tile_colors.items():
            if len(self._walls) < WALL_COLORS - 1 and (where := walls & (tiles == tile)).any():
                look = (
                    self._color(rgb, ground_colors.WALL),
                    self._color(rgb, ground_colors.WALL_EDGE),
                )
                role = self._walls.setdefault(look, ColorRole.WALL + 1 + len(self._walls))
                self.cells[where] = role

    def _add_floor(self, where: NDArray[np.bool_], floor: _Floor) -> None:
        if len(self._floors) < FLOOR_COLORS:
            self._floors.setdefault(floor, ColorRole.MAP_FLOOR + len(self._floors))
        self.cells[where] = self._floors.get(floor, ColorRole.PATCH)

    def _color(self, rgb: Rgb, band: Band) -> int:
        return ground_color(rgb, band, self._base)


def _smooth(cells: ColorRoles, floor: NDArray[np.bool_]) -> None:
    """Evens out a chequered floor, which would flicker, and cost more output than all else."""
    left, own, right = cells[:, :-2], cells[:, 1:-1], cells[:, 2:]
    lone = floor[:, :-2] & floor[:, 1:-1] & (left == right) & (left > own)
    own[lone] = left[lone]


map_style = lru_cache(maxsize=4)(MapStyle)
