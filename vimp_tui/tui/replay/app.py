from textual.screen import Screen

from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.terminal.app import TerminalApp


class OneScreenApp(TerminalApp):
    def __init__(self, screen: Screen[None], look: RenderOptions) -> None:
        super().__init__(look)
        self._only_screen = screen

    def on_mount(self) -> None:
        self.push_screen(self._only_screen)
