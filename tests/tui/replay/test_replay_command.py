"""`vimp-tui replay`, on the capture in recordings/."""

import re
import sys

import pytest

from tests.capture.released_capture_path import SAMPLE
from tests.pty_terminal import Terminal
from tests.shared_helpers import ROOT, vimp_tui
from tests.tui.frozen_match import battle, snakes
from vimp_tui import Capture, events
from vimp_tui.tui.match.kills import KILL_CODE
from vimp_tui.tui.replay.simulation_screen import _span
from vimp_tui.tui.replay.time_controls import clock_text
from vimp_tui.world.profile import INFERRED


def bar(terminal):
    return terminal.text.splitlines()[-1]


def position(terminal):
    found = re.search(r"(\d+):([\d.]+) / ", bar(terminal))
    return found and int(found[1]) * 60 + float(found[2])


async def until_at(terminal, seconds):
    await terminal.until(lambda: position(terminal) == pytest.approx(seconds, abs=0.015))


async def test_every_key_moves_through_the_capture():
    capture = Capture(SAMPLE)
    zero = capture.guests[0].joined
    lines = [each for each in capture.events("Ann") if isinstance(each, events.ChatLine)]
    (said,) = [line for line in lines if line.name]
    killed_at = (next(line for line in lines if line.code == KILL_CODE).at - zero) / 1000
    options = "--at", "1s", "--renderer", "ascii", "--low-bandwidth"
    async with Terminal("replay", SAMPLE, *options) as terminal:
        await until_at(terminal, 1)
        assert "paused" in bar(terminal)
        assert terminal.text.splitlines()[0].endswith("Ann ")
        for keys, seconds in [("...", 1.1), (",", 1.066), ("\x1b[C", 6.066), ("\x1b[D", 1.066)]:
            terminal.send(keys)
            await until_at(terminal, seconds)
        terminal.send("2c")
        await until_at(terminal, (said.at - zero) / 1000)
        await terminal.until("good luck")
        terminal.send("d")
        await terminal.until("No later death for Ann")
        terminal.send("n")
        await terminal.until("Bob, guest 2 of 3")
        terminal.send("d")
        await terminal.until("Bob died")
        terminal.send("p")
        await terminal.until("Ann, guest 1 of 3")
        terminal.send("f")
        await terminal.until("finiteValues: x is NaN")
        await until_at(terminal, (capture.failures[0].at - zero) / 1000)
        assert terminal.text.splitlines()[0].endswith("Bob ")
        terminal.send("\x1b[A ")
        await terminal.until(lambda: re.match(r" end +2x", bar(terminal)))
        column = bar(terminal).index("=") + 1
        terminal.send(f"\x1b[<0;{column};30M\x1b[<0;{column};30m")
        await until_at(terminal, 0)
        terminal.send("k")
        await terminal.until("killed Bob")
        await until_at(terminal, killed_at)
        before = terminal.text.splitlines()[2:-1]
        terminal.send("++++v\x1b[C")
        await terminal.until("free camera")
        await terminal.until(lambda: terminal.text.splitlines()[2:-1] != before)
        terminal.send("v?")
        await terminal.until("next failed check")
        await until_at(terminal, killed_at)  # the arrow moved the camera, and not the time
        terminal.send("q")
        assert await terminal.finished() == 0
        assert (terminal.restored, terminal.afterwards) == (True, "")


async def test_a_cut_file_plays_with_a_warning(tmp_path):
    (tmp_path / "cut.mcap").write_bytes(SAMPLE.read_bytes()[:-9000])
    async with Terminal(
        "replay", tmp_path / "cut.mcap", "--guest", "Bob", "--at", "2s"
    ) as terminal:
        await terminal.until("The file is cut")
        await terminal.until("health")
        terminal.send("\x03")
        assert await terminal.finished() == 130
        assert re.fullmatch(r"vimp-tui: warning: .*cut.mcap is cut short; .*", terminal.afterwards)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([ROOT / "LICENSE"], "is not a vimp-tui capture"),
        ([SAMPLE, "--guest", "Anne"], "did you mean 'Ann'"),
        ([SAMPLE], "replay needs a terminal"),
    ],
)
async def test_bad_use_is_one_line(arguments, message):
    code, _, err = await vimp_tui("replay", *arguments)
    assert (code, err.count("\n")) == (2, 1)
    assert message in err


async def test_a_bot_repeats_its_recorded_commands_and_another_does_not(room, tmp_path):
    await vimp_tui("swarm", room.url, "-n", 2, "--for", "2s", "--record", tmp_path)
    (path,) = tmp_path.glob("*.mcap")
    code, out, _ = await vimp_tui("replay", path, "--bot", "wander")
    assert (code, out.rpartition(": ")[2]) == (0, "the same commands as recorded\n")
    code, out, _ = await vimp_tui("replay", path, "--bot", "idle")
    assert code == 1
    assert "differs from the recording" in out


WORLDS = """
import asyncio, pathlib, sys
from vimp_tui.capture import CaptureReader, Replayer
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.replay import watch_worlds

replayer, worlds = Replayer(CaptureReader(pathlib.Path(sys.argv[1])), only={0}), []
for frame in range(31):
    replayer.advance(replayer.reader.start + 2000 + frame * 1000 / 30)
    worlds.append(replayer.guests[0].look())
sys.exit(asyncio.run(watch_worlds(worlds, "[/b] a \\x1b[2Jtitle", RenderOptions("ascii"))))
"""


async def test_a_list_of_worlds_plays_to_its_end():
    async with Terminal(SAMPLE, command=(sys.executable, "-c", WORLDS)) as terminal:
        await terminal.until(lambda: bar(terminal).startswith(" end") and "#" in terminal.text)
        assert "[/b] a [2Jtitle" in terminal.text
        last = terminal.text.splitlines()[1:-1]
        terminal.send("\x1b[H")
        await terminal.until(
            lambda: position(terminal) == 0 and terminal.text.splitlines()[1:-1] != last
        )
        terminal.send("q")
        assert await terminal.finished() == 0


def test_a_round_arena_is_shown_by_halves_also_where_no_profile_names_it():
    world = snakes().guest.look()
    world.profile = INFERRED
    assert _span(world) == world.terrain.width / 2 != _span(battle().guest.look())


def test_clock_text():
    times = map(clock_text, (-1, 65_259, 3_599_999, 3_665_250))
    assert list(times) == ["0:00.00", "1:05.25", "59:59.99", "1:01:05.25"]
