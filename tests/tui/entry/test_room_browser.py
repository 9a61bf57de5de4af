"""The room browser, against a practice lobby."""

import re
from contextlib import asynccontextmanager

import pytest
from textual.events import Key, Paste
from textual.widgets import DataTable

import vimp_tui
from tests.shared_helpers import practice_room
from tests.tui.entry.press_keys import press, type_text, until
from vimp_tui.guest import Joiner
from vimp_tui.tui.entry import Account, RoomBrowser
from vimp_tui.tui.terminal.app import TerminalApp


@pytest.fixture
async def lobby():
    """Three rooms of two places: one empty, one with a guest, and one full."""
    async with practice_room(opponents=0, rooms=3, size=2) as lobby:
        _, busy, full = lobby.room_ids
        async with (
            vimp_tui.connect(lobby.url, name="Ann", room=busy),
            vimp_tui.connect(lobby.url, name="Bob", room=full),
            vimp_tui.connect(lobby.url, name="Cid", room=full),
        ):
            yield lobby


@asynccontextmanager
async def browsing(target):
    picked = []
    async with Joiner.open(target) as joiner, TerminalApp().run_test() as pilot:
        browser = RoomBrowser(joiner.server, Account(joiner), quick_play=True)
        await pilot.app.push_screen(browser, picked.append)
        yield pilot, picked


def column(pilot, name):
    return [str(cell) for cell in pilot.app.screen.query_one(DataTable).get_column(name)]


def status(pilot):
    return str(pilot.app.screen.query_one("#status").content)


async def test_listing_pinging_searching_and_quick_play(lobby):
    empty, busy, full = lobby.room_ids
    async with browsing(lobby.url) as (pilot, picked):
        await until(lambda: column(pilot, "Players") == ["1/2", "0/2", "2/2 full"])
        await until(lambda: all(re.fullmatch(r"\d+ ms", each) for each in column(pilot, "Ping")))
        await press(pilot, "pagedown", "enter")
        assert (picked, column(pilot, "Room")) == ([], [busy, empty, full])
        await type_text(pilot, "zzzz")
        await until(lambda: "No room matches" in status(pilot))
        await press(pilot, "enter", "escape")
        await type_text(pilot, f"#/practice/{empty.upper()}")
        await until(lambda: column(pilot, "Room") == [empty])
        await press(pilot, "escape")
        await until(lambda: len(column(pilot, "Room")) == 3)
        # Enter must not overtake a link that arrives with it, and join the first room.
        pilot.app.post_message(Paste(f"{lobby.url}/#/practice/{empty}"))
        pilot.app.post_message(Key("enter", "\r"))
        await until(lambda: picked)
        assert picked[0].id == empty
    async with browsing(f"{lobby.url}/#/Practice") as (pilot, picked):
        await until(lambda: picked)
        assert picked[0].id == busy


async def test_a_lobby_that_fails_is_reported(room):
    await room.misbehave("http", path="/servers", status=500, body="")
    async with browsing(room.url) as (pilot, picked):
        await until(lambda: "trying again" in status(pilot))
        await press(pilot, "f2", "tab", "down", "enter", "escape")
        await until(lambda: picked)
        assert picked == [None]
