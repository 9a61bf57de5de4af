"""The base class of a game that we can host: its files, its settings, and starting a match."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import msgspec
from msgspec.structs import replace

from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.local.crash import StackFrame
from vimp_tui.local.host import Host
from vimp_tui.local.settings import RoomSettings, checked_settings, map_names, room_defaults
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.profile import Profile

SOCKET_PATH = "/game"
# A step or a command that takes this much CPU counts as a hang.
HANG_S = 5


class HostFunction(NamedTuple):
    """A function of a game's host, by its offset in `host_code`."""

    offset: int
    name: str
    was_called: bool


class LocalGame(ABC):
    """A game whose matches we host. Closing it ends all of them."""

    manifest: dict[str, Any]
    hang_s: float = HANG_S
    tracks_coverage = False  # set it before the first match

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def id(self) -> str:
        return str(self.manifest.get("id"))

    @property
    def map_names(self) -> list[str]:
        return map_names(self.manifest)

    @abstractmethod
    def start(self, settings: RoomSettings) -> Host:
        """Starts a match. Blocks, and raises `UsageError` or `HostCrash` if it cannot."""

    @abstractmethod
    def map_data(self, name: str) -> dict[str, Any]:
        """One of `map_names`, as a server serves it."""

    @abstractmethod
    def asset(self, path: str) -> bytes | None:
        """The file at an address under the manifest's `assetsBase`, such as the game core's."""

    @abstractmethod
    def host_code(self) -> str:
        """The text of the game's rules, in which its chat commands are defined."""

    @abstractmethod
    def close(self) -> None: ...

    def start_afresh(self) -> None:
        """Makes sure that the next match shares no process with an earlier one."""
        return

    def take_coverage(self) -> list[HostFunction]:
        """With `tracks_coverage`: the host's functions in matches closed since the last call."""
        return []

    def locate(self, functions: Sequence[HostFunction]) -> list[StackFrame]:
        """The places of functions in the game's source. May raise `HostCrash`."""
        return []

    def settings(
        self, seed: int = 0, map: str | None = None, given: Mapping[str, Any] = {}
    ) -> RoomSettings:
        """A room's settings as a user gave them. Raises `UsageError` for a wrong one."""
        return checked_settings(self.manifest, seed, map, given)

    def completed(self, settings: RoomSettings) -> RoomSettings:
        """The settings with what a match of this game needs besides a user's choices."""
        return settings

    def with_spawn_points(
        self, settings: RoomSettings, points: Mapping[str, Sequence[Sequence[float]]]
    ) -> RoomSettings:
        """Replaces the spawn points of some teams. A point is x, y in the world, and degrees."""
        name = settings.map or room_defaults(self.manifest).get("map") or self.map_names[0]
        data = self.map_data(name)
        respawns, scale = dict(data.get("respawns") or {}), self._map_scale(data)
        for team, places in points.items():
            if team not in respawns:
                raise UsageError(unknown_name("team", team, respawns))
            respawns[team] = [[x / scale, y / scale, turn] for x, y, turn in _points(team, places)]
        maps = {"maps": {name: data | {"respawns": respawns}}}
        return replace(settings, map=name, config=settings.config | maps)

    def for_guests(self, profile: Profile | None = None) -> Game:
        """The game as its guests need it, with its core."""
        address = str(self.manifest["entries"]["wasm"])
        return Game(self.manifest, self.asset(address) or b"", profile)

    def served(self, path: str) -> bytes | None:
        """What a dedicated server of this game answers at an unquoted path, or None for a 404."""
        base = f"/games/{self.id}"
        maps_folders = f"{base}/maps", str(self.manifest.get("mapsBase")).rstrip("/")
        folder, _, name = path.rpartition("/")
        body: object
        if path == "/config":
            version = self.manifest.get("version")
            body = {
                "mode": "dedicated",
                "gameId": self.id,
                "gameVersion": version,
                "wsPath": SOCKET_PATH,
            }
        elif path == "/games/manifest.json":
            body = [self.manifest]
        elif path == f"{base}/manifest.json":
            body = self.manifest
        elif folder in maps_folders and name == "manifest.json":
            body = {"version": self.manifest["maps"].get("version"), "maps": self.map_names}
        elif folder in maps_folders and name in self.map_names:
            body = self.map_data(name)
        else:
            return self.asset(path)
        return msgspec.json.encode(body)

    def _map_scale(self, data: Mapping[str, Any]) -> float:
        """The world's units for each of the map's own."""
        return float(data.get("scale") or 1)


def _points(team: str, places: Sequence[Sequence[float]]) -> list[tuple[float, float, float]]:
    try:
        points = [(float(x), float(y), float(*turn)) for x, y, *turn in places]
    except (TypeError, ValueError):
        points = []
    if not points or not all(math.isfinite(sum(point)) for point in points):
        raise UsageError(f"give {team} a list of (x, y) or (x, y, degrees)")
    return points
