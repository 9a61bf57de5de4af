"""Reads which tiles of a map have a surface, such as mud, and which bodies are props.

The engine hands a map's `game` fields on without reading them. This is the layout that its author's
games give them. What does not fit it belongs to some other layout, and is passed over.
"""

import logging
from collections.abc import Mapping
from itertools import islice
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec

from vimp_tui.protocol.maps import RAMP_DIRECTIONS, MapData
from vimp_tui.text import sanitize
from vimp_tui.world.profile import Surface

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_SURFACE_TILES = 64


class MapSurface(NamedTuple):
    """A surface as it lies on a map: its name, its direction, and what the profile says of it."""

    name: str
    direction: tuple[int, int]  # a step in x and y, or (0, 0)
    speed: float
    grip: float
    push: float
    boost: float


class _Directed(msgspec.Struct):
    """The long form of a tile's surface."""

    type: str
    dir: Literal["north", "south", "west", "east"] | None = None


class _MapFields(msgspec.Struct):
    """A map's `game` field. Surfaces go by level, and then by tile."""

    surfaces: dict[int, dict[int, Any]] = {}


class _BodyFields(msgspec.Struct):
    """A body's `game` field."""

    prop: str | None = None


def read_surfaces(data: MapData, known: Mapping[str, Surface]) -> dict[tuple[int, int], MapSurface]:
    """By level and tile. A surface that is not `known` has its name, and no effect."""
    fields = _fitting(data.raw.get("game") or {}, _MapFields) or _MapFields()
    entries = (
        ((level, tile), entry)
        for level, tiles in fields.surfaces.items()
        for tile, entry in tiles.items()
    )
    surfaces = {}
    for place, entry in islice(entries, MAX_SURFACE_TILES):
        if named := _Directed(entry) if isinstance(entry, str) else _fitting(entry, _Directed):
            kind = known.get(named.type, Surface())
            direction = RAMP_DIRECTIONS[named.dir] if named.dir else (0, 0)
            effects = kind.speed, kind.grip, kind.push, kind.boost
            surfaces[place] = MapSurface(sanitize(named.type, 32), direction, *effects)
    return surfaces


def read_props(data: MapData) -> dict[str, str]:
    """The name of each body that is a prop, by its row's id."""
    return {
        f"d{index}": sanitize(fields.prop, 32)
        for index, body in enumerate(data.raw.get("physicsDynamic") or ())
        if (fields := _fitting(body.get("game") or {}, _BodyFields)) and fields.prop
    }


def _fitting(value: object, kind: type[T]) -> T | None:
    try:
        return msgspec.convert(value, kind, str_keys=True)
    except msgspec.ValidationError as error:
        log.debug("passed over a `game` field of the map: %s", error)
        return None
