"""The screens before a match as they look at 80 × 24. `pytest --snapshot-update` redraws them."""

from types import SimpleNamespace

import msgspec
from yarl import URL

from tests.tui.entry.press_keys import press, shown
from tests.tui.entry.sample_form import PARAMS
from tests.tui.one_screen import Showing, settle
from vimp_tui.errors import JoinError
from vimp_tui.guest import Guest, Joiner
from vimp_tui.lobby.client import Room
from vimp_tui.lobby.target import parse_target
from vimp_tui.lobby.token_choice import TokenChooser
from vimp_tui.protocol.form import Form
from vimp_tui.tui.entry import Account, EntryForm, RoomBrowser, SignInScreen
from vimp_tui.tui.entry.leaderboard import LeaderboardScreen
from vimp_tui.tui.terminal import capabilities
from vimp_tui.world.loaded_game import Game

ORIGIN = URL("https://lobby.example")


class StillLobby:
    """A lobby client with a fixed list, since real rooms have random ids and pings."""

    origin, target = ORIGIN, parse_target(str(ORIGIN))
    needs_token = True

    def __init__(self):
        self.http = SimpleNamespace(socket=self._no_signaling, get=self._leaderboard)

    async def games(self):
        return {"tanks": "Tanks", "snakes": "Snakes"}

    async def rooms(self):
        return [
            Room("k3f9x2ab", "tanks", "pool mini", 8, 8, "DE"),
            Room("77cdq0zm", "snakes", "[b]all welcome[/]", 12, 32, "FI"),
            Room("p2w8hhe1", "tanks", "сад", 1, 6),
        ]

    async def _leaderboard(self, reference):
        points = 100 * len(URL(reference).query["period"])
        nicks = enumerate(("Вера", "Ann", "[b]Bob[/]"), 1)
        best = [{"place": n, "nick": nick, "rank": points * 6 // n} for n, nick in nicks]
        return msgspec.json.encode({"leaderboard": best, "total": 212})

    async def _no_signaling(self, *arguments):
        raise JoinError("no signaling")


def signed_out():
    return Account(Joiner(StillLobby(), TokenChooser(StillLobby())))


def test_the_room_browser(snap_compare):
    app = Showing(lambda: RoomBrowser(StillLobby(), signed_out()))
    assert snap_compare(app, run_before=lambda pilot: settle(pilot, "3 rooms", "p2w8hhe1"))


def test_signing_in(snap_compare):
    assert snap_compare(Showing(lambda: SignInScreen(signed_out())), run_before=settle)


def test_the_leaderboard(snap_compare):
    app = Showing(
        lambda: LeaderboardScreen(StillLobby(), {"a": "Tanks", "b": "Snakes"}, "b", "ann")
    )

    async def next_period(pilot):
        await shown(app, "You are in place 2")
        await press(pilot, "right")
        await settle(pilot, "[This month]", "next period")

    assert snap_compare(app, run_before=next_period)


def entry_form():
    guest = Guest(Game({"id": "sample"}, b""), "", answers=None)
    guest._machine.form = msgspec.convert({"params": PARAMS, "texts": {"title": "Sample"}}, Form)
    return EntryForm(guest, ORIGIN)


def test_the_entry_form(snap_compare):
    async def submit_empty(pilot):
        await settle(pilot, "Name")
        await press(pilot, "enter")
        await settle(pilot, "Name", "! ")

    assert snap_compare(Showing(entry_form), run_before=submit_empty)


async def test_16_colours_can_be_read_whatever_the_terminals_own_two_are(monkeypatch):
    monkeypatch.setattr(capabilities, "color_depth", lambda app: 16)
    async with Showing(entry_form).run_test(size=(80, 24)) as pilot:
        await settle(pilot, "Name", "#00ff00")
        strips = pilot.app.screen._compositor.render_strips()
    assert not [
        text
        for strip in strips
        for text, style, _ in strip
        if style.bgcolor.is_default or (text.strip() and style.color.is_default)
    ]
