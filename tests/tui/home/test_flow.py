"""From the home screen to a match or a recording, and back."""

import json

import pytest
from textual.events import Paste

from tests.pty_terminal import Terminal
from tests.shared_helpers import vimp_tui
from tests.tui.entry.press_keys import click, press, shown, type_text, until
from tests.tui.running_app import in_match, running
from vimp_tui.errors import JoinError
from vimp_tui.files.read import state_dir
from vimp_tui.practice.lobby.tokens import issue
from vimp_tui.tui.home import nearby
from vimp_tui.tui.home.flow import run_home
from vimp_tui.tui.play import join_flow
from vimp_tui.tui.play.history import read_history
from vimp_tui.tui.terminal.settings import Settings


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


async def test_only_a_terminal_gets_the_home_screen():
    code, out, _ = await vimp_tui()
    assert code == 2 and out.startswith("Usage: vimp-tui")
    async with Terminal(size=(80, 24)) as terminal:
        await terminal.until("Recordings")
        terminal.send("q")
        assert await terminal.finished() == 0
        assert terminal.restored and not terminal.afterwards


@pytest.mark.slow
async def test_a_pasted_server_a_lost_match_and_its_recording(room):
    address = room.ws_url.replace("://", "://ann:hunter2@")
    async with running(run_home) as pilot:
        app = pilot.app
        await shown(app, "Paste an address")
        app.post_message(Paste(f"\n{address}\n"))
        assert "hunter2" not in await shown(app, "***@127.0.0.1")
        await press(pilot, "enter")
        await shown(app, "[ Play ]")
        await type_text(pilot, "Ann")
        await press(pilot, "enter")
        first = await in_match(app)
        await press(pilot, "f6", "ctrl+p")  # the match may end under the palette too
        await room.misbehave("kick", code=3)
        await shown(app, "idle", "You played Practice", "Saved recordings/", "> Ann")
        await click(pilot, "Play again")
        assert (await in_match(app, after=first)).name == "Ann"
        await app.run_action("back")
        await shown(app, "You left the match")
        await press(pilot, "down", "enter")
        await shown(app, f"2 {room.ws_url}", "-practice-")
        await press(pilot, "3")
        await until(lambda: hasattr(app.screen, "playback"))
        await press(pilot, "q")
        await shown(app, "Recordings")
        await press(pilot, "up", "delete")
    assert "hunter2" not in (state_dir() / "history.json").read_text()
    assert not read_history().servers and len(read_history().captures) == 1


async def test_choices_are_remembered_and_failures_come_back_as_a_line(monkeypatch):
    started = []

    async def play_practice(app, options, has_menu, **room):
        started.append(room)
        raise JoinError("the practice room has stopped")

    monkeypatch.setattr(join_flow, "play_practice", play_practice)
    token = issue("Ann")
    async with running(run_home) as pilot:
        await shown(pilot.app, "< yard >")
        await press(pilot, "down", "right")
        await click(pilot, "< 3")
        await press(pilot, "tab", "down", "left", "1")
        await shown(pilot.app, "! The practice room has stopped", "< maze >", "< 2 >", "< ascii >")
        pilot.app.post_message(Paste(token))
        await shown(pilot.app, "*****")
        await press(pilot, "enter")
        assert token[-20:] not in await shown(pilot.app, "! That is a token")
    assert started == [{"map": "maze", "opponents": 2}]
    assert Settings().one_of("renderer", ["ascii"]) == "ascii"


def test_which_folders_hold_a_game(tmp_path):
    assert nearby.game_here() is None
    (tmp_path / "manifest.json").write_text('{"name": "a browser extension"}')
    assert nearby.game_here() is None
    (tmp_path / "package.json").write_text('{"devDependencies": {"vimp-engine": "^0.14"}}')
    assert nearby.game_here().maps == []
    manifest = {"title": "Mine\x1b", "entries": {}, "maps": {"list": ["a", "b"]}}
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/manifest.json").write_text(
        json.dumps(manifest | {"roomDefaults": {"map": "b"}})
    )
    assert nearby.game_here() == ("Mine", ["b", "a"])
