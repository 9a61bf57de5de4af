"""Keys in a real pseudo-terminal, judged by what the host holds."""

from tests.pty_terminal import Terminal
from tests.tui.play_session import host_holds, playing

ESCAPE, FOCUS_OUT, FOCUS_IN = "\x1b[27u", "\x1b[O", "\x1b[I"


async def check_that_chat_votes_and_lost_focus_release(room, terminal, press):
    for away, back in (("i", ESCAPE), ("m", ESCAPE), (FOCUS_OUT, FOCUS_IN)):
        press("k")
        await host_holds(room, "forward")
        if away == FOCUS_OUT:
            terminal.send(away)
        else:
            press(away)
        await host_holds(room)
        terminal.send(back)


async def test_in_a_terminal_that_reports_releases_a_key_is_held_until_its_release(room):
    async with playing(room, "--keyset", "vi", kitty=True) as terminal:
        await terminal.until("f fire")
        assert b"\x1b[>31u" in terminal.output
        terminal.press("k")
        terminal.press("h")
        await host_holds(room, "forward", "left")
        terminal.release("k")
        await host_holds(room, "left")
        terminal.release("h")
        await host_holds(room)
        await check_that_chat_votes_and_lost_focus_release(room, terminal, terminal.press)
        terminal.send("\x1b[1089::99;5u")  # Ctrl-C in the Russian layout
        assert await terminal.finished() == 130
        assert terminal.restored


async def test_in_a_plain_terminal_keys_latch_and_bytes_that_are_not_utf8_do_no_harm(room):
    async with playing(room, "--keyset", "vi") as terminal:
        await terminal.until("f fire")
        await check_that_chat_votes_and_lost_focus_release(room, terminal, terminal.send)
        terminal.send(b"\xff\xc3")
        terminal.send("л")  # where a Russian keyboard has K
        await host_holds(room, "forward")


async def test_bytes_that_are_not_utf8_do_not_end_the_dashboard(room):
    async with Terminal("swarm", room.ws_url, "-n", 1, "--for", "5m") as terminal:
        await terminal.until("1 playing")
        terminal.send(b"\xff\r")
        await terminal.until("next bot")
