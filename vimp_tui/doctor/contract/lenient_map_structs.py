"""The shape of a map, as the contract's rules read it.

It is looser than `protocol.maps`, which refuses a whole map for what a rule must explain.
"""

from collections import defaultdict
from functools import cached_property
from typing import Any

import msgspec
from msgspec import UNSET

Cell = tuple[int, int]


class LooseLevel(msgspec.Struct, frozen=True, rename="camel", dict=True):
    """One storey of a map: its grid of tiles, and which tiles are floor, wall and drawn."""

    map: list[list[int]] = []
    floor: list[int] = []
    walls: list[int] = []
    layers: dict[str, list[int]] = {}
    volumes: dict[str, float] = {}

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


class LooseRamp(msgspec.Struct, frozen=True):
    """The cells of `tile` on level `start`, which climb toward `dir` to level `end`."""

    tile: int | None = None
    dir: str = ""
    start: int = msgspec.field(default=0, name="from")
    end: int = msgspec.field(default=1, name="to")


class LooseBody(msgspec.Struct, frozen=True):
    """A movable body of a map."""

    img: str | None = None
    level: int = 0
    game: Any = UNSET


class SpriteSheet(msgspec.Struct, frozen=True):
    """The image that a map's tiles are cut from."""

    img: str | None = None
    frames: list[Any] | None = None


class LooseMap(msgspec.Struct, frozen=True, rename="camel"):
    """A map that a server lists or a host sends."""

    map: list[list[int]] = []
    set_id: str | None = None
    sprite_sheet: SpriteSheet = SpriteSheet()
    layers: dict[str, list[int]] = {}
    volumes: dict[str, float] = {}
    physics_static: list[int] = []
    physics_dynamic: list[LooseBody] = []
    respawns: dict[str, list[list[float]]] = {}
    levels: dict[str, LooseLevel] = {}
    level_height: float | None = None
    ramps: list[LooseRamp] = []
    game: Any = UNSET

    @property
    def ground(self) -> LooseLevel:
        """Level 0, which a map keeps in its own fields. All its tiles are floor."""
        tiles = list({tile for row in self.map for tile in row})
        return LooseLevel(self.map, tiles, self.physics_static, self.layers, self.volumes)


def without_nulls(map: dict[str, Any]) -> dict[str, Any]:
    """A map's JSON as the engine reads it: a null counts as absent, except for `game`."""
    kept: dict[str, Any] = _present(map)
    if isinstance(levels := kept.get("levels"), dict):
        kept["levels"] = {number: _present(level) for number, level in levels.items()}
    return kept


def _present(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    return {key: value for key, value in table.items() if value is not None or key == "game"}
