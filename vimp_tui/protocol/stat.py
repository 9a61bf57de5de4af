"""The stat tables, and the leaderboards that stand in for them in some games."""

from typing import Annotated

import msgspec
from msgspec.structs import replace

from vimp_tui.errors import ProtocolError, UsageError, unknown_name
from vimp_tui.protocol.config import StatConfig
from vimp_tui.text import sanitize

MAX_ROWS = 1024

Cell = str | int | float | bool | None
_Cells = Annotated[tuple[Cell, ...], msgspec.Meta(max_length=64)]


class StatRow(msgspec.Struct, frozen=True, array_like=True):
    """One participant's row. `id` is also their actor's. Text cells are as the host sent them."""

    id: str | int
    team: int
    cells: _Cells | None = None

    @property
    def name(self) -> str:
        return sanitize(self.cells[0], 40) if self.cells else ""


class _Head(msgspec.Struct, frozen=True, array_like=True):
    """A team's row of totals."""

    team: int
    cells: _Cells | None = None


class StatUpdate(msgspec.Struct, frozen=True, array_like=True):
    """A stat message: the rows that changed, or with `full` all of them."""

    rows: list[StatRow] | None = None
    heads: list[_Head] | None = None
    full: bool | None = None


class Place(msgspec.Struct, frozen=True):
    """One line of a leaderboard."""

    place: int | None = None
    nick: str | None = None
    score: float | None = None


class Accolades(msgspec.Struct, frozen=True):
    """The game's leaderboards, and the places in them of those who are in the room.

    `places` and `own` go by participant id, and `boards` by period, such as `day`.
    """

    places: dict[str, dict[str, int | None] | None] = {}
    boards: dict[str, Annotated[list[Place], msgspec.Meta(max_length=MAX_ROWS)]] = {}
    own: dict[str, dict[str, Place | None] | None] = msgspec.field(default={}, name="self")


class Stat(msgspec.Struct, frozen=True):
    """The stat tables and leaderboards at one moment. An update makes a new `Stat`.

    The host of a leaderboard game sends its table once and never updates it, while it gives the
    ids of those who leave to newcomers. There `rows` has only the guest's own row, with only its
    name, and `roster` says who was in the room when the table came.
    """

    config: StatConfig = msgspec.field(default_factory=StatConfig)
    rows: dict[str, StatRow] = {}
    heads: dict[int, tuple[Cell, ...]] = {}
    accolades: Accolades = msgspec.field(default_factory=Accolades)
    only_team: str | None = None  # a leaderboard's configuration names no teams
    roster: dict[str, StatRow] = {}

    def __repr__(self) -> str:
        if self.is_leaderboard:
            return f"<Stat leaderboard, boards={[*self.accolades.boards]}>"
        return f"<Stat {len(self.rows)} rows, columns={self.config.columns}>"

    @property
    def is_leaderboard(self) -> bool:
        return self.config.mode == "leaderboard"

    @property
    def participants(self) -> dict[str, StatRow]:
        """Everyone that the host has listed. In a leaderboard game they may be long gone."""
        return self.roster if self.is_leaderboard else self.rows

    def updated(self, update: StatUpdate) -> "Stat":
        rows = {} if update.full else dict(self.participants)
        for row in update.rows or ():
            key = str(row.id)
            if row.cells is not None:
                rows[key] = row
            elif key in rows and rows[key].team == row.team:
                del rows[key]
        heads = self.heads | {head.team: head.cells or () for head in update.heads or ()}
        if len(rows) > MAX_ROWS or len(heads) > MAX_ROWS:
            raise ProtocolError(f"the host sent more than {MAX_ROWS} stat rows")
        if self.is_leaderboard:
            roster = {id: StatRow(id, row.team, (row.name,)) for id, row in rows.items()}
            return replace(self, roster=roster)
        return replace(self, rows=rows, heads=heads)

    def seen_by(self, id: str | None, name: str | None = None) -> "Stat":
        """In a leaderboard game, with the own row of the guest `id`, renamed if `name` is given."""
        if not self.is_leaderboard or id is None:
            return self
        if (row := self.roster.get(id)) is None:
            return replace(self, rows={})
        own = {id: replace(row, cells=(name,)) if name else row}
        return replace(self, rows=own, roster=self.roster | own)

    def table(self, team: str) -> list[StatRow]:
        """The rows of one team, in the game's order."""
        rows = [row for row in self.rows.values() if self.team_of(row) == team]
        order = self.config.sort_list.get(team, [])
        return sorted(
            rows, key=lambda r: [_number(r, i) * (-1 if down else 1) for i, down in order]
        )

    def team_of(self, row: StatRow | None) -> str | None:
        if row is None:
            return None
        if self.is_leaderboard:  # the row's own team is as old as the table
            return self.only_team
        return self.config.bodies.get(row.team, self.only_team)

    def value(self, id: str, column: str) -> float:
        """A participant's number in a named column; 0 for one who has no row, or no number."""
        if self.is_leaderboard:
            raise UsageError("this game updates no stat table; read its panel instead")
        if column not in self.config.columns:
            raise UsageError(unknown_name("column", column, self.config.columns))
        if id not in self.rows:
            return 0
        return _number(self.rows[id], self.config.columns.index(column))


def _number(row: StatRow, column: int) -> float:
    cell = row.cells[column] if row.cells and 0 <= column < len(row.cells) else None
    return cell if isinstance(cell, int | float) else 0
