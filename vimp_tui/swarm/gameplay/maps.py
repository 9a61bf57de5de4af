"""Names the maps that a host sends, and finds places on them."""

import asyncio
import hashlib
import logging
import math
from collections.abc import Mapping

import msgspec
import numpy as np

from vimp_tui.errors import VimpError
from vimp_tui.lobby.client import ServerClient
from vimp_tui.protocol.maps import MapData, read_map
from vimp_tui.swarm.gameplay_result import MapLayout
from vimp_tui.text import sanitize
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.terrain import Terrain

log = logging.getLogger(__name__)

HEATMAP_SIDE = 48  # cells along a map's width, and along its height
MAX_WALLS_SIDE = 256
MAX_TEAMS, MAX_SPAWNS = 16, 128
MAX_NAME = 80
FETCH_TIMEOUT_S = 10
# By its first frame an actor may have moved this far from its spawn point, as a share of the map.
SPAWN_TOLERANCE = 0.02


class MapNames:
    """The names of a game's maps. A host sends a map with no name, so its content tells."""

    def __init__(self, known: Mapping[str, MapData] = {}, only: str | None = None) -> None:
        self._names = {_digest(data): name for name, data in known.items()}
        self._only = only

    @classmethod
    async def fetch(cls, server: ServerClient, game: Game) -> "MapNames":
        try:
            async with asyncio.timeout(FETCH_TIMEOUT_S):
                served = await server.maps(game.manifest)
            if len(served) == 1:  # then the name holds even for an arena that changes its size
                return cls(only=next(iter(served)))
            return cls({name: read_map(msgspec.json.encode(each)) for name, each in served.items()})
        except (VimpError, TimeoutError) as error:
            log.info("the maps of %s will have no names: %s", game.id, error)
            return cls()

    def name_of(self, data: MapData) -> str:
        if self._only:
            return sanitize(self._only, MAX_NAME)
        digest = _digest(data)
        return sanitize(self._names.get(digest, f"unnamed {digest}"), MAX_NAME)


class MapPlaces:
    """The spawn points and the heatmap's cells of a map, at the size that it has now."""

    def __init__(self, data: MapData) -> None:
        self.terrain = terrain = Terrain(data)
        self.spawns = _usable_spawns(terrain)
        self._tolerance = max(terrain.cell, SPAWN_TOLERANCE * max(terrain.width, terrain.height))

    def cell_at(self, x: float, y: float) -> int | None:
        """The heatmap's cell, counted row by row. None for what is no number."""
        if not math.isfinite(x + y):
            return None
        column = min(max(int(x / self.terrain.width * HEATMAP_SIDE), 0), HEATMAP_SIDE - 1)
        row = min(max(int(y / self.terrain.height * HEATMAP_SIDE), 0), HEATMAP_SIDE - 1)
        return row * HEATMAP_SIDE + column

    def spawn_at(self, x: float, y: float) -> tuple[str, int] | None:
        """The team and index of the spawn point that is at this place, if one is."""
        distances = (
            (math.hypot(x - point[0], y - point[1]), team, index)
            for team, points in self.spawns.items()
            for index, point in enumerate(points)
        )
        distance, team, index = min(distances, default=(math.inf, "", 0))
        return (team, index) if distance <= self._tolerance else None

    def layout(self, disc: bool) -> MapLayout:
        terrain = self.terrain
        step = math.ceil(max(terrain.rows, terrain.columns) / MAX_WALLS_SIDE)
        rows = np.where(terrain.walls[0, ::step, ::step], "#", ".").tolist()
        walls = [] if disc else ["".join(row) for row in rows]
        return MapLayout(terrain.width, terrain.height, disc, walls, self.spawns)


def _usable_spawns(terrain: Terrain) -> dict[str, list[tuple[float, float]]]:
    def on_map(value: float, side: float) -> float:
        return round(min(max(value, 0), side), 2)

    return {
        sanitize(team, MAX_NAME): [
            (on_map(x, terrain.width), on_map(y, terrain.height)) for x, y in points[:MAX_SPAWNS]
        ]
        for team, points in list(terrain.spawns.items())[:MAX_TEAMS]
    }


def _digest(data: MapData) -> str:
    content = msgspec.json.encode([data.map, data.respawns])
    return hashlib.blake2b(content, digest_size=4).hexdigest()
