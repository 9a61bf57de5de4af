"""Types text into a screen under test."""

from textual.events import Key


async def type_text(pilot, text):
    """Quicker than `pilot.press`, which waits for the app to be idle after each key."""
    for character in text:
        pilot.app.post_message(Key(character, character))
    await pilot.pause()
