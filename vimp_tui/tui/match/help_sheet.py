"""Lays out the help: the keys, the game's chat commands, and the ways to quit."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from rich.console import Group
from rich.text import Text

from vimp_tui.text import sanitize
from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole

Rows = Sequence[tuple[str, str]]
# Lists of keys and what they do, by their titles.
Column = Mapping[str, Rows]

MAX_SECTION_ROWS = 40
COMMANDS_TITLE = "Chat commands"
GAP = 2
FRAME_WIDTH, FRAME_HEIGHT = 4, 2


class Help(NamedTuple):
    """What the help says: its columns, and a line of advice."""

    columns: Sequence[Column]
    advice: str = ""


def help_sheet(
    help: Help, legend: str, painter: Painter, size: tuple[int, int], page: int
) -> Cells:
    """The help in at most `size` cells. If it has several pages, the first follows the last."""
    width, height = size[0] - FRAME_WIDTH, max(size[1] - FRAME_HEIGHT, 1)
    lines = _lay_out([column for column in help.columns if any(column.values())], painter, width)
    room = min(width, max([76, *(line.cell_len for line in lines)]))
    for note in filter(None, (help.advice, legend)):
        style = painter.palette.style(ColorRole.DIM)
        lines += [Text(line, style) for line in textwrap.wrap(note, max(room, 1))]
    pages = -(-len(lines) // height)
    start = page % pages * height
    more = f"page {page % pages + 1} of {pages}, pgdn turns, " if pages > 1 else ""
    for line in lines:
        line.no_wrap, line.overflow = True, "crop"
    return painter.panel(
        Group(*lines[start : start + height]), "Help", size[0], f"{more}esc closes"
    )


def _lay_out(columns: Sequence[Column], painter: Painter, width: int) -> list[Text]:
    """Side by side, if need be without the commands' explanations, or else below each other."""
    for is_brief in (False, True):
        drawn = [_column(column, painter, is_brief) for column in columns]
        widths = [max(line.cell_len for line in lines) for lines in drawn]
        if sum(widths) + GAP * (len(widths) - 1) <= width:
            for lines, column_width in zip(drawn, widths, strict=True):
                lines += [Text() for _ in range(max(map(len, drawn)) - len(lines))]
                for line in lines:
                    line.align("left", column_width)
            return [Text(" " * GAP).join(row) for row in zip(*drawn, strict=True)]
    return [line for column in columns for line in _column(column, painter, False)]


def _column(column: Column, painter: Painter, is_brief: bool) -> list[Text]:
    style = painter.palette.style
    lines: list[Text] = []
    for title, rows in column.items():
        shown = [(sanitize(keys, 30), sanitize(text, 40)) for keys, text in rows[:MAX_SECTION_ROWS]]
        if is_brief and title == COMMANDS_TITLE:
            shown = [(usage, "") for usage in _first_usages(usage for usage, _ in shown)]
        if not shown:
            continue
        if lines:
            lines.append(Text())
        lines.append(Text.assemble((title, style(ColorRole.TEXT, bold=True))))
        width = max(len(keys) for keys, _ in shown)
        lines += [
            Text.assemble((keys.ljust(width), style(ColorRole.ACCENT)), text and f" {text}")
            for keys, text in shown
        ]
    return lines


def _first_usages(usages: Iterable[str]) -> list[str]:
    """One for each command, since a game may list several ways to use it."""
    by_name: dict[str, str] = {}
    for usage in usages:
        by_name.setdefault(usage.partition(" ")[0], usage)
    return [*by_name.values()]
