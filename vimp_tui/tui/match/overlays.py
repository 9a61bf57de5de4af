"""The boxes that open over the map: the help, the network's statistics and the core's state."""

import json
from collections.abc import Mapping, Sequence

from rich.console import Group
from rich.table import Table
from rich.text import Text

from vimp_tui.errors import CoreError
from vimp_tui.guest import Guest
from vimp_tui.text import sanitize
from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole

Rows = Sequence[tuple[str, str]]

MAX_HELP_ROWS = 40
MAX_DEBUG_DEPTH = 4


def help_overlay(sections: Mapping[str, Rows], advice: str, painter: Painter, width: int) -> Cells:
    """The last section stands beside the others."""
    *first, last = (_section(title, rows, painter) for title, rows in sections.items())
    columns = Table.grid(padding=(0, 4))
    columns.add_row(*([Group(*first), last] if first else [last]))
    notes = [
        Text(line, painter.palette.style(ColorRole.DIM)) for line in (_legend(painter), advice)
    ]
    body = Group(columns, *(note for note in notes if note))
    return painter.panel(body, "Help", min(width, 78), "esc closes")


def _legend(painter: Painter) -> str:
    if painter.ascii:
        return "@ you  O friend  X enemy  % wreck  # wall  = loose  ! danger  + * $ pickup"
    return "Yours is the bright arrow. Names at the edge are enemies out of view."


def _section(title: str, rows: Rows, painter: Painter) -> Group:
    style = painter.palette.style
    table = Table.grid(padding=(0, 2))
    table.add_column(style=style(ColorRole.ACCENT), justify="right", min_width=11)
    for keys, label in rows[:MAX_HELP_ROWS]:
        table.add_row(Text(sanitize(keys, 24)), Text(sanitize(label, 40)))
    return Group(Text(title, style(ColorRole.TEXT, bold=True)), table)


def table_overlay(title: str, rows: Rows, painter: Painter, width: int) -> Cells:
    table = Table.grid(padding=(0, 2))
    table.add_column(style=painter.palette.style(ColorRole.DIM), no_wrap=True, overflow="crop")
    table.add_column(min_width=17, no_wrap=True, overflow="crop")
    for name, value in rows:
        table.add_row(Text(name), Text(value))
    return painter.panel(table, title, width)


def core_state(guest: Guest, most: int) -> Rows:
    """The core's `debug_json`, as one row for each value."""
    try:
        state = guest.view.core.ask("debug_json") if guest.view.core else None
    except CoreError as error:
        return [("error", str(error))]
    return _flatten(state, "", most, MAX_DEBUG_DEPTH) if state else [("", "the core tells nothing")]


def _flatten(value: object, path: str, most: int, depth: int) -> list[tuple[str, str]]:
    if not (isinstance(value, dict) and value and depth):
        shown = f"{value:.2f}" if isinstance(value, float) else json.dumps(value)
        return [(sanitize(path, 40), sanitize(shown, 36))]
    rows: list[tuple[str, str]] = []
    for key, inner in value.items():
        if len(rows) < most:
            rows += _flatten(inner, f"{path}.{key}" if path else key, most - len(rows), depth - 1)
    return rows
