"""The home screen and the summary at 80 × 24. `pytest --snapshot-update` redraws them."""

import time
from pathlib import Path

import pytest

from tests.tui.frozen_match import battle
from tests.tui.one_screen import Showing, settle
from vimp_tui.errors import Disconnected
from vimp_tui.tui.home.nearby import FolderGame, Recording
from vimp_tui.tui.home.screen import HomeScreen, HomeState
from vimp_tui.tui.play.history import History, RecentServer
from vimp_tui.tui.play.summary import MatchSummary, SummaryScreen
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.terminal import capabilities


def home():
    hours_ago = time.time() - 2.5 * 3600
    servers = [RecentServer(each, hours_ago) for each in ("https://lobby.example", "http://[::1]")]
    recording = Recording(Path("20260102-150405-tanks.mcap"), hours_ago - 86_400)
    state = HomeState("servers", problem="the room is full")
    return HomeScreen(state, History(servers), FolderGame("[b]Mine", ["arena"]), [recording])


@pytest.mark.parametrize(
    ("theme", "depth"),
    [("dark", 256), ("light", 16), ("dark", 0)],
    ids=["dark", "light-16", "no-color"],
)
def test_the_home_screen(snap_compare, monkeypatch, theme, depth):
    monkeypatch.setattr(capabilities, "color_depth", lambda app: depth)
    if not depth:
        monkeypatch.setenv("NO_COLOR", "1")
    assert snap_compare(Showing(home, RenderOptions(theme=theme)), run_before=settle)


def test_the_summary(snap_compare):
    ending = Disconnected("the room was closed")
    summary = MatchSummary(battle().guest, 192_000, ending, [Path("recordings/match.mcap")])
    app = Showing(lambda: SummaryScreen(summary, RenderOptions("blocks", "dark")))
    assert snap_compare(app, run_before=lambda pilot: settle(pilot, "> Ann"))
