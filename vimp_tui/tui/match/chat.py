"""Chat lines over the map's lower left corner."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, takewhile

from rich.text import Text

from vimp_tui.protocol.events import ChatLine
from vimp_tui.tui.match.kills import KILL_CODE
from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole, hue

LINE_MS = 12_000
MAX_WIDTH = 76
MAX_RECENT = 5


def recent_lines(
    chat: Sequence[ChatLine], now: float, painter: Painter, size: tuple[int, int]
) -> list[Cells]:
    """The newest lines, each for `LINE_MS`. Kills are left to the kill feed."""
    fresh = takewhile(lambda line: now - line.at < LINE_MS, reversed(chat))
    lines = [*islice((line for line in fresh if line.code != KILL_CODE), MAX_RECENT)][::-1]
    most = min(MAX_RECENT, size[1] // 5)
    return _rows(tuple(lines), min(size[0], MAX_WIDTH), most, painter, ColorRole.VOID)


def history_lines(
    chat: Sequence[ChatLine], offset: int, painter: Painter, size: tuple[int, int]
) -> list[Cells]:
    """As many lines as fit, up to the one that is `offset` before the newest."""
    most = history_rows(size[1])
    lines = list(chat)[: len(chat) - offset][-most:]
    if offset:
        lines.append(ChatLine(0, f"({offset} newer)"))
    return _rows(tuple(lines), min(size[0], MAX_WIDTH), most, painter, ColorRole.PANEL)


def history_rows(height: int) -> int:
    return max(height * 2 // 5, 2)


@lru_cache(maxsize=2)
def _rows(
    lines: tuple[ChatLine, ...], width: int, most: int, painter: Painter, color_role: ColorRole
) -> list[Cells]:
    """The last `most` rows. Outside a panel, a row covers no more of the map than its text."""
    rows = []
    for line in reversed(lines):
        block = _block(line, width - 2, painter, color_role)
        row_width = width if color_role == ColorRole.PANEL else block.width + 2
        for y in reversed(range(block.height)):
            rows.append(Cells(row_width, 1, painter.palette[color_role]))
            rows[-1].paste(1, -y, block)
    return rows[:most][::-1]


@lru_cache(maxsize=128)
def _block(line: ChatLine, width: int, painter: Painter, color_role: ColorRole) -> Cells:
    palette = painter.palette
    if not line.name:
        return painter.text(Text(line.text, palette.style(ColorRole.DIM)), width, color_role)
    style = palette.chosen(line.color) if line.color else palette.style(hue(line.team or 0, 3))
    name = Text(f"{line.name}: ", style)
    name.stylize("bold")
    return painter.text(Text.assemble(name, line.text), width, color_role)
