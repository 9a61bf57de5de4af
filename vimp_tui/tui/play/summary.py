"""What a player is told after a match, on a screen or in one line."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from vimp_tui.errors import VimpError
from vimp_tui.guest import Guest
from vimp_tui.text import sanitize
from vimp_tui.tui.match import hud
from vimp_tui.tui.match.network_stats import PING_COLUMNS
from vimp_tui.tui.match.scores import scores
from vimp_tui.tui.menus.rows import ActionRow
from vimp_tui.tui.menus.screen import MenuScreen, Pane, sentence
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.widgets.cell_grid import CellGridWidget
from vimp_tui.util.durations import format_clock

MAX_FILES = 3
# These say how things stood at the last moment, not how the match went.
_PASSING_COLUMNS = (*PING_COLUMNS, "status")


@dataclass(frozen=True)
class MatchSummary:
    """How a match went. `guest` is None if the host failed before anyone got in.

    `ending` is None if the player left.
    """

    guest: Guest | None
    played_ms: float
    ending: VimpError | None = None
    files: Sequence[Path] = ()

    @property
    def line(self) -> str:
        if self.guest is None:
            return ""
        guest = self.guest
        played = f"You played {guest.game.title} for {format_clock(self.played_ms / 1000)}"
        figures = ", ".join(f"{sanitize(name, 16)} {hud.number(n)}" for name, n in _figures(guest))
        return f"{played}: {figures}." if figures else f"{played}."


def _figures(guest: Guest) -> list[tuple[str, float]]:
    """The numbers of the own stat row or, in a game that keeps no such rows, the panel's score."""
    row = guest.stat.rows.get(guest.id or "")
    values: dict[str, object] = {}
    if guest.stat.is_leaderboard:
        values = {name: value for name, value in guest.panel.items() if name == "score"}
    elif row and row.cells:
        values = dict(list(zip(guest.stat.config.columns, row.cells, strict=False))[1:8])
    return [
        (name, value)
        for name, value in values.items()
        if isinstance(value, int | float) and name not in _PASSING_COLUMNS
    ]


class SummaryScreen(MenuScreen[bool]):
    """The screen after a match. It ends with whether the player wants to play again."""

    DEFAULT_CSS = """
    SummaryScreen {
        #middle { height: 1fr; align: center middle; }
        #outcome { max-height: 10; }
        #ending { text-style: bold; }
        VerticalScroll { height: 1fr; }
    }
    """
    AUTO_FOCUS = "ActionRow"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close", "back")]

    def __init__(self, summary: MatchSummary, render_options: RenderOptions) -> None:
        super().__init__(summary.guest.game.title if summary.guest else "")
        self._summary, self._render_options = summary, render_options
        self._scores = CellGridWidget()
        self._middle = Container(self._scores, id="middle")

    def compose_body(self) -> ComposeResult:
        summary = self._summary
        with Pane("Summary", id="outcome"):
            if summary.ending:
                yield Static(Content(sentence(summary.ending)), classes="problem")
            else:
                yield Static("You left the match.", id="ending")
            if summary.line:
                yield Static(Content(summary.line))
            for path in summary.files[-MAX_FILES:]:
                yield Static(Content(f"Saved {sanitize(path)}"), classes="muted")
        if summary.ending and summary.ending.details:
            with VerticalScroll(classes="pane") as stack:
                stack.border_title = "Stack"
                yield Static(Content("\n".join(summary.ending.details)))
        else:
            yield self._middle
        again = ActionRow("Play again", lambda: self.finish(True), digit=1)
        yield Pane("", again, ActionRow("Back", self.action_close, digit=2))

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw_scores)

    def set_render_options(self, options: RenderOptions) -> None:
        self._render_options = options
        self._draw_scores()

    def action_close(self) -> None:
        self.finish(False)

    def _draw_scores(self) -> None:
        guest, size = self._summary.guest, self._middle.size
        if guest and size.width > 4 and size.height > 3:
            painter = self._scores.painter(self._render_options)
            cells = scores(guest.stat, guest.id, guest.name, painter, size)
            self._scores.styles.width, self._scores.styles.height = cells.width, cells.height
            self._scores.put(cells)
