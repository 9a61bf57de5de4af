"""Keys for a screen under test. `pilot.press` waits for an idle CPU after each, which is slow."""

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


async def _handle_messages(pilot):
    for _ in range(ROUNDS):
        await pilot.pause(0)
