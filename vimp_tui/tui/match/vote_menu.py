"""A question with numbered answers: a host's vote, or one of our own menus."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from rich.console import Group
from rich.text import Text

from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole

PAGE = 8
MORE = "9"
MAX_WIDTH = 44


@dataclass
class Menu:
    """A question with numbered options, shown a page at a time.

    `answer` gets the chosen option's index, or None if the question is put away.
    """

    title: str
    options: Sequence[str]
    answer: Callable[[int | None], object]
    deadline: float | None = None
    page: int = 0

    @property
    def shown(self) -> Sequence[str]:
        return self.options[self.page * PAGE : (self.page + 1) * PAGE]

    def take(self, key: str) -> bool:
        """False for a key that means nothing here, so that one can drive on during a vote."""
        if key == "escape":
            self.answer(None)
        elif key == MORE and len(self.options) > PAGE:
            self.page = (self.page + 1) % math.ceil(len(self.options) / PAGE)
        elif key in map(str, range(1, len(self.shown) + 1)):
            self.answer(self.page * PAGE + int(key) - 1)
        else:
            return False
        return True

    def draw(self, now: float, painter: Painter, columns: int) -> Cells:
        left = "" if self.deadline is None else f"{math.ceil((self.deadline - now) / 1000)} s, "
        more = len(self.options) > PAGE
        width = min(columns, MAX_WIDTH)
        return _box(self.title, tuple(self.shown), more, f"{left}esc closes", painter, width)


@lru_cache(maxsize=4)
def _box(
    title: str, options: tuple[str, ...], more: bool, note: str, painter: Painter, width: int
) -> Cells:
    style = painter.palette.style
    rows = [(str(number), option) for number, option in enumerate(options, 1)]
    if more:
        rows.append((MORE, "more..."))
    lines = [
        Text.assemble(
            (f"{key}  ", style(ColorRole.ACCENT, True)), text, no_wrap=True, overflow="crop"
        )
        for key, text in rows
    ]
    heading = Text(title[:160].ljust(20), style(ColorRole.TEXT, bold=True))
    return painter.panel(Group(heading, *lines), "", width, note)
