"""The stat tables, or the leaderboard that stands in for them."""

from collections.abc import Sequence
from typing import TypeVar

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from vimp_tui.protocol.stat import Place, Stat, StatRow
from vimp_tui.text import sanitize
from vimp_tui.tui.match.hud import number
from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole, Palette, hue

T = TypeVar("T")

MAX_COLUMNS = 10
MAX_TEAMS = 8
_PERIODS = {"day": "today", "daily": "today", "month": "this month", "monthly": "this month"}


def scores(stat: Stat, own: str | None, name: str, painter: Painter, size: Sequence[int]) -> Cells:
    width, height = size
    if stat.is_leaderboard:
        period = stat.config.period or "day"
        board = _leaderboard(stat, period, own, name, painter.palette, height - 3)
        return painter.panel(board, f"Best {_PERIODS.get(period, sanitize(period, 20))}", width)
    return painter.panel(_teams(stat, own, painter.palette, height - 3), "Scores", width)


def _table(columns: Sequence[str], palette: Palette, left: int) -> Table:
    table = Table(box=None, pad_edge=False, header_style=palette.style(ColorRole.DIM))
    for index, column in enumerate(columns):
        table.add_column(
            Text(sanitize(column, 16)),
            justify="left" if index == left else "right",
            no_wrap=True,
            overflow="crop",
            min_width=16 if index == left else None,
        )
    return table


def _teams(stat: Stat, own: str | None, palette: Palette, lines: int) -> RenderableType:
    columns = stat.config.columns[:MAX_COLUMNS] or ["name"]
    has_accolades = any(_accolades(stat, id) for id in stat.rows)
    table = _table([*columns, "rank"] if has_accolades else columns, palette, left=0)
    teams = {id: stat.table(name) for id, name in list(stat.config.bodies.items())[:MAX_TEAMS]}
    teams = {id: rows for id, rows in teams.items() if rows or id in stat.config.heads}
    spaced = sum(map(len, teams.values())) + 2 * len(teams) <= lines
    most = _share([len(rows) for rows in teams.values()], lines - len(teams))
    for index, (id, rows) in enumerate(teams.items()):
        if index and spaced:
            table.add_row()
        color_role = hue(id) if id in stat.config.heads else ColorRole.DIM
        title = f"{sanitize(stat.config.bodies[id], 24)} ({len(rows)})"
        totals = map(number, stat.heads.get(id, ())[1 : len(columns)])
        table.add_row(*map(Text, (title, *totals)), style=palette.style(color_role, bold=True))
        mine = next((row for row in rows if str(row.id) == own), None)
        for row in _top(rows, mine, most):
            cells = _cells(row, len(columns), row is mine)
            style = palette.style(
                ColorRole.ACCENT if row is mine else ColorRole.TEXT, bold=row is mine
            )
            if has_accolades:
                cells.append(_accolades(stat, str(row.id)))
            table.add_row(*map(Text, cells), style=style)
    return table


def _cells(row: StatRow, count: int, mine: bool) -> list[str]:
    rest = [*map(number, (row.cells or ())[1:count])]
    return [f"{'>' if mine else ' '} {row.name[:24]}", *rest, *[""] * (count - 1 - len(rest))]


def _share(sizes: list[int], lines: int) -> int:
    """The most rows that any one team may show, so that all fit."""
    fitting = (n for n in range(max(lines, 1), 0, -1) if sum(min(n, s) for s in sizes) <= lines)
    return next(fitting, 1)


def _top(rows: list[T], mine: T | None, most: int) -> list[T]:
    """The first rows, with the own one in place of the last if it is not among them."""
    top = rows[: max(most, 1)]
    return top if mine is None or mine in top else [*top[:-1], mine]


def _accolades(stat: Stat, id: str) -> str:
    places = list((stat.accolades.places.get(id) or {}).items())[:2]
    return ", ".join(
        f"#{place} {_PERIODS.get(period, sanitize(period, 12))}"
        for period, place in places
        if place
    )


def _leaderboard(
    stat: Stat, period: str, own: str | None, name: str, palette: Palette, lines: int
) -> RenderableType:
    board = stat.accolades.boards.get(period, [])[: stat.config.limit or None]
    mine = next((each for each in board if (each.nick or "").lower() == name.lower()), None)
    if not mine and (place := (stat.accolades.own.get(own or "") or {}).get(period)):
        mine = Place(place.place, name, place.score)
    if not board and not mine:
        return Text("Nobody has a score yet.")
    headings = stat.config.columns if len(stat.config.columns) == 3 else ("#", "name", "score")
    table = _table(headings, palette, left=1)
    for each in _top([*board, mine] if mine and mine not in board else board, mine, lines):
        nick = f"{'>' if each is mine else ' '} {sanitize(each.nick or '', 24)}"
        style = palette.style(
            ColorRole.ACCENT if each is mine else ColorRole.TEXT, bold=each is mine
        )
        table.add_row(
            *map(Text, (number(each.place) or "-", nick, number(each.score))), style=style
        )
    return table
