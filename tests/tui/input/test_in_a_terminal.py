"""`play` in a real pseudo-terminal, judged by what the host holds."""

import asyncio
import os

import pytest

from tests.terminal import Terminal


async def host_holds(room, *actions):
    async with asyncio.timeout(60):
        while True:
            guest = (await room.misbehave("state"))["guests"].get("Ann")
            if guest and guest["tank"] and guest["tank"]["held"] == sorted(actions):
                return
            await asyncio.sleep(0.05)


def play(room, *options, kitty=False):
    return Terminal("play", room.ws_url, "--name", "Ann", "--team", "team1", *options, kitty=kitty)


async def test_a_key_is_held_until_its_release(room):
    async with play(room, kitty=True) as terminal:
        await terminal.until("health")
        assert b"\x1b[>31u" in terminal.output
        terminal.press("w")
        terminal.press("a")
        await host_holds(room, "forward", "left")
        terminal.release("w")
        await host_holds(room, "left")
        terminal.release("a")
        await host_holds(room)
        terminal.send("\x1b[1089::99;5u")  # Ctrl-C in the Russian layout
        assert await terminal.finished() == 130
        assert terminal.restored


@pytest.mark.parametrize("kitty", [True, False])
async def test_nothing_is_held_through_chat_a_vote_or_lost_focus(room, kitty):
    async with play(room, "--keyset", "vi", kitty=kitty) as terminal:
        await terminal.until("health")
        press = terminal.press if kitty else terminal.send
        for away, back in (("i", "\x1b[27u"), ("m", "\x1b[27u"), ("\x1b[O", "\x1b[I")):
            press("k")
            await host_holds(room, "forward")
            (press if len(away) == 1 else terminal.send)(away)
            await host_holds(room)
            terminal.send(back)


async def test_bytes_that_are_not_utf8_do_not_end_the_match(room):
    async with play(room) as terminal:
        await terminal.until("health")
        os.write(terminal._master, b"\xff\xc3")
        terminal.send("ц")
        await host_holds(room, "forward")


async def test_a_release_that_is_under_way_at_the_end_does_not_reach_the_shell(room):
    async with play(room) as terminal:
        await terminal.until("health")
        terminal.send("\x1b[?31u\x1b[113;5u")  # as a distant kitty: the flags, then Ctrl-Q
        await terminal.until(lambda: b"\x1b[=0u\x1b[?u" in terminal.output)
        terminal.send("\x1b[113;5:3u\x1b[?0u")
        assert await terminal.finished() == 0
        assert terminal.restored and b"5:3u" not in terminal.output


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"TEXTUAL_DISABLE_KITTY_KEY": "1"},
        {"TEXTUAL_DRIVER": "textual.drivers.linux_driver:LinuxDriver"},
    ],
    ids=["usual", "no kitty keys", "named driver"],
)
async def test_bytes_that_are_not_utf8_do_not_end_the_dashboard(room, settings):
    async with Terminal("swarm", room.ws_url, "-n", 1, "--for", "5m", env=settings) as terminal:
        await terminal.until("1 playing")
        os.write(terminal._master, b"\xff")
        terminal.send("\r")
        await terminal.until("next bot")
