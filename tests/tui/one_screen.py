"""An app that shows one menu screen, for snapshots."""

from tests.tui.entry.press_keys import shown
from vimp_tui.tui.terminal.app import TerminalApp


class Showing(TerminalApp):
    """An app that shows the screen that `make_screen` gives."""

    def __init__(self, make_screen, render_options=None):
        super().__init__(render_options)
        self.keyset = self.settings.keyset()
        self._make_screen = make_screen

    def on_mount(self):
        self.push_screen(self._make_screen())


async def settle(pilot, *wanted):
    """Waits for those texts, and for the footer, which is filled in last."""
    await shown(pilot.app, "ctrl+p", *wanted)
    for field in pilot.app.screen.query("Input"):
        field.cursor_blink = False
    await pilot.pause()
