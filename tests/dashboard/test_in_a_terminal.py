"""The `swarm` command with its dashboard, on a real terminal."""

import json
import sys

from tests.pty_terminal import Terminal


async def test_the_dashboard_shows_a_fault_and_gives_way_to_the_summary(room):
    await room.misbehave("nan")
    async with Terminal("swarm", room.ws_url, "-n", 2, "--for", "5m") as terminal:
        await terminal.until("FAIL   finiteValues")
        await terminal.until("Bots: 2 playing")
        terminal.send("\r")
        await terminal.until("next bot")
        terminal.send("q")
        assert await terminal.finished() == 130
        assert terminal.restored
    assert "FAIL finiteValues  x of 'w1e' 0 is nan" in terminal.afterwards
    assert terminal.afterwards.splitlines()[-1].startswith("INTERRUPTED")


async def test_every_report_is_written_when_the_window_closes(room, tmp_path):
    flags = [f"--{name}={tmp_path / name}" for name in ("json", "html", "junit", "events")]
    async with Terminal("swarm", room.ws_url, "-n", 1, "--for", "5m", *flags) as terminal:
        await terminal.until("Bots: 1 playing")
        terminal.hang_up()
        assert await terminal.finished() == 130
    assert json.loads((tmp_path / "json").read_bytes())["verdict"] == "interrupted"
    assert "<h1>Interrupted</h1>" in (tmp_path / "html").read_text("utf-8")
    assert 'type="interrupted"' in (tmp_path / "junit").read_text("utf-8")
    assert json.loads((tmp_path / "events").read_text().splitlines()[-1])["event"] == "finished"


BROKEN_PANE = """
from vimp_tui.cli import main
from vimp_tui.dashboard import pane_text
pane_text.outcome_lines = None
main()
"""


async def test_a_run_outlives_its_dashboard(room):
    command = sys.executable, "-c", BROKEN_PANE
    async with Terminal("swarm", room.ws_url, "-n", 1, "--for", "5m", command=command) as terminal:
        await terminal.until(lambda: b"\x1b[?1049l" in terminal.output)
        await terminal.until(lambda: "1 of 1 bots in" in terminal.afterwards)
        assert "the dashboard failed; the run goes on" in terminal.afterwards
