"""However `play` ends or is held up, the terminal and the guest's place are looked after."""

import asyncio
import shlex
import signal
from pathlib import Path

import psutil
import pytest
from textual import constants

from tests.pty_terminal import Terminal
from tests.shared_helpers import COMMAND
from tests.tui.play_session import command_after, playing, sent
from vimp_tui.tui.input.kitty_driver import ReleaseDriver
from vimp_tui.tui.terminal.app import FullScreenApp

CRASHING = """
from vimp_tui.tui.match.play_screen import PlayScreen
def run_command(self, command):
    if command == "help":
        self.guest.view.core._self = 0  # a null pointer, on which the core really traps
        return True
    token = "se" + "cret"
    raise RuntimeError("a bug")
PlayScreen.run_command = run_command
"""


async def pongs(room, count):
    """Waits for so many more."""

    async def total():
        return sum(each["text"].startswith("[8,") for each in await room.misbehave("received"))

    wanted = await total() + count
    async with asyncio.timeout(60):
        while await total() < wanted:
            await asyncio.sleep(0.1)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGHUP], ids=str)
async def test_a_signal_leaves_the_room_and_restores_the_terminal(room, how):
    async with playing(room) as terminal:
        await terminal.until("j fire")
        terminal.signal(how)
        assert await terminal.finished() == 130
        assert terminal.restored and not terminal.afterwards
    await sent(room, "[10,")


async def test_with_no_target_a_closed_window_ends_the_room_and_keeps_the_recording(tmp_path):
    arguments = "play", "--low-bandwidth", "--record", tmp_path
    async with Terminal(*arguments, size=(80, 24), emulate=False) as terminal:
        await terminal.until(lambda: b"Drone" in terminal.output and b"REC" in terminal.output)
        children = psutil.Process(terminal.process.pid).children()
        terminal.hang_up()
        assert await terminal.finished() == 130
    assert children and not psutil.wait_procs(children, 30)[1]
    assert list(tmp_path.glob("*.scenario.json"))


async def test_a_room_that_closes_is_one_line(room):
    async with playing(room) as terminal:
        await terminal.until("j fire")
        await room.misbehave("close_room")
        assert await terminal.finished() == 1
        assert terminal.restored
        assert "closed" in terminal.afterwards and "\n" not in terminal.afterwards


async def test_a_core_that_traps_is_one_line(room):
    async with playing(room, command=command_after(CRASHING)) as terminal:
        await terminal.until("j fire")
        terminal.send("?")
        assert await terminal.finished() == 1
        assert terminal.restored
        assert "core" in terminal.afterwards and "\n" not in terminal.afterwards


async def test_a_crash_restores_the_terminal_and_shows_no_variables(room):
    async with playing(room, command=command_after(CRASHING)) as terminal:
        await terminal.until("j fire")
        terminal.send("\t")
        assert await terminal.finished() == 70
        assert terminal.restored
        assert "RuntimeError: a bug" in terminal.afterwards and "\n" not in terminal.afterwards
        saved = Path(terminal.afterwards.rpartition(" ")[2]).read_text()
        assert (
            "in run_command" in saved and "secret" not in saved and b"secret" not in terminal.output
        )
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


@pytest.mark.slow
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
    command = command_after(
        f"import os; os.dup2(os.open({str(log)!r}, os.O_WRONLY | os.O_CREAT), 2)"
    )
    async with playing(room, command=command) as terminal:
        await terminal.until("j fire")
        await room.misbehave("kick", code=3)
        assert await terminal.finished() == 1
        assert terminal.restored
    assert "idle" in log.read_text()
    assert log.read_text().startswith("vimp-tui: ") and log.read_text().count("\n") == 1


async def test_the_picture_comes_back_after_each_kind_of_stop_until_ctrl_c(room):
    async with playing(room) as terminal:
        process = psutil.Process(terminal.process.pid)

        async def stopped():
            await terminal.until(lambda: process.status() == psutil.STATUS_STOPPED)

        async def go_on():
            assert "j fire" in terminal.text
            terminal.screen.reset()  # the shell has had the screen
            terminal.signal(signal.SIGCONT)
            await terminal.until(lambda: "j fire" in terminal.text and "health" in terminal.text)
            terminal.send("\t")
            await terminal.until("> Ann")
            terminal.send("\t")
            await terminal.until(lambda: "> Ann" not in terminal.text)

        await terminal.until("j fire")
        terminal.send("w")
        await sent(room, "down:forward")
        terminal.signal(signal.SIGSTOP)
        await stopped()
        await go_on()
        terminal.send("\x1a")  # Ctrl-Z
        await stopped()
        await terminal.until(lambda: terminal.restored)
        await sent(room, "up:forward")
        await go_on()
        terminal.send("\x03")
        assert await terminal.finished() == 130
        assert terminal.restored and not terminal.afterwards
    await sent(room, "[10,")


async def test_at_the_end_the_log_reaches_the_shell_and_a_key_release_does_not(room):
    async with playing(room, "-vv") as terminal:
        await terminal.until("j fire")
        terminal.send("\x1b[?31u\x1b[113;5u")  # as a distant kitty: the flags, then Ctrl-Q
        await terminal.until(lambda: b"\x1b[=0u\x1b[?u" in terminal.output)
        terminal.send("\x1b[113;5:3u\x1b[?0u")
        assert await terminal.finished() == 0
        assert terminal.restored and b"5:3u" not in terminal.output
        shown = bytes(terminal.output).partition(b"\x1b[?1049h")[2].rpartition(b"\x1b[?1049l")[0]
        assert b" INFO " not in shown and b" DEBUG " not in shown
        assert "INFO aioice" in terminal.afterwards


@pytest.mark.parametrize(
    ("setting", "value", "is_ours"),
    [
        ("DISABLE_KITTY_KEY", True, True),
        ("DRIVER", "textual.drivers.linux_driver:LinuxDriver", True),
        ("DRIVER", "textual.drivers.web_driver:WebDriver", False),
    ],
)
def test_our_driver_is_used_unless_another_kind_is_asked_for(monkeypatch, setting, value, is_ours):
    monkeypatch.setattr(constants, setting, value)
    assert (FullScreenApp().driver_class is ReleaseDriver) == is_ours
