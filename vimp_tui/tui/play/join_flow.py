"""The steps of `vimp-tui play`: pick a room, fill in the form, join a team, and play."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from textual.screen import Screen

from vimp_tui.guest import Guest, Joiner, join_team
from vimp_tui.lobby.client import Room, ServerClient
from vimp_tui.lobby.keychain import keyring_notice_to
from vimp_tui.protocol import events
from vimp_tui.tui.match.network_stats import DIVERGENCE
from vimp_tui.tui.match.play_screen import PlayScreen
from vimp_tui.tui.match.recent_events import MatchLog
from vimp_tui.tui.play.app import PlayApp
from vimp_tui.tui.play.options import PlayOptions
from vimp_tui.tui.play.record_toggle import RecordToggle
from vimp_tui.world.events_to_world import View

T = TypeVar("T")

DEFAULT_NAME = "Player"


async def join_and_play(
    app: PlayApp, joiner: Joiner, options: PlayOptions, on_match_start: Callable[[], None]
) -> None:
    """Returns if the player turns back before the match. Raises what ends the guest."""
    server = joiner.server
    with keyring_notice_to(app.show_step):
        token = await joiner.tokens.choose(_name(options))
    if (room := await _pick_room(app, joiner, options, token is not None)) is None:
        return
    app.show_step(f"Loading {room.game}")
    shows_form = options.name is None and options.target is not None
    game = await joiner.load_game(room, options.profile)
    guest = await joiner.make_guest(
        game, _name(options), answers=None if shows_form else {}, view=View(game, DIVERGENCE)
    )
    match_log = MatchLog(guest)
    recording = await RecordToggle.of(server, room, match_log, options.record)
    app.after_exit.append(recording.report)
    if shows_form:
        guest.on(events.FormOffered, lambda _: _show_form(app, guest, server))
    app.show_step(f"Joining {guest.game.title}")
    async with recording, joiner.connection(guest, room, person=True):
        if options.team is not None or options.target is None:
            await join_team(guest, options.team)
        app.push_screen(PlayScreen(match_log, app.render_options, options.keyset, recording))
        on_match_start()
        await guest.until(lambda: False, timeout=None)  # until it ends, or we are cancelled


async def try_joining(joiner: Joiner, options: PlayOptions) -> None:
    """Enters and leaves with no screen, so that a script still learns why it could not join."""
    async with joiner.join(_name(options), options.room, profile=options.profile) as guest:
        if options.team is not None:
            await join_team(guest, options.team)


async def _pick_room(
    app: PlayApp, joiner: Joiner, options: PlayOptions, logged_in: bool
) -> Room | None:
    server = joiner.server
    settled = options.room or options.name is not None or server.target.room
    if settled or server.dedicated or options.target is None:
        return await joiner.pick_room(options.room)
    from vimp_tui.tui.entry import RoomBrowser

    return await _answer_of(app, RoomBrowser(server, logged_in))


def _name(options: PlayOptions) -> str:
    return DEFAULT_NAME if options.name is None else options.name


def _show_form(app: PlayApp, guest: Guest, server: ServerClient) -> None:
    """Only at first: after a change of host, the guest repeats its answers by itself."""
    from vimp_tui.tui.entry import EntryForm

    if guest.answers is None:
        form = EntryForm(guest, server.origin)
        app.push_screen(form, lambda admitted: None if admitted else app.action_leave(0))


async def _answer_of(app: PlayApp, screen: Screen[T]) -> T | None:
    answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
    app.push_screen(screen, lambda value: None if answer.done() else answer.set_result(value))
    return await answer
