"""The boxes that open over the map: the network's statistics and the core's state."""

import json

from rich.table import Table
from rich.text import Text

from vimp_tui.errors import CoreError
from vimp_tui.guest import Guest
from vimp_tui.text import sanitize
from vimp_tui.tui.match.help_sheet import Rows
from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole

MAX_DEBUG_DEPTH = 4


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
