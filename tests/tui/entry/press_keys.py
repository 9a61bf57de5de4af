"""Keys and clicks for a screen under test, and waits for what it shows.

`pilot.press` waits for an idle CPU after each key, which is slow.
"""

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
            await asyncio.sleep(0.05)


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def shown(app, *wanted):
    """The screen's text, once it has all that is wanted."""
    try:
        await until(lambda: all(each in screen_text(app) for each in wanted))
    except TimeoutError:
        raise AssertionError(f"no {wanted} in\n{screen_text(app)}") from None
    return screen_text(app)


async def click(pilot, text):
    """Clicks the first letter of that text."""
    lines = (await shown(pilot.app, text)).splitlines()
    y = next(y for y, line in enumerate(lines) if text in line)
    await pilot.click(offset=(lines[y].index(text), y))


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
