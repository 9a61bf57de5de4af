"""A person's way into a room and out again."""

import asyncio
import gc
import sys
from typing import TypeVar

from textual.screen import Screen

from vimp_tui.guest import Guest, Joiner, join_team
from vimp_tui.lobby.client import Room, ServerClient
from vimp_tui.protocol import events
from vimp_tui.tui.match.match_log import MatchLog
from vimp_tui.tui.match.network_stats import DIVERGENCE
from vimp_tui.tui.match.play_screen import PlayScreen
from vimp_tui.tui.play.app import PlayApp, PlayOptions, ServerAccess
from vimp_tui.tui.play.recording import RecordToggle
from vimp_tui.world.view import View

T = TypeVar("T")

DEFAULT_NAME = "Player"


async def visit(app: PlayApp) -> None:
    """Returns if the player turns back before the match. Raises what ends the guest."""
    play_options = app.play_options
    async with app.server_access.joiner(play_options.target) as joiner:
        server = joiner.server
        token = await joiner.tokens.choose(_name(play_options))
        if (room := await _pick_room(app, joiner, token is not None)) is None:
            return
        app.show_step(f"Loading {room.game}")
        by_hand = play_options.name is None and play_options.target is not None
        game = await joiner.load_game(room, play_options.profile)
        guest = await joiner.make_guest(
            game, _name(play_options), answers=None if by_hand else {}, view=View(game, DIVERGENCE)
        )
        feed = MatchLog(guest)
        app.record_toggle = await RecordToggle.of(server, room, feed, play_options.record)
        if by_hand:
            guest.on(events.FormOffered, lambda _: _show_form(app, guest, server))
        app.show_step(f"Joining {guest.game.title}")
        async with app.record_toggle, joiner.connection(guest, room, person=True):
            if play_options.team is not None or play_options.target is None:
                await join_team(guest, play_options.team)
            app.push_screen(PlayScreen(feed, app.look, play_options.keyset, app.record_toggle))
            gc.freeze()  # a full collection of all that was imported would cost several pictures
            gc.set_threshold(10_000)
            sys.setswitchinterval(0.001)  # keys and pictures each pass through a thread
            await guest.until(lambda: False, timeout=None)  # until it ends, or we are cancelled


async def try_joining(play_options: PlayOptions, server_access: ServerAccess) -> None:
    """Enters and leaves with no screen, so that a script still learns why it could not join."""
    async with (
        server_access.joiner(play_options.target) as joiner,
        joiner.join(_name(play_options), play_options.room, profile=play_options.profile) as guest,
    ):
        if play_options.team is not None:
            await join_team(guest, play_options.team)


async def _pick_room(app: PlayApp, joiner: Joiner, logged_in: bool) -> Room | None:
    play_options, server = app.play_options, joiner.server
    settled = play_options.room or play_options.name is not None or server.target.room
    if settled or server.dedicated or play_options.target is None:
        return await joiner.pick_room(play_options.room)
    from vimp_tui.tui.entry import RoomBrowser

    return await _answer_of(app, RoomBrowser(server, logged_in))


def _name(play_options: PlayOptions) -> str:
    return DEFAULT_NAME if play_options.name is None else play_options.name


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
