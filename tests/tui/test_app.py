"""However `play` ends or is held up, the terminal and the guest's place are looked after."""

import asyncio
import shlex
import signal
import sys
from pathlib import Path

import psutil
import pytest

from tests.support import COMMAND
from tests.terminal import Terminal
from tests.tui.helpers import playing, sent

CRASHING = """
from vimp_tui.tui.match.play_screen import PlayScreen
def obey(self, command):
    if command == "help":
        self.guest.view.core._self = 0  # a null pointer, on which the core really traps
        return True
    token = "se" + "cret"
    raise RuntimeError("a bug")
PlayScreen.obey = obey
from vimp_tui.cli import main
main()
"""


async def pongs(room, count):
    """Waits for so many more."""

    async def total():
        return sum(each["text"].startswith("[8,") for each in await room.misbehave("received"))

    wanted = await total() + count
    async with asyncio.timeout(60):
        while await total() < wanted:
            await asyncio.sleep(0.1)


@pytest.mark.parametrize("how", ["ctrl+c", signal.SIGTERM, signal.SIGHUP], ids=str)
async def test_an_interruption_leaves_politely(room, how):
    async with playing(room) as terminal:
        await terminal.until("j fire")
        terminal.send("\x03") if how == "ctrl+c" else terminal.signal(how)
        assert await terminal.finished() == 130
        assert terminal.restored and not terminal.afterwards
    await sent(room, "[10,")


async def test_a_closed_window_ends_it_and_its_practice_room():
    async with Terminal("play", size=(80, 24), emulate=False) as terminal:
        await terminal.until(lambda: b"fire" in terminal.output)
        children = psutil.Process(terminal.process.pid).children()
        terminal.hang_up()
        assert await terminal.finished() == 130
    assert children and not psutil.wait_procs(children, 30)[1]


async def test_a_closed_window_keeps_its_recording_and_its_exit_code(room, tmp_path):
    async with playing(room, "--record", tmp_path) as terminal:
        await terminal.until("j fire")
        terminal.hang_up()
        assert await terminal.finished() == 130
    assert list(tmp_path.glob("*.scenario.json"))


@pytest.mark.parametrize(
    ("fault", "arguments", "cause"), [("kick", {"code": 3}, "idle"), ("close_room", {}, "closed")]
)
async def test_an_ending_is_one_line(room, fault, arguments, cause):
    async with playing(room) as terminal:
        await terminal.until("j fire")
        await room.misbehave(fault, **arguments)
        assert await terminal.finished() == 1
        assert terminal.restored
        assert cause in terminal.afterwards and "\n" not in terminal.afterwards


async def test_a_core_that_traps_is_one_line(room):
    async with playing(room, command=(sys.executable, "-c", CRASHING)) as terminal:
        await terminal.until("j fire")
        terminal.send("?")
        assert await terminal.finished() == 1
        assert terminal.restored
        assert "core" in terminal.afterwards and "\n" not in terminal.afterwards


async def test_a_crash_restores_the_terminal_and_shows_no_variables(room):
    async with playing(room, command=(sys.executable, "-c", CRASHING)) as terminal:
        await terminal.until("j fire")
        terminal.send("\t")
        assert await terminal.finished() == 70
        assert terminal.restored
        assert "RuntimeError: a bug" in terminal.afterwards and "\n" not in terminal.afterwards
        saved = Path(terminal.afterwards.rpartition(" ")[2]).read_text()
        assert "in obey" in saved and "secret" not in saved and b"secret" not in terminal.output
    await sent(room, "[10,")


@pytest.mark.slow
async def test_a_terminal_that_stops_reading_holds_up_nothing(room):
    async with playing(room) as terminal:

        async def stall():
            terminal.reading = False
            for turn in range(60):  # each makes Textual itself write, far more than a pty holds
                terminal.resize(80 + turn % 2, 24)
                await asyncio.sleep(0.05)
            await pongs(room, 1)

        await terminal.until("j fire")
        await stall()
        terminal.send("\t")
        terminal.reading = True
        await terminal.until("> Ann")
        await stall()
        terminal.signal(signal.SIGTERM)
        assert await asyncio.wait_for(terminal.process.wait(), 60) == 130
    await sent(room, "[10,")


@pytest.mark.parametrize("how", ["ctrl+z", signal.SIGSTOP], ids=str)
async def test_the_picture_comes_back_after_a_stop(room, how):
    async with playing(room) as terminal:
        await terminal.until("j fire")
        terminal.send("w")
        await sent(room, "down:forward")
        process = psutil.Process(terminal.process.pid)
        terminal.send("\x1a") if how == "ctrl+z" else terminal.signal(how)
        await terminal.until(lambda: process.status() == psutil.STATUS_STOPPED)
        if how == "ctrl+z":
            await terminal.until(lambda: terminal.restored)
            await sent(room, "up:forward")
        assert "j fire" in terminal.text
        terminal.screen.reset()  # the shell has had the screen
        terminal.signal(signal.SIGCONT)
        await terminal.until(lambda: "j fire" in terminal.text and "health" in terminal.text)
        terminal.send("\t")
        await terminal.until("> Ann")
        terminal.send("\x03")
        assert await terminal.finished() == 130
        assert terminal.restored


async def test_a_job_in_the_background_keeps_its_place(room):
    shell = "bash", "--norc", "--noediting", "-i"
    async with Terminal(command=shell, size=(80, 24), env={"HISTFILE": ""}) as terminal:
        play = shlex.join([*COMMAND, "play", room.url, "--name", "Ann", "--team", "team1"])
        terminal.send(f"( {play} --low-bandwidth; echo ended $? )\n")
        await terminal.until("j fire")
        terminal.send("\x1a")
        await terminal.until("Stopped")
        terminal.send("bg\n")
        await pongs(room, 2)
        terminal.screen.reset()
        terminal.send("fg\n")
        await terminal.until("j fire")
        terminal.send("\x11")
        await terminal.until(lambda: b"ended 0" in terminal.output)  # on the screen, it may wrap
        terminal.send("exit\n")
        await terminal.finished()


async def test_the_picture_goes_to_the_terminal_when_errors_go_to_a_file(room, tmp_path):
    log = tmp_path / "errors"
    command = "sh", "-c", f'exec "$@" 2>{log}', "sh", *COMMAND
    async with playing(room, command=command) as terminal:
        await terminal.until("j fire")
        await room.misbehave("kick", code=3)
        assert await terminal.finished() == 1
    assert log.read_text().startswith("vimp-tui: ") and log.read_text().count("\n") == 1


async def test_the_log_waits_until_the_picture_has_gone(room):
    async with playing(room, "-vv") as terminal:
        await terminal.until("j fire")
        terminal.send("\x11")
        assert await terminal.finished() == 0
        shown = bytes(terminal.output).partition(b"\x1b[?1049h")[2].rpartition(b"\x1b[?1049l")[0]
        assert b" INFO " not in shown and b" DEBUG " not in shown
        assert "INFO aioice" in terminal.afterwards
