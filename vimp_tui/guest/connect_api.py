"""`connect`: from an address to a guest in the match."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from vimp_tui.errors import CoreError, JoinError
from vimp_tui.guest.connection import Connection
from vimp_tui.guest.guest import Guest
from vimp_tui.guest.teams import join_team
from vimp_tui.lobby.client import ServerClient, open_server
from vimp_tui.lobby.token_choice import choose_token
from vimp_tui.protocol.form import Answer
from vimp_tui.world.game import Game
from vimp_tui.world.profile import Profile, read_profile

TEAM_WAIT_S = 3


async def load_game(server: ServerClient, game_id: str, profile: Profile | None = None) -> Game:
    """Downloads and compiles a game's core. Do this before joining: pings do not wait."""
    manifest = await server.manifest(game_id)
    game = Game(manifest, await server.core(manifest), profile)
    try:
        await asyncio.to_thread(lambda: game.module)
    except CoreError as error:
        raise JoinError(str(error), error.cause) from error
    return game


@asynccontextmanager
async def connect(
    target: str,
    *,
    name: str = "Guest",
    team: str | None = None,
    room: str | None = None,
    token: str | None = None,
    dev_login: str | None = None,
    ca: str | Path | None = None,
    insecure: bool = False,
    answers: Mapping[str, Answer] | None = None,
    profile: str | Path | None = None,
) -> AsyncIterator[Guest]:
    """Enters a room and joins `team`, or the smallest playing one. Leaves politely at the end.

    With neither `token` nor `dev_login`, it uses VIMP_TOKEN or the token that `login` kept.
    """
    chosen_profile = read_profile(Path(profile)) if profile else None
    async with open_server(target, ca=ca, insecure=insecure) as server:
        chosen = await server.room(room)
        game = await load_game(server, chosen.game, chosen_profile)
        token = await choose_token(server, name, token=token, dev_login=dev_login)
        guest = Guest(game, name, token=token, answers=answers or {})
        async with Connection(guest, server, chosen):
            joined = await join_team(guest, team)
            if joined in guest.stat.config.bodies.values():
                with suppress(TimeoutError):  # a full team leaves the guest a spectator
                    await guest.until(lambda: guest.team == joined, timeout=TEAM_WAIT_S)
            yield guest
