"""A question with numbered answers: a host's vote, or one of our own menus."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from rich.console import Group
from rich.style import Style
from rich.text import Text

from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole

PAGE = 8
MORE = "9"
MAX_WIDTH = 44
LEAST_WIDTH = 24

_STEPS = {"up": -1, "down": 1}
_PAGE_STEPS = {"left": -1, "right": 1, MORE: 1}


@dataclass
class Menu:
    """A question with numbered options, of which one is `selected`, shown a page at a time.

    `answer` gets the chosen option's index, or None if the question is put away. `asked_at` is
    set if the host asked it, and so may have interrupted the player.
    """

    title: str
    options: Sequence[str]
    answer: Callable[[int | None], object]
    deadline: float | None = None
    asked_at: float | None = None
    selected: int = 0

    @property
    def _first(self) -> int:
        """The index of the first option on the page that is shown."""
        return self.selected // PAGE * PAGE

    @property
    def _rows(self) -> tuple[tuple[str, str], ...]:
        """Each line's digit and text."""
        shown = self.options[self._first : self._first + PAGE]
        rows = [(str(number), option) for number, option in enumerate(shown, 1)]
        return (*rows, (MORE, "more...")) if len(self.options) > PAGE else tuple(rows)

    def take(self, key: str) -> bool:
        """False for a key that means nothing here, so that one can drive on during a vote."""
        count = len(self.options)
        if key == "escape":
            self.answer(None)
        elif key in _STEPS and count:
            self.selected = (self.selected + _STEPS[key]) % count
        elif key in _PAGE_STEPS and count > PAGE:
            page = self.selected // PAGE + _PAGE_STEPS[key]
            self.selected = page % math.ceil(count / PAGE) * PAGE
        elif key == "enter" and count:
            self.answer(self.selected)
        elif key in dict(self._rows):
            self.answer(self._first + int(key) - 1)
        else:
            return False
        return True

    def point_at(self, rows_from_bottom: int, clicked: bool) -> None:
        """Selects or chooses the line under the mouse. The box's lower edge is row 0."""
        if not 1 <= rows_from_bottom <= len(self._rows):
            return
        digit = self._rows[-rows_from_bottom][0]
        if clicked:
            self.take(digit)
        elif digit != MORE:
            self.selected = self._first + int(digit) - 1

    def draw(self, now: float, painter: Painter, columns: int) -> Cells:
        left = "" if self.deadline is None else f"{math.ceil((self.deadline - now) / 1000)} s, "
        width = min(columns, MAX_WIDTH)
        return _box(
            self.title, self._rows, self.selected % PAGE, f"{left}esc closes", painter, width
        )


@lru_cache(maxsize=4)
def _box(
    title: str,
    rows: tuple[tuple[str, str], ...],
    selected: int,
    note: str,
    painter: Painter,
    width: int,
) -> Cells:
    style = painter.palette.style
    heading = Text(title[:160].ljust(LEAST_WIDTH), style(ColorRole.TEXT, bold=True))
    lines = [
        Text.assemble(
            (f"{'>' if index == selected else ' '} {digit}  ", style(ColorRole.ACCENT, True)),
            text,
            no_wrap=True,
            overflow="crop",
        )
        for index, (digit, text) in enumerate(rows)
    ]
    widest = min(max(line.cell_len for line in (heading, *lines)), width - 4)
    for line in lines[selected:][:1]:
        line.align("left", widest)
        line.stylize(style(ColorRole.ACCENT) + Style(reverse=True))
    return painter.panel(Group(heading, *lines), "", width, note)
