"""The ways from the player's choice to a match: on a server, or in the practice room."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from vimp_tui.guest import Joiner, join_team
from vimp_tui.lobby.keychain import keyring_notice_to
from vimp_tui.practice import practice_room
from vimp_tui.tui.play.app import PlayApp
from vimp_tui.tui.play.history import remember_server
from vimp_tui.tui.play.options import PlayOptions
from vimp_tui.tui.play.session import PlaySession


async def play_on_server(
    app: PlayApp, joiner: Joiner, options: PlayOptions, ca: Path | None, has_menu: bool
) -> None:
    """Returns when the player goes back. `PlaySession.run` explains `has_menu`.

    The server is remembered, with `ca`, the file of the certificate that it was opened with.
    """
    remember_server(replace(joiner.server.target, origin=joiner.server.origin), ca)
    if options.name is None and not joiner.server.dedicated:
        from vimp_tui.tui.play.lobby_flow import play_in_lobby  # its tables take time to import

        await play_in_lobby(app, joiner, options, has_menu)
        return
    with keyring_notice_to(app.show_step):
        await joiner.tokens.choose(options.name_or_default)
    session = PlaySession(app, options, asks=True)
    await session.run(lambda: _play(session, joiner), has_menu)


async def play_practice(app: PlayApp, options: PlayOptions, has_menu: bool, **room: Any) -> None:
    """Each match has a new practice room, with the options in `room`."""
    session = PlaySession(app, options, asks=False)

    async def play() -> None:
        app.show_step("Starting the practice room")
        async with practice_room(**room) as started, Joiner.open(started.url) as joiner:
            await _play(session, joiner)

    await session.run(play, has_menu)


async def try_joining(joiner: Joiner, options: PlayOptions) -> None:
    """Enters and leaves with no screen, so that a script still learns why it could not join."""
    name = options.name_or_default
    async with joiner.join(name, options.room, profile=options.profile) as guest:
        if options.team is not None:
            await join_team(guest, options.team)


async def _play(session: PlaySession, joiner: Joiner) -> None:
    room = await joiner.pick_room(session.options.room)
    async with session.entered(joiner, room) as match_log:
        await match_log.guest.until(lambda: False, timeout=None)  # until it ends, or is cancelled
