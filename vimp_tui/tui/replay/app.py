from textual.screen import Screen

from vimp_tui.tui.app import TerminalApp
from vimp_tui.tui.look import Look


class OneScreenApp(TerminalApp):
    def __init__(self, screen: Screen[None], look: Look) -> None:
        super().__init__(look)
        self._only_screen = screen

    def on_mount(self) -> None:
        self.push_screen(self._only_screen)
