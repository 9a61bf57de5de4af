"""The dashboard's second screen: the map as one bot sees it."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Footer, Static

from vimp_tui.guest.guest import Guest
from vimp_tui.report.shared_formatting import number, safe_text
from vimp_tui.swarm.live_status import RunStatus
from vimp_tui.tui.widgets.map_view import MapView
from vimp_tui.world.infer import browser_span

DRAWS_A_SECOND = 10


class BotMapScreen(Screen[None]):
    """The screen that shows the map around the bot with this `index`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "app.pop_screen", "back"),
        Binding("left,up", "step(-1)", "previous bot", key_display="←"),
        Binding("right,down", "step(1)", "next bot", key_display="→"),
        Binding("m", "whole_map", "whole map / follow"),
    ]

    def __init__(self, run: RunStatus, index: int) -> None:
        super().__init__()
        self._run = run
        self._index = index
        self._whole_map = False
        self._about = Static(id="about")
        self._map = MapView()

    def compose(self) -> ComposeResult:
        yield self._about
        yield self._map
        yield Footer()

    def on_mount(self) -> None:
        self.set_interval(1 / DRAWS_A_SECOND, self._draw)

    def action_step(self, step: int) -> None:
        indexes = [bot.index for bot in self._run.result().roster]
        self._index = indexes[(indexes.index(self._index) + step) % len(indexes)]

    def action_whole_map(self) -> None:
        self._whole_map = not self._whole_map

    def _draw(self) -> None:
        guest = self._run.guest(self._index)
        about = _about(guest) if guest else self._why_no_map()
        if about != self._about.content:
            self._about.update(about, layout=False)
        self._map.visible = guest is not None
        if guest and guest.entered and guest.frame:
            names = {id: row.name for id, row in guest.stat.rows.items()}
            camera = None if self._whole_map else guest.frame.camera
            self._map.show(guest.look(), camera, guest.id, names, browser_span(guest.config))

    def _why_no_map(self) -> Text:
        bot = next(bot for bot in self._run.result().roster if bot.index == self._index)
        if bot.is_in_room:
            return safe_text(f"{bot.name} runs in another process; --workers 1 shows it", "warn")
        return safe_text(f"{bot.name} is not in a room ({bot.state})", "warn")


def _about(guest: Guest) -> Text:
    panel = (
        f"{name} {value if isinstance(value, str) else number(value)}"
        for name, value in guest.panel.items()
    )
    name = safe_text(guest.name)
    name.stylize("bold")
    return Text("  ", no_wrap=True).join(
        [name, safe_text(guest.team or ""), safe_text("  ".join(panel), "dim")]
    )
