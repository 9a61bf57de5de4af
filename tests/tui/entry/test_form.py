"""The entry form, filled in by keyboard against a practice room."""

import asyncio
from contextlib import asynccontextmanager

from tests.tui.entry.press_keys import press, type_text
from tests.tui.entry.sample_form import PARAMS
from vimp_tui.guest import Guest, Joiner
from vimp_tui.protocol import events
from vimp_tui.tui.entry import EntryForm
from vimp_tui.tui.entry.fields import FieldRow
from vimp_tui.tui.terminal.app import TerminalApp


@asynccontextmanager
async def at_the_form(room):
    async with Joiner.open(room.ws_url) as joiner, TerminalApp().run_test() as pilot:
        chosen = await joiner.pick_room()
        guest = Guest(await joiner.load_game(chosen), "Player", answers=None)
        connection = joiner.connection(guest, chosen, person=True)
        entering = asyncio.create_task(connection.open())
        try:
            await guest.until(lambda: guest.form, timeout=30)
            await pilot.app.push_screen(EntryForm(guest, joiner.server.origin))
            await pilot.pause()
            yield pilot, guest
        finally:
            entering.cancel()
            await asyncio.wait([entering])
            await connection.close()


def texts(pilot):
    return {row.field.name: row.text for row in pilot.app.screen.query(FieldRow)}


def problems(pilot):
    return [str(label.content) for label in pilot.app.screen.query(".problem") if label.display]


async def test_every_control_is_filled_in_by_keyboard_and_remembered(room):
    await room.misbehave("patch", what="auth", changes={"params": PARAMS})
    async with at_the_form(room) as (pilot, guest):
        await type_text(pilot, "Ann")
        await press(pilot, "down", "space", "down", "enter", "right", "left", "down", "down")
        await press(pilot, "down", "space", "up", "down", "tab", "0")
        assert problems(pilot) == ["! must be at least 1"]
        await press(pilot, "tab", "x", "enter")
        assert problems(pilot) == ["! must be at least 1", "! invalid format"]
        assert guest.submitted == {}
        await type_text(pilot, "1.5")
        await press(pilot, "tab")
        await type_text(pilot, "#123abc")
        await press(pilot, "enter")
        await guest.until(lambda: guest.entered, timeout=30)
        assert guest.submitted == {
            **{"name": "Ann", "model": "m2", "side": "right", "loud": "true"},
            **{"wait": 1500, "color": "#123abc", "secret": "x", "only": "one"},
        }
    async with at_the_form(room) as (pilot, guest):
        assert texts(pilot) == {
            **{"name": "Ann", "model": "m2", "side": "left", "loud": "true"},
            **{"wait": "2", "color": "#00ff00"},
        }


async def test_a_refusal_is_shown_and_can_be_corrected(room):
    loose = [{"name": "name", "value": "!"}, {"name": "model", "value": "m1"}]
    await room.misbehave("patch", what="auth", changes={"params": loose, "texts": {"title": 7}})
    async with at_the_form(room) as (pilot, guest):
        refused = asyncio.ensure_future(guest.wait_for(events.FormRefused, timeout=30))
        await press(pilot, "enter")
        await refused
        assert "The host refused name" in str(pilot.app.screen.query_one("#status").content)
        await press(pilot, "ctrl+u")
        await type_text(pilot, "Ann")
        await press(pilot, "enter")
        await guest.until(lambda: guest.entered, timeout=30)
        assert guest.name == "Ann"
