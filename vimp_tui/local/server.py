"""`LocalServer`, which gives guests a local game through the interface of a server's client."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

from yarl import URL

from vimp_tui.errors import JoinError, UsageError, unknown_name
from vimp_tui.lobby.client import Room, ServerClient, ServerConfig
from vimp_tui.lobby.http import Http
from vimp_tui.lobby.target import Target
from vimp_tui.local.game import LocalGame
from vimp_tui.local.match import LocalMatch
from vimp_tui.local.pacing import RealTimePacer, VirtualPacer
from vimp_tui.local.settings import RoomSettings
from vimp_tui.protocol.messages import MAX_MESSAGE_BYTES
from vimp_tui.text import file_name, sanitize
from vimp_tui.util.virtual_loop import VirtualLoop

FIRST_ROOM = "room1"


def local_origin(game: LocalGame) -> URL:
    """What reports and captures show in place of an address. It names no folder."""
    return URL.build(scheme="local", host=file_name(game.id).lower())


def local_room(game: LocalGame, id: str, settings: RoomSettings) -> Room:
    return Room(id, sanitize(game.id, 64), size=settings.room.get("maxPlayers"))


class LocalServer(ServerClient):
    """The rooms of a local game, which guests see as a dedicated server's. `open_local` makes it.

    `matches` and `pacers` are by the room's id.
    """

    def __init__(self, game: LocalGame) -> None:
        http = _GameFiles(game)
        super().__init__(Target(http.origin), http, ServerConfig("dedicated", game.id))
        self.game = game
        self.matches: dict[str, LocalMatch] = {}
        self.pacers: dict[str, RealTimePacer | VirtualPacer] = {}

    async def rooms(self) -> list[Room]:
        return [local_room(self.game, id, each.settings) for id, each in self.matches.items()]

    async def room(self, id: str | None = None) -> Room:
        rooms = {room.id: room for room in await self.rooms()}
        if id and id not in rooms:
            raise UsageError(unknown_name("room", id, rooms))
        room = rooms[id] if id else next(iter(rooms.values()))
        if crash := self.matches[room.id].crash:
            raise JoinError(str(crash), crash.cause)
        return room

    async def core(self, manifest: dict[str, Any]) -> bytes:
        """Never from the cache, since a build may change its core under the same name."""
        return self.game.for_guests().wasm

    async def start_room(self, id: str, settings: RoomSettings) -> None:
        match = self.matches[id] = await asyncio.to_thread(LocalMatch, self.game, settings)
        loop = asyncio.get_running_loop()
        if isinstance(loop, VirtualLoop):
            self.pacers[id] = VirtualPacer(match, loop)
        else:
            self.pacers[id] = RealTimePacer(match)

    def close(self) -> None:
        for pacer in self.pacers.values():
            pacer.close()
        for match in self.matches.values():
            match.close()


@asynccontextmanager
async def open_local(
    game: LocalGame, rooms: Mapping[str, RoomSettings]
) -> AsyncIterator[LocalServer]:
    """Hosts a match for each room, at the pace of the running loop. The game stays open."""
    server = LocalServer(game)
    try:
        for id, settings in rooms.items():
            await server.start_room(id, settings)
        yield server
    finally:
        server.close()


class _GameFiles(Http):
    """An HTTP client that is answered by a local game, with no socket."""

    def __init__(self, game: LocalGame) -> None:
        self.origin, self.trust, self.credentials = local_origin(game), True, None
        self._game = game

    async def get(
        self,
        reference: str,
        limit: int = MAX_MESSAGE_BYTES,
        *,
        absent: tuple[HTTPStatus, ...] = (),
    ) -> bytes | None:
        return self._game.served(URL(reference).path)
