"""The stat tables, and the leaderboards that stand in for them in some games."""

from typing import Annotated

import msgspec

from vimp_tui.errors import ProtocolError
from vimp_tui.protocol.config import StatConfig
from vimp_tui.text import plain

MAX_ROWS = 1024

Cell = str | int | float | bool | None
_Cells = Annotated[tuple[Cell, ...], msgspec.Meta(max_length=64)]


class StatRow(msgspec.Struct, frozen=True, array_like=True):
    """One participant. `id` is also the id of their actor. Text cells are as the host sent them."""

    id: str | int
    team: int
    cells: _Cells | None = None

    @property
    def name(self) -> str:
        return plain(self.cells[0], 40) if self.cells else ""


class _Head(msgspec.Struct, frozen=True, array_like=True):
    team: int
    cells: _Cells | None = None


class StatUpdate(msgspec.Struct, frozen=True, array_like=True):
    rows: list[StatRow] | None = None
    heads: list[_Head] | None = None
    full: bool | None = None


class Place(msgspec.Struct, frozen=True):
    place: int | None = None
    nick: str | None = None
    score: float | None = None


class Accolades(msgspec.Struct, frozen=True):
    """`places` and `own` go by participant id, and `boards` by period, such as `day`."""

    places: dict[str, dict[str, int | None] | None] = {}
    boards: dict[str, Annotated[list[Place], msgspec.Meta(max_length=MAX_ROWS)]] = {}
    own: dict[str, dict[str, Place | None] | None] = msgspec.field(default={}, name="self")


class Stat(msgspec.Struct, frozen=True):
    """A value: an update makes a new one."""

    config: StatConfig = msgspec.field(default_factory=StatConfig)
    rows: dict[str, StatRow] = {}
    heads: dict[int, tuple[Cell, ...]] = {}
    accolades: Accolades = msgspec.field(default_factory=Accolades)
    only_team: str | None = None  # a leaderboard's configuration names no teams

    def updated(self, update: StatUpdate) -> "Stat":
        rows = {} if update.full else dict(self.rows)
        for row in update.rows or ():
            key = str(row.id)
            if row.cells is not None:
                rows[key] = row
            elif key in rows and rows[key].team == row.team:
                del rows[key]
        heads = self.heads | {head.team: head.cells or () for head in update.heads or ()}
        if len(rows) > MAX_ROWS or len(heads) > MAX_ROWS:
            raise ProtocolError(f"the host sent more than {MAX_ROWS} stat rows")
        return Stat(self.config, rows, heads, self.accolades, self.only_team)

    def table(self, team: str) -> list[StatRow]:
        """The rows of one team, in the game's order."""
        rows = [row for row in self.rows.values() if self.team_of(row) == team]
        order = self.config.sort_list.get(team, [])
        return sorted(
            rows, key=lambda r: [_number(r, i) * (-1 if down else 1) for i, down in order]
        )

    def team_of(self, row: StatRow | None) -> str | None:
        return self.config.bodies.get(row.team, self.only_team) if row else None

    def value(self, id: str, column: str) -> float:
        """A participant's number in a named column; 0 where there is none."""
        if id not in self.rows or column not in self.config.columns:
            return 0
        return _number(self.rows[id], self.config.columns.index(column))


def _number(row: StatRow, column: int) -> float:
    cell = row.cells[column] if row.cells and 0 <= column < len(row.cells) else None
    return cell if isinstance(cell, int | float) else 0
