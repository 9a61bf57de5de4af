"""Signing in to a lobby inside the app, and coming back to its rooms."""

import pytest
from textual.events import Paste

from tests.shared_helpers import practice_room
from tests.tui.entry.press_keys import click, press, shown
from tests.tui.running_app import in_match, running
from vimp_tui.guest import Joiner
from vimp_tui.lobby import token_files
from vimp_tui.lobby.target import parse_target
from vimp_tui.practice.lobby.tokens import issue
from vimp_tui.tui.entry import Account
from vimp_tui.tui.play.lobby_flow import play_in_lobby
from vimp_tui.tui.play.options import PlayOptions


@pytest.fixture
async def lobby():
    async with practice_room(opponents=0, require_token=True) as room:
        yield room


async def paste(pilot, text):
    pilot.app.post_message(Paste(text))
    assert text.strip()[-20:] not in await shown(pilot.app, "•••")
    await press(pilot, "enter")


async def test_a_token_is_asked_for_until_a_host_takes_one(lobby):
    origin = parse_target(lobby.url).origin
    token_files.write(origin, await lobby.misbehave("token", nick="Ann", lifetime=-60))
    good = await lobby.misbehave("token", nick="Ann")

    async def flow(app):
        async with Joiner.open(lobby.url) as joiner:
            await play_in_lobby(app, joiner, PlayOptions(), has_menu=False)

    async with running(flow) as pilot:
        app = pilot.app
        await shown(app, "Your token expired at", "0/32")
        await press(pilot, "enter")
        await shown(app, "copy(localStorage.vimpAuthToken)")
        await paste(pilot, "hunter2")
        await shown(app, "That is not a lobby's token")
        await paste(pilot, issue("Eve"))  # the room has another key
        await shown(app, "[ Play ]")
        await press(pilot, "enter")
        await shown(app, "did not accept your token")
        await paste(pilot, f'\n"{good}"\n')
        await shown(app, "[ Play ]", "There is no system keyring")
        await press(pilot, "enter")
        assert (await in_match(app)).name == "Ann" and token_files.read(origin) == good
        await app.run_action("back")
        await shown(app, "You left the match")
        await press(pilot, "escape")
        await shown(app, "Signed in as Ann", "/32")
        await press(pilot, "f4")
        await shown(app, "This lobby keeps no leaderboard")
        await press(pilot, "escape", "f3")
        await click(pilot, "Sign out")
        await shown(app, "You are not signed in. Press F3")
    assert token_files.read(origin) is None


async def test_an_expired_token_in_the_environment_does_not_hide_a_kept_one(lobby, monkeypatch):
    monkeypatch.setenv("VIMP_TOKEN", issue("Old", -60))
    token_files.write(parse_target(lobby.url).origin, issue("New"))
    async with Joiner.open(lobby.url) as joiner:
        account = Account(joiner)
        await account.look_up("Player")
    assert (account.nick, account.problem) == ("New", "")
