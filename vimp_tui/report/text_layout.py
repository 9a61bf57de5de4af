"""The pieces from which the sections of the text summary are laid out."""

from collections.abc import Iterable

from rich.console import Console, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from vimp_tui.report.shared_formatting import STYLES, Tone, safe_text
from vimp_tui.text import sanitize

MAX_ROWS = 8  # of a list that the other reports hold in full

Cell = str | Text


class Unwrapped:
    """A line that stays one line, for grep and for copying."""

    def __init__(self, line: Text) -> None:
        self._line = line

    def __rich_console__(self, console: Console, options: object) -> RenderResult:
        return self._line.render(console, end="\n")


def grid(rows: Iterable[Iterable[Cell]], right: Iterable[int] = (), gap: int = 2) -> Table:
    """Aligned columns, of which only the last may wrap."""
    table = Table.grid(padding=(0, gap))
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else safe_text(cell) for cell in row))
    for index, column in enumerate(table.columns):
        column.overflow = "fold"
        column.no_wrap = index < len(table.columns) - 1
        column.justify = "right" if index in right else "left"
    return table


def section(title: str, remark: str, *body: RenderableType, tone: Tone = "none") -> Group:
    heading = Text.assemble((sanitize(title), f"bold {STYLES[tone]}"), "  ", safe_text(remark))
    return Group(Unwrapped(heading), *body)


def indented(table: Table) -> Padding:
    return Padding(table, (0, 0, 0, 2), expand=False)


def lines(texts: Iterable[str], tone: Tone = "none") -> list[RenderableType]:
    return [Unwrapped(safe_text(f"  {text}", tone)) for text in texts]
