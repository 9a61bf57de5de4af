"""The line above the map, with the game's panel and the score, and the line of keys below it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from vimp_tui.guest import Guest
from vimp_tui.protocol.config import PanelField
from vimp_tui.protocol.panel import ACTIVE_WEAPON
from vimp_tui.protocol.stat import Stat
from vimp_tui.text import sanitize
from vimp_tui.tui.input.bindings import in_words
from vimp_tui.tui.render.cells import BOLD, REVERSE, Cells, encode
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole, hue
from vimp_tui.util.durations import format_clock
from vimp_tui.world.profile import PanelCell

LOW = 0.35
LAST_SECONDS = 10
MAX_SECONDS = 359_999
GAP = 2

_PLAIN_CELL = PanelCell()


class Piece(NamedTuple):
    """A run of text in one style. An `Item` is several pieces that stay together."""

    text: str
    color_role: int = ColorRole.TEXT
    flags: int = 0


Item = Sequence[Piece]


class Hint(NamedTuple):
    """Keys, with spaces between them, and what they do. Those that are `lit` act now."""

    key: str
    label: str
    lit: tuple[str, ...] = ()


class ShownCell(NamedTuple):
    """One of the panel's cells, in the words that the player reads."""

    field: PanelField
    label: str
    value: float | str
    text: str


def shown_cells(guest: Guest) -> list[ShownCell]:
    """The cells that the host has filled, less those that the profile hides."""
    cells = []
    for field in guest.config.modules.panel.fields:
        look = guest.profile.panel.get(field.name, _PLAIN_CELL)
        if field.name in guest.panel and not look.hidden:
            label = in_words(field.name) if look.label is None else sanitize(look.label)
            text = number(value := guest.panel[field.name])
            text = sanitize(look.values[text], 24) if text in look.values else text
            cells.append(ShownCell(field, label[:16], value, text))
    return cells


def panel_items(
    cells: Sequence[ShownCell], weapon: object, painter: Painter, columns: int
) -> list[Item]:
    return [_cell(cell, weapon, painter, columns) for cell in cells if cell.field.type != "time"]


def _cell(cell: ShownCell, weapon: object, painter: Painter, columns: int) -> Item:
    field, name, value, shown = cell
    if field.type == "bar" and isinstance(value, float):
        share = min(max(value / (field.max or 100), 0), 1)
        color_role, width = (
            ColorRole.BAD if share < LOW else ColorRole.GOOD,
            10 if columns < 120 else 20,
        )
        filled = max(round(share * width), 1) if share else 0
        if painter.ascii:
            full, empty = "#", "-"
        else:  # few colours cannot tell the two parts apart
            full, empty = "■", "·" if painter.palette.depth < 256 else "■"
        return (
            Piece(f"{name} ", ColorRole.DIM),
            Piece(full * filled, color_role),
            Piece(empty * (width - filled), ColorRole.SIGHT),
            Piece(f" {shown:>3}", color_role, BOLD),
        )
    if field.type == "weapon" and weapon == field.name:
        return (Piece(f" {name} {shown} ", ColorRole.ACCENT, REVERSE),)
    edge = " " if field.type == "weapon" else ""
    return Piece(f"{edge}{name} ", ColorRole.DIM), Piece(shown + edge, ColorRole.TEXT, BOLD)


def clock_and_score(cells: Sequence[ShownCell], stat: Stat) -> list[Item]:
    """The round's time, between the two teams' scores if there are two."""
    items: list[Item] = []
    for field, _, seconds, _ in cells:
        if field.type == "time" and isinstance(seconds, float):
            color_role = ColorRole.BAD if seconds <= LAST_SECONDS else ColorRole.TEXT
            items.append([Piece(format_clock(min(seconds, MAX_SECONDS)), color_role, BOLD)])
    for place, (team, score) in zip((0, 2), team_scores(stat).items(), strict=False):
        items.insert(place, [Piece(f" {score} ", hue(team), REVERSE)])
    return items


def team_scores(stat: Stat) -> dict[int, str]:
    """The scores by team, in a game of two teams."""
    if "score" not in stat.config.columns or len(stat.config.heads) != 2:
        return {}
    column = stat.config.columns.index("score")
    return {
        team: number((stat.heads.get(team, ())[column : column + 1] or (0,))[0] or 0)
        for team in stat.config.heads
    }


def own_name(guest: Guest) -> Item:
    row, heads = guest.stat.rows.get(guest.id or ""), guest.stat.config.heads
    if row is None or row.team not in heads:
        return [Piece(guest.name[:15], ColorRole.DIM, BOLD)]
    return [Piece(guest.name[:15], hue(row.team) if len(heads) > 1 else ColorRole.TEXT, BOLD)]


def top_line(guest: Guest, painter: Painter, columns: int, badges: Sequence[Item]) -> Cells:
    cells = shown_cells(guest)
    left = panel_items(cells, guest.panel.get(ACTIVE_WEAPON), painter, columns)
    middle = clock_and_score(cells, guest.stat)
    return bar(columns, painter, left, middle, [*badges, own_name(guest)])


def hint_items(hints: Sequence[Hint]) -> list[Item]:
    return [*map(_hint_item, hints)]


@lru_cache(maxsize=128)
def _hint_item(hint: Hint) -> Item:
    if hint.key in hint.lit:
        return (Piece(f"{hint.key} {hint.label}", ColorRole.ACCENT, REVERSE),)
    pieces: list[Piece] = []
    for key in hint.key.split(" "):
        pieces += Piece(key, ColorRole.ACCENT, REVERSE if key in hint.lit else BOLD), Piece(" ")
    return (*pieces, Piece(hint.label, ColorRole.DIM))


def line(pieces: Item, painter: Painter) -> Cells:
    """The pieces, on a panel that is just as wide as they are."""
    cells, x = Cells(_width([pieces]), 1, painter.palette[ColorRole.PANEL]), 0
    for text, color_role, flags in pieces:
        x = cells.write(x, 0, text, painter.palette[color_role], None, flags)
    return cells


def bar(
    width: int,
    painter: Painter,
    left: Sequence[Item],
    middle: Sequence[Item] = (),
    right: Sequence[Item] = (),
) -> Cells:
    """Where the line is too short, the last items on the left go."""
    return _bar(width, painter, *(tuple(map(tuple, items)) for items in (left, middle, right)))


@lru_cache(maxsize=32)
def _bar(
    width: int,
    painter: Painter,
    left: Sequence[Item],
    middle: Sequence[Item],
    right: Sequence[Item],
) -> Cells:
    cells = Cells(width, 1, painter.palette[ColorRole.PANEL])
    end = cells.width - 1 - _width(right)
    space = end - _width(middle) - _gap_after(middle) - _gap_after(right) - 1
    while left and _width(left) > space:
        left = left[:-1]
    center = max((cells.width - _width(middle)) // 2, 1 + _width(left) + _gap_after(left))
    for x, items in ((1, left), (min(center, end - GAP - _width(middle)), middle), (end, right)):
        for item in items:
            for text, color_role, flags in item:
                x = cells.write(x, 0, text, painter.palette[color_role], None, flags)
            x += GAP
    return cells


def _gap_after(items: Sequence[Item]) -> int:
    return GAP if items else 0


def _width(items: Sequence[Item]) -> int:
    text = sum(len(encode(piece.text)) for item in items for piece in item)
    return text + GAP * max(len(items) - 1, 0)


def number(value: object) -> str:
    """A cell of the panel or of a table."""
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e9 else f"{value:.4g}"
    return "" if value is None else sanitize(value, 24)
