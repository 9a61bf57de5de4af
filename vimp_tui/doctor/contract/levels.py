"""Rule E4: a layered map's levels and ramps fit together."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import msgspec

from vimp_tui.doctor.contract.served import Served, Unseen

MAX_LEVELS = 8
HEADINGS = {"north": (0, -1), "south": (0, 1), "west": (-1, 0), "east": (1, 0)}

Cell = tuple[int, int]


class _Level(msgspec.Struct, frozen=True, rename="camel", dict=True):
    map: list[list[int]] = []
    floor: list[int] = []
    walls: list[int] = []
    layers: dict[str, list[int]] = {}
    volumes: dict[str, float] | None = None

    @cached_property
    def cells(self) -> dict[int, set[Cell]]:
        """By tile."""
        cells = defaultdict(set)
        for y, row in enumerate(self.map):
            for x, tile in enumerate(row):
                cells[tile].add((x, y))
        return dict(cells)

    @cached_property
    def slab(self) -> set[Cell]:
        return self._cells_of(set(self.floor))

    @cached_property
    def walkable(self) -> set[Cell]:
        return self._cells_of(set(self.floor) - set(self.walls))

    def _cells_of(self, tiles: set[int]) -> set[Cell]:
        return {cell for tile in tiles for cell in self.cells.get(tile, ())}


class _Ramp(msgspec.Struct, frozen=True, rename="camel"):
    tile: int
    dir: str = ""
    start: int = msgspec.field(default=0, name="from")
    end: int = msgspec.field(default=1, name="to")


class _Body(msgspec.Struct, frozen=True, rename="camel"):
    level: int = 0


class _Sheet(msgspec.Struct, frozen=True, rename="camel"):
    frames: list[Any] | None = None


class _Map(_Level, frozen=True, dict=True):
    levels: dict[str, _Level] | None = None
    level_height: float | None = None
    physics_static: list[int] = []
    physics_dynamic: list[_Body] = []
    ramps: list[_Ramp] | None = None
    respawns: dict[str, list[list[float]]] = {}
    sprite_sheet: _Sheet | None = None


def map_layers(served: Served) -> Iterator[str]:
    """the levels, ramps and edges of every layered map fit together"""
    layered = {name: each for name, each in served.maps(_Map).items() if each.levels}
    if not layered:
        raise Unseen("no map has levels")
    for name, each in layered.items():
        yield from (f"map {name!r}: {fault}" for fault in _faults(each))
    served.need_all_maps()


def _faults(map: _Map) -> Iterator[str]:
    upper = map.levels or {}
    numbers = [str(number + 1) for number in range(len(upper))]
    if len(upper) >= MAX_LEVELS or set(upper) != set(numbers):
        yield f"levels must be numbered from 1 with no gap, up to {MAX_LEVELS - 1}"
        return
    if map.level_height is not None and map.level_height <= 0:
        yield "levelHeight must be above 0"
    tiles = list({tile for row in map.map for tile in row})
    ground = _Level(map.map, tiles, map.physics_static, map.layers, map.volumes)
    levels = [ground, *(upper[number] for number in numbers)]
    for number, level in enumerate(levels):
        faults = [_volumes(level), _upper(map, levels[:number], level) if number else ()]
        yield from (f"level {number} {fault}" for each in faults for fault in each)
    yield from _ramps(map.ramps or [], levels)
    for team, points in map.respawns.items():
        for point in points:
            if len(point) not in (3, 4) or (point[3:] and point[3] >= len(levels)):
                yield f"spawn {point} of {team!r} is not x, y, angle and perhaps one of the levels"
    for index, body in enumerate(map.physics_dynamic):
        if body.level >= len(levels):
            yield f"body {index} is on level {body.level}, which does not exist"


def _volumes(level: _Level) -> Iterator[str]:
    for layer, height in (level.volumes or {}).items():
        if layer not in level.layers:
            yield f"has a volume for layer {layer}, which it lacks"
        elif not 0 < height <= MAX_LEVELS:
            yield f"gives layer {layer} a height of {height:g}, not above 0 and up to {MAX_LEVELS}"


def _upper(map: _Map, below: list[_Level], level: _Level) -> Iterator[str]:
    if [len(row) for row in level.map] != [len(row) for row in map.map]:
        yield "is not the size of the ground"
    for tile in sorted(set(level.walls) - set(level.floor)):
        yield f"has wall tile {tile}, which is missing from its floor"
    if map.sprite_sheet and (frames := map.sprite_sheet.frames) is not None:
        for tile in sorted({tile for tiles in level.layers.values() for tile in tiles}):
            if not 0 <= tile < len(frames):
                yield f"draws tile {tile}, which the sprite sheet lacks"
    beside = {(x + dx, y + dy) for x, y in level.walkable for dx, dy in HEADINGS.values()}
    for cell in sorted(beside - level.slab):
        landing = next((each for each in reversed(below) if cell in each.slab), below[0])
        if cell not in landing.walkable:
            yield f"has an open edge over {cell}, where nothing can land; put a wall there"


def _ramps(ramps: list[_Ramp], levels: list[_Level]) -> Iterator[str]:
    taken: set[Cell] = set()
    for index, ramp in enumerate(ramps):
        low, high = sorted((ramp.start, ramp.end))
        if ramp.dir not in HEADINGS or not 0 <= low < high < len(levels):
            yield f"ramp {index} must lead {', '.join(HEADINGS)}, between two of the levels"
            continue
        cells = levels[ramp.start].cells.get(ramp.tile, set())
        if not cells:
            yield f"ramp {index} has tile {ramp.tile}, which is nowhere on level {ramp.start}"
        dx, dy = HEADINGS[ramp.dir]
        exits = {(x + dx, y + dy) for x, y in cells} - cells
        if blocked := exits - levels[ramp.end].walkable:
            yield f"ramp {index} ends at {min(blocked)}, where level {ramp.end} has no open floor"
        if any(cells & level.slab for level in levels[low + 1 : high]):
            yield f"ramp {index} passes through the floor of a level in between"
        if shared := cells & taken:
            yield f"ramp {index} shares {min(shared)} with an earlier ramp"
        taken |= cells
