"""The one way from a server's address to a guest in a room."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Self

from vimp_tui.errors import CoreError, JoinError
from vimp_tui.guest.connection import Connection
from vimp_tui.guest.guest import Guest
from vimp_tui.lobby.client import Room, ServerClient, open_server
from vimp_tui.lobby.token_choice import TokenChooser
from vimp_tui.local.built_game import is_game
from vimp_tui.local.game import LocalGame
from vimp_tui.local.open_game import open_game
from vimp_tui.local.server import FIRST_ROOM, open_local
from vimp_tui.local.settings import RoomSettings
from vimp_tui.protocol.form import Answer
from vimp_tui.protocol.link_interface import Link
from vimp_tui.util.monotonic_time import now_ms
from vimp_tui.world.events_to_world import Viewpoint
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.profile import Profile


class Joiner:
    """An open server, with the steps that bring a guest into one of its rooms.

    `join` takes them all. A caller that has something to do in between, or many guests for one
    game, takes them itself: `pick_room`, `load_game`, `make_guest` and `connection`.
    """

    def __init__(self, server: ServerClient, tokens: TokenChooser) -> None:
        self.server = server
        self.tokens = tokens

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        target: str,
        *,
        ca: str | Path | None = None,
        insecure: bool = False,
        token: str | None = None,
        dev_login: str | None = None,
        look_up_token: bool = True,
    ) -> AsyncIterator[Self]:
        """Opens a server, or hosts a game's folder. `TokenChooser` explains the last options."""
        if is_game(target):
            with open_game(target) as game:
                async with cls.hosting(game, {FIRST_ROOM: game.settings()}) as joiner:
                    yield joiner
            return
        async with open_server(target, ca=ca, insecure=insecure) as server:
            yield cls(server, TokenChooser(server, token, dev_login, look_up_token))

    @classmethod
    @asynccontextmanager
    async def hosting(
        cls, game: LocalGame, rooms: Mapping[str, RoomSettings]
    ) -> AsyncIterator[Self]:
        """Hosts a local match for each of the rooms. `server` is then a `LocalServer`."""
        async with open_local(game, rooms) as server:
            yield cls(server, TokenChooser(server))

    @asynccontextmanager
    async def join(
        self,
        name: str,
        room_id: str | None = None,
        *,
        profile: Profile | None = None,
        answers: Mapping[str, Answer] = {},
    ) -> AsyncIterator[Guest]:
        """Enters a room as a spectator, and leaves it politely at the end."""
        room = await self.pick_room(room_id)
        game = await self.load_game(room, profile)
        guest = await self.make_guest(game, name, answers=answers)
        async with self.connection(guest, room):
            yield guest

    async def pick_room(self, room_id: str | None = None) -> Room:
        """The room with that id or the one in the address, or else the emptiest."""
        return await self.server.room(room_id)

    async def load_game(self, room: Room, profile: Profile | None = None) -> Game:
        """Downloads and compiles the game core. Do it first: a host's pings do not wait."""
        manifest = await self.server.manifest(room.game)
        game = Game(manifest, await self.server.core(manifest), profile)
        try:
            await asyncio.to_thread(lambda: game.module)
        except CoreError as error:
            raise JoinError(str(error), error.cause) from error
        return game

    async def make_guest(
        self,
        game: Game,
        name: str,
        *,
        token: str | None = None,
        answers: Mapping[str, Answer] | None = {},
        view: Viewpoint | None = None,
        clock: Callable[[], float] = now_ms,
    ) -> Guest:
        """A guest with its token chosen, ready for listeners. `token` is one of its own."""
        token = await self.tokens.choose(name, token)
        return Guest(game, name, token=token, answers=answers, view=view, clock=clock)

    def connection(
        self,
        guest: Guest,
        room: Room,
        *,
        source: str | None = None,
        wrap: Callable[[Link], Link] | None = None,
        person: bool = False,
    ) -> Connection:
        """The guest's connection to the room, not yet opened. `Connection` explains the options."""
        return Connection(guest, self.server, room, source=source, wrap=wrap, person=person)
