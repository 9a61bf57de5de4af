"""`vimp-tui replay`, on the capture in recordings/."""

import re
import sys

import pytest

from tests.capture.released import SAMPLE
from tests.support import ROOT, vimp_tui
from tests.terminal import Terminal
from tests.tui.fake_match import battle, snakes
from vimp_tui import Capture, events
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
    (said,) = [e for e in capture.events("Ann") if isinstance(e, events.ChatLine) and e.name]
    async with Terminal("replay", SAMPLE, "--at", "1s", "--renderer", "ascii") as t:
        await until_at(t, 1)
        assert "paused" in bar(t)
        assert t.text.splitlines()[0].endswith("Ann ")
        for keys, seconds in [("...", 1.1), (",", 1.066), ("\x1b[C", 6.066), ("\x1b[D", 1.066)]:
            t.send(keys)
            await until_at(t, seconds)
        t.send("2c")
        await until_at(t, (said.at - zero) / 1000)
        await t.until("good luck")
        t.send("d")
        await t.until("No later death for Ann")
        t.send("n")
        await t.until("Bob, guest 2 of 3")
        t.send("d")
        await t.until("Bob died")
        t.send("p")
        await t.until("Ann, guest 1 of 3")
        t.send("f")
        await t.until("finiteValues: x is NaN")
        await until_at(t, (capture.failures[0].at - zero) / 1000)
        assert t.text.splitlines()[0].endswith("Bob ")
        t.send("\x1b[A ")
        await t.until(lambda: re.match(r" end +2x", bar(t)))
        column = bar(t).index("=") + 1
        t.send(f"\x1b[<0;{column};30M\x1b[<0;{column};30m")
        await until_at(t, 0)
        t.send("?")
        await t.until("next failed check")
        t.send("q")
        assert await t.finished() == 0
        assert (t.restored, t.afterwards) == (True, "")


async def test_a_cut_file_plays_with_a_warning(tmp_path):
    (tmp_path / "cut.mcap").write_bytes(SAMPLE.read_bytes()[:-9000])
    async with Terminal("replay", tmp_path / "cut.mcap", "--guest", "Bob", "--at", "2s") as t:
        await t.until("The file is cut")
        await t.until("health")
        t.send("\x03")
        assert await t.finished() == 130
        assert re.fullmatch(r"vimp-tui: warning: .*cut.mcap is cut short; .*", t.afterwards)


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
from vimp_tui.capture import Player, Tape
from vimp_tui.tui.render.options import Look
from vimp_tui.tui.replay import watch_worlds

player, worlds = Player(Tape(pathlib.Path(sys.argv[1])), only={0}), []
for frame in range(31):
    player.advance(player.tape.start + 2000 + frame * 1000 / 30)
    worlds.append(player.guests[0].look())
sys.exit(asyncio.run(watch_worlds(worlds, "[/b] a \\x1b[2Jtitle", Look("ascii"))))
"""


async def test_a_list_of_worlds_plays_to_its_end():
    async with Terminal(SAMPLE, command=(sys.executable, "-c", WORLDS)) as t:
        await t.until(lambda: bar(t).startswith(" end") and "#" in t.text)
        assert "[/b] a [2Jtitle" in t.text
        last = t.text.splitlines()[1:-1]
        t.send("\x1b[H")
        await t.until(lambda: position(t) == 0 and t.text.splitlines()[1:-1] != last)
        t.send("q")
        assert await t.finished() == 0


def test_a_round_arena_is_shown_by_halves_also_where_no_profile_names_it():
    world = snakes().guest.look()
    world.profile = INFERRED
    assert _span(world) == world.terrain.width / 2 != _span(battle().guest.look())


def test_clock_text():
    times = map(clock_text, (-1, 65_259, 3_599_999, 3_665_250))
    assert list(times) == ["0:00.00", "1:05.25", "59:59.99", "1:01:05.25"]
