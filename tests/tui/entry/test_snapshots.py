"""The two screens as they look at 80 × 24. `pytest --snapshot-update` redraws them."""

from types import SimpleNamespace

import msgspec
from yarl import URL

from tests.tui.entry.sample_form import PARAMS
from vimp_tui.errors import JoinError
from vimp_tui.guest import Guest, Joiner
from vimp_tui.lobby.client import Room
from vimp_tui.lobby.target import parse_target
from vimp_tui.lobby.token_choice import TokenChooser
from vimp_tui.protocol.form import Form
from vimp_tui.tui.entry import Account, EntryForm, RoomBrowser
from vimp_tui.tui.terminal.app import TerminalApp
from vimp_tui.world.loaded_game import Game

ORIGIN = URL("https://lobby.example")


class Showing(TerminalApp):
    """An app that shows one screen."""

    def __init__(self, make_screen):
        super().__init__()
        self._make_screen = make_screen

    def on_mount(self):
        self.push_screen(self._make_screen())


class StillLobby:
    """A lobby client with a fixed list, since real rooms have random ids and pings."""

    origin, target = ORIGIN, parse_target(str(ORIGIN))
    needs_token = True

    def __init__(self):
        self.http = SimpleNamespace(socket=self._no_signaling)

    async def games(self):
        return {"tanks": "Tanks", "snakes": "Snakes"}

    async def rooms(self):
        return [
            Room("k3f9x2ab", "tanks", "pool mini", 8, 8, "DE"),
            Room("77cdq0zm", "snakes", "[b]all welcome[/]", 12, 32, "FI"),
            Room("p2w8hhe1", "tanks", "сад", 1, 6),
        ]

    async def _no_signaling(self, *arguments):
        raise JoinError("no signaling")


def signed_out():
    return Account(Joiner(StillLobby(), TokenChooser(StillLobby())))


async def _settle(pilot):
    await pilot.pause()
    for field in pilot.app.screen.query("Input"):
        field.cursor_blink = False
    await pilot.pause()


def test_the_room_browser(snap_compare):
    assert snap_compare(
        Showing(lambda: RoomBrowser(StillLobby(), signed_out())), run_before=_settle
    )


def test_the_entry_form(snap_compare):
    guest = Guest(Game({"id": "sample"}, b""), "", answers=None)
    guest._machine.form = msgspec.convert({"params": PARAMS, "texts": {"title": "Sample"}}, Form)

    async def submit_empty(pilot):
        await _settle(pilot)
        await pilot.press("enter")
        await pilot.pause()

    assert snap_compare(Showing(lambda: EntryForm(guest, ORIGIN)), run_before=submit_empty)
