"""Chat lines over the map's lower left corner."""

from collections.abc import Sequence
from functools import lru_cache

from rich.text import Text

from vimp_tui.protocol.events import ChatLine
from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole, hue

LINE_MS = 12_000
MAX_WIDTH = 76
MAX_RECENT = 5


def draw_recent(cells: Cells, chat: Sequence[ChatLine], now: float, painter: Painter) -> None:
    """Draws the newest lines, each for `LINE_MS`."""
    recent = [line for line in list(chat)[-MAX_RECENT:] if now - line.at < LINE_MS]
    _draw(cells, recent, painter, min(MAX_RECENT, cells.height // 5), ColorRole.VOID)


def draw_history(cells: Cells, chat: Sequence[ChatLine], offset: int, painter: Painter) -> None:
    """As many lines as fit, up to the one that is `offset` before the newest."""
    rows = history_rows(cells.height)
    lines = list(chat)[: len(chat) - offset][-rows:]
    if offset:
        lines.append(ChatLine(0, f"({offset} newer)"))
    _draw(cells, lines, painter, rows, ColorRole.PANEL)


def history_rows(height: int) -> int:
    return max(height * 2 // 5, 2)


def _draw(
    cells: Cells, lines: list[ChatLine], painter: Painter, rows: int, color_role: ColorRole
) -> None:
    laid_out = _rows(tuple(lines), min(cells.width, MAX_WIDTH), rows, painter, color_role)
    for up, row in enumerate(laid_out, 1):
        cells.paste(0, cells.height - up, row)


@lru_cache(maxsize=2)
def _rows(
    lines: tuple[ChatLine, ...], width: int, most: int, painter: Painter, color_role: ColorRole
) -> list[Cells]:
    """From the bottom up. Outside a panel, a row covers no more of the map than its text."""
    rows = []
    for line in reversed(lines):
        block = _block(line, width - 2, painter, color_role)
        row_width = width if color_role == ColorRole.PANEL else block.width + 2
        for y in reversed(range(block.height)):
            rows.append(Cells(row_width, 1, painter.palette[color_role]))
            rows[-1].paste(1, -y, block)
    return rows[:most]


@lru_cache(maxsize=128)
def _block(line: ChatLine, width: int, painter: Painter, color_role: ColorRole) -> Cells:
    palette = painter.palette
    if not line.name:
        return painter.text(Text(line.text, palette.style(ColorRole.DIM)), width, color_role)
    style = palette.chosen(line.color) if line.color else palette.style(hue(line.team or 0, 3))
    name = Text(f"{line.name}: ", style)
    name.stylize("bold")
    return painter.text(Text.assemble(name, line.text), width, color_role)
