"""Starts `vimp-tui play` in a pty, and waits for what it sends."""

import asyncio
import sys

from tests.pty_terminal import Terminal


def command_after(program):
    """The command, in a process that runs `program` first."""
    return sys.executable, "-c", f"{program}\nfrom vimp_tui.cli import main\nmain()"


def playing(room, *options, **terminal):
    arguments = "play", room.url, "--name", "Ann", "--team", "team1", "--low-bandwidth", *options
    return Terminal(*arguments, **{"size": (80, 24)} | terminal)


async def sent(room, text):
    """Waits until the host has had a message with this text, and gives all it has had."""
    async with asyncio.timeout(60):
        while True:
            texts = [each["text"] for each in await room.misbehave("received")]
            if any(text in each for each in texts):
                return texts
            await asyncio.sleep(0.05)


async def host_holds(room, *actions):
    """Waits until the host has exactly these keys down for Ann."""
    async with asyncio.timeout(60):
        while True:
            guest = (await room.misbehave("state"))["guests"].get("Ann")
            if guest and guest["tank"] and guest["tank"]["held"] == sorted(actions):
                return
            await asyncio.sleep(0.05)
