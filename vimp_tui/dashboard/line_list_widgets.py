"""Panes of lines that repaint only those that changed.

Textual's own table and log redraw so slowly that the bots on the same event loop would lag.
"""

from collections.abc import Callable
from typing import ClassVar

from rich.segment import Segment
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.events import Click
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from vimp_tui.text import sanitize


class TextPane(ScrollView, can_focus=True):
    """A scrolling pane of lines, which cuts those that are too long."""

    ALLOW_SELECT = False

    def __init__(self, id: str, title: str = "") -> None:
        super().__init__(id=id, classes="pane" if title else "")
        self._lines: list[Text] = []
        self._title = ""
        self.show_title(title)

    def show_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            self.border_title = Content(sanitize(title))

    @property
    def width(self) -> int:
        return self.scrollable_content_region.width

    def show(self, lines: list[Text]) -> None:
        before, self._lines = self._lines, lines
        if len(lines) != len(before):
            self.virtual_size = Size(1, len(lines))
            self.refresh()
            return
        top = self.scroll_offset.y
        for y in range(top, min(top + self.size.height, len(lines))):
            if (lines[y], lines[y].style) != (before[y], before[y].style):
                self.refresh_line(y)

    def wrapped(self, lines: list[Text]) -> list[Text]:
        return [part for line in lines for part in line.wrap(self.app.console, max(self.width, 10))]

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        style = self.rich_style
        if y >= len(self._lines):
            return Strip.blank(self.width, style)
        segments = Text.assemble(self._lines[y]).render(self.app.console)
        return Strip(segments).apply_style(style).crop_extend(0, self.width, style)


class SelectionPane(TextPane):
    """A pane with a heading and rows, of which one is selected and stays so if it moves.

    A click on the selected row calls `choose`.
    """

    COMPONENT_CLASSES: ClassVar[set[str]] = {"selected-row"}
    DEFAULT_CSS = "SelectionPane > .selected-row { color: $text-accent; text-style: bold reverse; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(key, f"move({step})", show=False)
        for keys, size in (("up down", 1), ("pageup pagedown", 10), ("home end", 10**6))
        for key, step in zip(keys.split(), (-size, size), strict=True)
    ]

    def __init__(self, id: str, title: str, choose: Callable[[], object]) -> None:
        super().__init__(id, title)
        self._choose = choose
        self.selected: int | None = None
        self._keys: list[int] = []

    def show_rows(self, heading: Text, rows: dict[int, Text]) -> None:
        self._keys = list(rows)
        if self.selected not in rows:
            self.selected = next(iter(rows), None)
        self.show([heading, *rows.values()])

    def action_move(self, step: int) -> None:
        if self.selected is not None:
            self._select(self._keys.index(self.selected) + step)

    def on_click(self, click: Click) -> None:
        if self._keys and (offset := click.get_content_offset(self)):
            row = self.scroll_offset.y + offset.y - 1
            if self._is_selected(row):
                self._choose()
            else:
                self._select(row)

    def render_line(self, y: int) -> Strip:
        strip = super().render_line(y)
        if not self._is_selected(self.scroll_offset.y + y - 1):
            return strip
        return Strip([Segment(strip.text, self.get_component_rich_style("selected-row"))])

    def _is_selected(self, row: int) -> bool:
        return 0 <= row < len(self._keys) and self._keys[row] == self.selected

    def _select(self, row: int) -> None:
        row = min(max(row, 0), len(self._keys) - 1)
        self.selected = self._keys[row]
        self.scroll_to_region(Region(0, row, 1, 2), animate=False)
        self.refresh()
