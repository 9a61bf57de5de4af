"""The dashboard, run without a terminal over made-up results."""

from collections import deque
from functools import partialmethod

from rich.text import Text
from textual.app import App

import vimp_tui
from tests.report.sample_results import ESCAPES, FakeRun, assert_harmless, failed, passed
from tests.tui.entry.press_keys import click, press, shown, until
from vimp_tui.dashboard.app import Dashboard, DashboardApp

SAMPLES = deque({"bots": 2, "frame_rate": rate} for rate in (30, 15, 0))


async def test_the_dashboard_follows_the_run_and_q_stops_it():
    run, log = FakeRun(passed()), deque()
    app = DashboardApp(run, SAMPLES, log)
    async with app.run_test(size=(100, 30)) as pilot:
        await shown(app, "healthy so far", "2 of 2 bots in", "█▅▁", "Bots: 2 playing")
        run.current_result = failed()
        log.append(Text("Bot0 dropped out"))
        await shown(app, "2 failing", "FAIL   finiteValues", "1 failed", "Bot0 dropped out")
        await pilot.press("q")
        assert run.interrupted


def test_a_failing_run_at_80_by_24(snap_compare):
    result = failed()
    result.checks[:] = [x for x in result.checks if x.status == "fail"]  # others come and go
    app = DashboardApp(FakeRun(result), SAMPLES, deque([Text("Bot0 dropped out")]))

    async def drawn(pilot):
        for draw in (app._draw_readings, app._draw_header, app._draw_bots, app._draw_outcomes) * 2:
            draw()
            await pilot.pause(0)
        await shown(app, "2 failing", "1 failed", "dropped out", "stop the run")

    assert snap_compare(app, run_before=drawn)


async def test_hostile_text_stays_text_on_a_small_screen_too():
    app = DashboardApp(FakeRun(failed(f"[/][b]x {ESCAPES}")), SAMPLES, deque())
    async with app.run_test(size=(80, 24), notifications=True) as pilot:
        assert_harmless(await shown(app, "[/][b]x"))
        await pilot.press("enter")
        assert_harmless(await shown(app, "[/][b]x", "is not in a room"))
        await pilot.resize_terminal(12, 4)
        await pilot.press("escape")
        await pilot.resize_terminal(80, 24)
        await shown(app, "Checks: ")


def shows_whole_map(screen):
    return screen._composer.camera.shows_all_of(screen.guest.view.terrain)


async def test_any_bots_map_can_be_watched(room):
    async with vimp_tui.connect(room.ws_url, name="Ann") as guest:
        app = DashboardApp(FakeRun(passed(), guest), SAMPLES, deque())
        async with app.run_test(size=(80, 24), notifications=True) as pilot:
            await shown(app, "Bot1")
            await press(pilot, "enter")
            await shown(app, "Bot0 runs in another process")
            await click(pilot, "Bot1")
            await click(pilot, "Bot1")
            await shown(app, "Ann", "next bot")
            await press(pilot, "+", "+", "+", "+")
            await until(lambda: guest.view.terrain and not shows_whole_map(app.screen))
            await press(pilot, "m")
            await until(lambda: shows_whole_map(app.screen))
            await press(pilot, "right", "tab")
            await shown(app, "> Ann")
            await press(pilot, "escape", "escape")
            await shown(app, "Bots: 2 playing")


async def test_a_fault_in_the_dashboard_is_reported_as_ours_and_the_run_goes_on(
    monkeypatch, caplog
):
    monkeypatch.setattr(DashboardApp, "on_mount", lambda self: {}["seq"])
    monkeypatch.setattr(DashboardApp, "run_async", partialmethod(App.run_async, headless=True))
    run = FakeRun(passed())
    async with Dashboard().showing(run):
        assert "a fault in the dashboard: KeyError: 'seq'" in caplog.text
    assert not run.interrupted
