"""`vimp-tui play` as a player meets it: the real command, in a pty, in the practice room."""

import asyncio
import json
import re

import psutil
import pytest

from tests.pty_terminal import Terminal
from tests.shared_helpers import practice_room, vimp_tui
from tests.tui.play_session import command_after, host_holds, playing, sent
from vimp_tui import Capture

F3, F4, F5, F6, ESCAPE, CTRL_Q = "\x1bOR", "\x1bOS", "\x1b[15~", "\x1b[17~", "\x1b[27u", "\x11"


async def test_from_the_room_browser_to_a_chat_line(room):
    async with Terminal("play", room.url, "--low-bandwidth") as terminal:
        await terminal.until("0/32")
        assert "not signed in" not in terminal.text  # this lobby needs no token
        terminal.send("\r")
        await terminal.until("[ Play ]")
        terminal.send("Ann\r")  # in one piece, as over a slow line
        await terminal.until("2  team2")
        terminal.send("\t")
        await terminal.until("> Ann")
        assert "team1 (0)" in terminal.text and "2  team2" in terminal.text
        terminal.send(ESCAPE + ESCAPE)
        await terminal.until("Press m to join")
        terminal.send("m")
        await terminal.until("2  Change map")
        terminal.send("1")
        await terminal.until("2  team2")
        terminal.send("2")
        await terminal.until("j fire")
        assert '[7,["teamChange","team2"]]' in await sent(room, "teamChange")
        terminal.send("cwas dx\x7f\x17привет\r")
        await terminal.until("Ann: was привет")
        assert not [text for text in await sent(room, "[6,") if text.startswith("[5,")]
        terminal.send("m")
        await terminal.until("2  Change map")
        terminal.send("2")
        await terminal.until("maze")
        terminal.send(ESCAPE + ESCAPE)
        await terminal.until("Leave the match?")
        terminal.send("1")
        await terminal.until("You left the match")
        terminal.send("2")
        await terminal.until("All games")
        terminal.send(ESCAPE)
        assert await terminal.finished() == 0
        assert terminal.restored and not terminal.afterwards


@pytest.mark.parametrize(
    ("env", "banned"),
    [({"NO_COLOR": "1"}, r"(3[0-8]|4[0-8]|9\d|10\d)"), ({"TERM": "xterm"}, "[34]8")],
    ids=["no colour", "16 colours"],
)
async def test_only_colors_that_the_terminal_has_are_used(room, env, banned):
    arguments = "play", room.ws_url, "--team", "team1", "--low-bandwidth"
    async with Terminal(*arguments, env=env, size=(80, 24)) as terminal:
        await terminal.until("[ Play ]")
        terminal.send("\r")
        await terminal.until("j fire")
        assert terminal.text.isascii() == ("NO_COLOR" in env)
    assert not re.search(rf"\x1b\[([0-9]+;)*{banned}[;m]".encode(), terminal.output)


async def test_keys_mouse_and_overlays(room):
    async with playing(room, kitty=True) as terminal:
        await terminal.until("j fire")
        terminal.press("w")
        await sent(room, "down:forward")
        terminal.release("w")
        await sent(room, "up:forward")
        await room.misbehave("place", guest="Ann", x=320, y=170, angle=0)
        for key, text in ((F4, "prediction error"), (F5, "Core"), ("\t", "> Ann"), ("?", "zoom")):
            terminal.send(key)
            await terminal.until(text)
        terminal.send(ESCAPE + F3)
        await terminal.until(lambda: "@" in terminal.text and terminal.text.isascii())
        terminal.send("\x1b[<0;41;3M")  # straight above the tank
        aim = next(text for text in await sent(room, ":aim:") if ":aim:" in text)
        x, y = map(float, json.loads(aim)[1].split(":")[2:4])
        assert abs(x - 320) < 10 and 170 - y == pytest.approx(126, abs=15)


async def test_a_hosts_text_stays_text_and_an_escape_that_tmux_joins_to_a_key_acts(room):
    async with playing(room, size=(80, 23)) as terminal:
        await terminal.until("j fire")
        line = ["\x1b]0;owned\x07\x1b[2J[/] [b]x 漢字 \u202eשלום\x9b31m", "[red]\x1b[5mEve", 2]
        await room.misbehave("send", text=json.dumps([15, line]))
        await terminal.until("[red][5mEve: ]0;owned[2J[/] [b]x 漢字 שלום31m")
        for harmful in ("\x1b]0;", "\x1b[5m", "owned\x07", "\x9b", "\u202e"):
            assert harmful.encode() not in terminal.output
        terminal.send("?")
        await terminal.until("esc closes")  # the last line of the help
        terminal.send("\x1bw")
        await sent(room, "down:forward")
        await terminal.until(lambda: "esc closes" not in terminal.text)


async def test_a_terminal_without_unicode_gets_only_ascii(room):
    latin1 = "import sys\nfor each in sys.stdout, sys.stderr: each.reconfigure(encoding='latin-1')"
    async with playing(room, env={"NO_COLOR": ""}, command=command_after(latin1)) as terminal:
        await terminal.until("j fire")
        await room.misbehave("say", text="é漢!")
        await terminal.until("Host: ???!")
    assert terminal.output.isascii() and b"38;5;" in terminal.output


async def test_a_change_of_host_is_shown_and_survived(room):
    async with playing(room) as terminal:
        await terminal.until("j fire")
        moving = asyncio.create_task(room.misbehave("migrate", mode="checkpoint", seconds=1.5))
        await terminal.until("changing its host")
        await moving
        await terminal.until("Back in the match")
        await terminal.until(lambda: "changing its host" not in terminal.text)


async def test_a_dropped_connection_is_shown_and_a_held_key_stays_down(room):
    async with playing(room, kitty=True) as terminal:
        await terminal.until("j fire")
        terminal.press("a")
        await host_holds(room, "left")
        host = psutil.Process(room.pid)
        host.suspend()
        try:
            await terminal.until("The connection dropped. Reconnecting")
        finally:
            host.resume()
        await terminal.until("Back in the match")
        await terminal.until(lambda: "dropped" not in terminal.text)
        terminal.press("w")
        await host_holds(room, "forward", "left")


async def test_a_key_starts_a_recording(room, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with playing(room) as terminal:
        await terminal.until("j fire")
        assert "REC" not in terminal.text
        terminal.send(F6)
        await terminal.until("REC")
        terminal.send("j")
        await terminal.until("shells 199")
        terminal.send(CTRL_Q)
        assert await terminal.finished() == 0
    (capture,) = tmp_path.glob("recordings/*.mcap")
    (scenario,) = tmp_path.glob("recordings/*.scenario.json")
    assert Capture(capture)
    assert "fire" in [op.get("name") for op in json.loads(scenario.read_text())["timeline"]]
    assert capture.name in terminal.afterwards and scenario.name in terminal.afterwards


@pytest.mark.parametrize("has_terminal", [True, False])
async def test_join_errors_have_their_exit_codes(has_terminal):
    async def fails(*arguments):
        if not has_terminal:
            code, _, message = await vimp_tui("play", *arguments)
            return code, message.strip()
        async with Terminal("play", *arguments, emulate=False) as terminal:
            code = await terminal.finished()
            assert terminal.restored
            return code, terminal.afterwards

    async with practice_room(opponents=0) as room:
        cases = [
            (2, "choose from team1, team2", room.url, "--name", "Ann", "--team", "red"),
            (3, "no room 'nope'", room.url, "--room", "nope"),
        ]
        if has_terminal:
            cases.append((2, "refused the name", room.url, "--name", "!"))
        else:
            cases.append((2, "needs a terminal", room.url))
        for code, cause, *arguments in cases:
            ended, message = await fails(*arguments)
            assert (ended, message.count("\n")) == (code, 0) and cause in message
