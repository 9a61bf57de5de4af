"""Keys for a screen under test. `pilot.press` waits for an idle CPU after each, which is slow."""

import asyncio

from textual.command import CommandList, CommandPalette
from textual.events import Key

# A key goes down to the focused widget and up to a binding, whose action may post more messages.
ROUNDS = 3


async def press(pilot, *keys):
    for key in keys:
        pilot.app.post_message(Key(key, " " if key == "space" else None))
        await _handle_messages(pilot)


async def type_text(pilot, text):
    for character in text:
        pilot.app.post_message(Key(character, character))
    await _handle_messages(pilot)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


async def choose_command(pilot, *names):
    """Opens the command palette, and picks each name in turn."""
    app = pilot.app

    def listed():
        lists = app.screen.query(CommandList)
        return [option.hit.text for each in lists for option in each.options]

    await press(pilot, "ctrl+p")
    for name in names:
        await until(lambda name=name: name in listed())
        app.screen.query_one(CommandList).highlighted = listed().index(name)
        await press(pilot, "enter")
    await until(lambda: not CommandPalette.is_open(app))
    await _handle_messages(pilot)


async def _handle_messages(pilot):
    for _ in range(ROUNDS):
        await pilot.pause(0)
