"""The summary, the progress lines and the event stream."""

import io
import json
import math
import sys
from pathlib import Path

import pytest

from tests.report.helpers import report
from tests.report.sample_results import HOSTILE, MARKUP, assert_harmless, failed, finding, passed
from vimp_tui.cli.swarm_outputs import OutputOptions, OutputWriter
from vimp_tui.errors import UsageError
from vimp_tui.report.shared_formatting import number
from vimp_tui.scenario import AutomaticExport
from vimp_tui.swarm import events


@pytest.fixture(autouse=True)
def _no_export(monkeypatch):
    """The samples name captures that do not exist."""
    monkeypatch.setattr(AutomaticExport, "run", lambda *arguments: None)


async def test_a_failure_comes_last_with_its_place_and_the_verdict(capsys):
    await report(failed())
    lines = capsys.readouterr().out.splitlines()
    at = lines.index("FAIL finiteValues  boom (found 7 times)")
    assert lines[at + 1 : at + 3] == ["  room boom, bot boom, seq 360, value boom", "  said boom"]
    assert at > lines.index("Checks  1 failed, 21 passed, 1 skipped")
    assert lines[-1] == "FAILED: boom"


async def test_quiet_leaves_only_the_verdict_of_a_good_run(capsys):
    await report(passed(), [events.Sampled(1, {}), events.Notice(1, "wait")], quiet=True)
    assert capsys.readouterr() == ("PASSED: all held\n", "")


@pytest.mark.parametrize("output", ["json", "events"])
async def test_stdout_is_left_to_a_machine_that_asked_for_it(capsys, output):
    await report(passed(), [events.Notice(1, "a")], **{output: Path("-")})
    out, err = capsys.readouterr()
    assert json.loads(out)["version"] == 1 and err.endswith("PASSED: all held\n")


async def test_progress_lines_thin_out_over_a_night(capsys):
    await report(passed(), [events.Sampled(at, {}) for at in range(8 * 3600)])
    lines = capsys.readouterr().err.splitlines()
    assert lines[1] == "  0:05  measuring (0:18 left): 2 of 2 bots in, 30 frames/s"
    assert 8 * 60 < len(lines) < 9 * 60


async def test_a_flood_of_drops_is_counted_and_leaving_is_not_printed(capsys):
    drops = [events.BotEnded(1, "here", f"Bot{i}", "lost", "gone", True) for i in range(300)]
    await report(passed(), [events.BotEnded(1, "here", "Ann", "left", "", True), *drops])
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == "  0:01  Bot0 dropped out: gone"
    assert len(lines) == 21 and "and 280 more" in lines[-1]


async def test_hostile_text_stays_text(capsys, tmp_path):
    run_events = [
        events.BotEnded(1, HOSTILE, HOSTILE, "lost", HOSTILE, True),
        events.CheckFailed(2, finding(HOSTILE)),
        events.BotCustomEvent(3, "here", "Ann", "said", {HOSTILE: [math.nan, "\ud800"]}, "", 1),
    ]
    await report(failed(HOSTILE), run_events, events=tmp_path / "events.jsonl")
    for stream in capsys.readouterr():
        assert_harmless(stream)
        assert MARKUP in stream
    lines = (tmp_path / "events.jsonl").read_text("ascii").splitlines()
    ended, check, custom = map(json.loads, lines)
    assert (ended["event"], ended["version"]) == ("ended", 1)
    assert list(custom["value"].values()) == [[None, ""]]
    assert_harmless(ended["bot"] + check["finding"]["messages"][0] + next(iter(custom["value"])))


async def test_a_terminal_that_is_not_utf8_gets_the_summary_too(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    await report(failed("漢字"))
    assert sys.stdout.buffer.getvalue().endswith(b"FAILED: ??\n")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
async def test_a_full_disk_costs_only_that_file(capsys, tmp_path):
    full, junit = Path("/dev/full"), tmp_path / "new" / "junit.xml"
    await report(passed(), [events.Notice(1, "a")] * 3, events=full, html=full, junit=junit)
    out, err = capsys.readouterr()
    assert err.count("the event stream stops here") == err.count("cannot write /dev/full") == 1
    assert junit.exists() and out.endswith("PASSED: all held\n")


async def test_a_dashboard_with_no_terminal_is_refused():
    with pytest.raises(UsageError, match="needs a terminal"):
        await OutputWriter(OutputOptions(dashboard=True)).__aenter__()


def test_numbers_are_short():
    values = None, 0, 0.00001, 0.1234, 29.96, 99.96, 1234.5
    assert [number(each) for each in values] == ["-", "0", "0", "0.123", "30", "100", "1,234"]
