"""Contract rule E4, which checks that a layered map's levels and ramps fit together."""

from collections.abc import Iterator

from vimp_tui.doctor.contract.lenient_map_structs import Cell, LooseLevel, LooseMap, LooseRamp
from vimp_tui.doctor.contract.observed_game import CannotCheck, ObservedGame
from vimp_tui.protocol.maps import RAMP_DIRECTIONS

MAX_LEVELS = 8


def map_layers(observed: ObservedGame) -> Iterator[str]:
    """the levels, ramps and edges of every layered map fit together"""
    layered = {name: each for name, each in observed.maps().items() if each.levels}
    if not layered:
        raise CannotCheck("no map has levels")
    for name, each in layered.items():
        yield from (f"map {name!r}: {fault}" for fault in _faults(each))
    observed.need_all_maps()


def _faults(map: LooseMap) -> Iterator[str]:
    upper = map.levels
    numbers = [str(number + 1) for number in range(len(upper))]
    if len(upper) >= MAX_LEVELS or set(upper) != set(numbers):
        yield f"levels must be numbered from 1 with no gap, up to {MAX_LEVELS - 1}"
        return
    if map.level_height is not None and map.level_height <= 0:
        yield "levelHeight must be above 0"
    levels = [map.ground, *(upper[number] for number in numbers)]
    for number, level in enumerate(levels):
        faults = [_volumes(level), _upper(map, levels[:number], level) if number else ()]
        yield from (f"level {number} {fault}" for each in faults for fault in each)
    yield from _ramps(map.ramps, levels)
    for team, points in map.respawns.items():
        for point in points:
            if len(point) not in (3, 4) or (point[3:] and point[3] >= len(levels)):
                yield f"spawn {point} of {team!r} is not x, y, angle and perhaps one of the levels"
    for index, body in enumerate(map.physics_dynamic):
        if body.level >= len(levels):
            yield f"body {index} is on level {body.level}, which does not exist"


def _volumes(level: LooseLevel) -> Iterator[str]:
    for layer, height in level.volumes.items():
        if layer not in level.layers:
            yield f"has a volume for layer {layer}, which it lacks"
        elif not 0 < height <= MAX_LEVELS:
            yield f"gives layer {layer} a height of {height:g}, not above 0 and up to {MAX_LEVELS}"


def _upper(map: LooseMap, below: list[LooseLevel], level: LooseLevel) -> Iterator[str]:
    if [len(row) for row in level.map] != [len(row) for row in map.map]:
        yield "is not the size of the ground"
    for tile in sorted(set(level.walls) - set(level.floor)):
        yield f"has wall tile {tile}, which is missing from its floor"
    if (frames := map.sprite_sheet.frames) is not None:
        for tile in sorted({tile for tiles in level.layers.values() for tile in tiles}):
            if not 0 <= tile < len(frames):
                yield f"draws tile {tile}, which the sprite sheet lacks"
    beside = {(x + dx, y + dy) for x, y in level.walkable for dx, dy in RAMP_DIRECTIONS.values()}
    for cell in sorted(beside - level.slab):
        landing = next((each for each in reversed(below) if cell in each.slab), below[0])
        if cell not in landing.walkable:
            yield f"has an open edge over {cell}, where nothing can land; put a wall there"


def _ramps(ramps: list[LooseRamp], levels: list[LooseLevel]) -> Iterator[str]:
    taken: set[Cell] = set()
    for index, ramp in enumerate(ramps):
        low, high = sorted((ramp.start, ramp.end))
        if ramp.dir not in RAMP_DIRECTIONS or not 0 <= low < high < len(levels):
            yield f"ramp {index} must lead {', '.join(RAMP_DIRECTIONS)}, between two of the levels"
            continue
        cells = set() if ramp.tile is None else levels[ramp.start].cells.get(ramp.tile, set())
        if not cells:
            yield f"ramp {index} has tile {ramp.tile}, which is nowhere on level {ramp.start}"
        dx, dy = RAMP_DIRECTIONS[ramp.dir]
        exits = {(x + dx, y + dy) for x, y in cells} - cells
        if blocked := exits - levels[ramp.end].walkable:
            yield f"ramp {index} ends at {min(blocked)}, where level {ramp.end} has no open floor"
        if any(cells & level.slab for level in levels[low + 1 : high]):
            yield f"ramp {index} passes through the floor of a level in between"
        if shared := cells & taken:
            yield f"ramp {index} shares {min(shared)} with an earlier ramp"
        taken |= cells
