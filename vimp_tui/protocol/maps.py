"""The map (MAP_DATA) as a host sends it: lengths not yet scaled, angles in degrees, no name."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from vimp_tui.errors import ProtocolError
from vimp_tui.protocol.messages import parse

MAX_MAP_SIDE = 1024
MAX_SHEET_BYTES = 4 << 20

_Tile = Annotated[int, Meta(ge=-(2**31), lt=2**31)]
_Row = Annotated[list[_Tile], Meta(max_length=MAX_MAP_SIDE)]
_Grid = Annotated[list[_Row], Meta(max_length=MAX_MAP_SIDE)]
_Length = Annotated[float, Meta(ge=1e-3, le=1e6)]
_Level = Annotated[int, Meta(ge=0, le=7)]


class Body(msgspec.Struct, frozen=True):
    """A movable body. `position` is its corner."""

    position: tuple[float, float]
    width: _Length
    height: _Length
    angle: float = 0
    level: _Level = 0


class Level(msgspec.Struct, frozen=True):
    """An upper storey of a map: its grid of tiles, and which of them are floor and wall."""

    map: _Grid
    floor: list[_Tile] = []
    walls: list[_Tile] = []


# The step in x and y for each of a ramp's directions.
RAMP_DIRECTIONS = {"north": (0, -1), "south": (0, 1), "west": (-1, 0), "east": (1, 0)}


class Ramp(msgspec.Struct, frozen=True):
    """A slope: the cells of `tile` on level `start` climb toward `dir`, to level `end`."""

    tile: _Tile
    dir: Literal["north", "south", "west", "east"]
    start: _Level = msgspec.field(default=0, name="from")
    end: _Level = msgspec.field(default=1, name="to")


class MapData(msgspec.Struct, frozen=True, rename="camel"):
    """A map: a grid of tiles, each `step` wide, with its bodies, spawn points and levels."""

    map: _Grid
    step: _Length
    scale: _Length = 1
    set_id: str | None = None
    physics_static: list[_Tile] = []
    physics_dynamic: Annotated[list[Body], Meta(max_length=256)] = []
    layers: dict[str, list[_Tile]] = {}
    respawns: dict[str, list[Annotated[list[float], Meta(min_length=2)]]] = {}
    levels: dict[_Level, Level] | None = None
    ramps: Annotated[list[Ramp], Meta(max_length=256)] | None = None
    resume: bool = False
    raw: dict[str, Any] = {}

    def __repr__(self) -> str:
        width = max(map(len, self.map), default=0)
        return f"<MapData {width}x{len(self.map)} cells, teams={[*self.respawns]}>"


class TileSheet(msgspec.Struct, frozen=True):
    """The image that holds a map's tiles, and each tile's x, y, width and height in it.

    `img` is a path in the game's folder of images, which it cannot leave.
    """

    img: Annotated[str, Meta(max_length=200, pattern=r"^\w[\w .@+-]*(/\w[\w .@+-]*)*\Z")]
    frames: list[tuple[float, float, float, float]]


def read_tile_sheet(raw_map: Mapping[str, Any]) -> TileSheet | None:
    """None if the map has none that is valid: it can be played without one."""
    try:
        return msgspec.convert(raw_map.get("spriteSheet"), TileSheet)
    except msgspec.ValidationError:
        return None


def read_map(payload: bytes | msgspec.Raw) -> MapData:
    data: MapData = parse(payload, MapData, "map")
    if not any(data.map):
        raise ProtocolError("the host sent a map with no cells")
    return msgspec.structs.replace(data, raw=parse(payload, dict, "map"))
