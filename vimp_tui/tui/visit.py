"""A person's way into a room and out again."""

import asyncio
import gc
import sys
from typing import TypeVar

from textual.screen import Screen

from vimp_tui.guest import Connection, Guest, join_team, load_game
from vimp_tui.net.server import Room, Server
from vimp_tui.protocol import events
from vimp_tui.tui.match.feed import Feed
from vimp_tui.tui.match.network import DIVERGENCE
from vimp_tui.tui.match.playing import PlayScreen
from vimp_tui.tui.play import Door, PlayApp, Wishes
from vimp_tui.tui.taping import Taping
from vimp_tui.world.view import View

T = TypeVar("T")

DEFAULT_NAME = "Player"


async def visit(app: PlayApp) -> None:
    """Returns if the player turns back before the match. Raises what ends the guest."""
    wishes = app.wishes
    async with app.door.open(wishes.target) as server:
        token = await app.door.token_for(server, _name(wishes))
        if (room := await _pick_room(app, server, token is not None)) is None:
            return
        app.show_step(f"Loading {room.game}")
        by_hand = wishes.name is None and wishes.target is not None
        guest = await _make_guest(wishes, token, server, room, by_hand)
        feed = Feed(guest)
        app.taping = await Taping.of(server, room, feed, wishes.record)
        if by_hand:
            guest.on(events.FormOffered, lambda _: _show_form(app, guest, server))
        app.show_step(f"Joining {guest.game.title}")
        async with app.taping, Connection(guest, server, room, person=True):
            if wishes.team is not None or wishes.target is None:
                await join_team(guest, wishes.team)
            app.push_screen(PlayScreen(feed, app.look, wishes.keyset, app.taping))
            gc.freeze()  # a full collection of all that was imported would cost several pictures
            gc.set_threshold(10_000)
            sys.setswitchinterval(0.001)  # keys and pictures each pass through a thread
            await guest.until(lambda: False, timeout=None)  # until it ends, or we are cancelled


async def try_joining(wishes: Wishes, door: Door) -> None:
    """Enters and leaves with no screen, so that a script still learns why it could not join."""
    async with door.open(wishes.target) as server:
        room = await server.room(wishes.room)
        token = await door.token_for(server, _name(wishes))
        guest = await _make_guest(wishes, token, server, room, by_hand=False)
        async with Connection(guest, server, room):
            if wishes.team is not None:
                await join_team(guest, wishes.team)


async def _pick_room(app: PlayApp, server: Server, logged_in: bool) -> Room | None:
    wishes = app.wishes
    settled = wishes.room or wishes.name is not None or server.target.room
    if settled or server.dedicated or wishes.target is None:
        return await server.room(wishes.room)
    from vimp_tui.tui.entry import RoomBrowser

    return await _answer_of(app, RoomBrowser(server, logged_in))


def _name(wishes: Wishes) -> str:
    return DEFAULT_NAME if wishes.name is None else wishes.name


async def _make_guest(
    wishes: Wishes, token: str | None, server: Server, room: Room, by_hand: bool
) -> Guest:
    game = await load_game(server, room.game, wishes.profile)
    view = View(game, DIVERGENCE)
    return Guest(game, _name(wishes), token=token, answers=None if by_hand else {}, view=view)


def _show_form(app: PlayApp, guest: Guest, server: Server) -> None:
    """Only at first: after a change of host, the guest repeats its answers by itself."""
    from vimp_tui.tui.entry import EntryForm

    if guest.answers is None:
        form = EntryForm(guest, server.origin)
        app.push_screen(form, lambda admitted: None if admitted else app.action_leave(0))


async def _answer_of(app: PlayApp, screen: Screen[T]) -> T | None:
    answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
    app.push_screen(screen, lambda value: None if answer.done() else answer.set_result(value))
    return await answer
