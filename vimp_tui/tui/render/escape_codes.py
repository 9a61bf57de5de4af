"""Turns cells into escape codes for a terminal, or into segments for Textual.

A cell's pen is its two colours and its flags, packed into one number.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.segment import Segment
from rich.style import Style

from vimp_tui.tui.render.cells import BOLD, REVERSE, SPACE, TAIL, Cells, decode
from vimp_tui.tui.render.palette import DEFAULT, color_of

_UNKNOWN = 1 << 20


def _pens(cells: Cells) -> NDArray[np.uint32]:
    """Each cell's colours and flags as one number. A blank has no use for a foreground."""
    blank = (cells.char == SPACE) & (cells.flags < REVERSE)
    front = cells.flags.astype(np.uint32) << 18 | cells.fg.astype(np.uint32) << 9
    pens: NDArray[np.uint32] = np.where(blank, np.uint32(_UNKNOWN), front) | cells.bg
    return pens


def segments(cells: Cells, y: int, left: int, right: int) -> list[Segment]:
    """Part of one line, for Textual to compose."""
    line = Cells(right - left, 1)
    line.paste(-left, -y, cells)
    pens, chars = _pens(line)[0], line.char[0]
    starts = [0, *(np.flatnonzero(np.diff(pens)) + 1).tolist()]
    spans = zip(starts, [*starts[1:], line.width], strict=True)
    return [Segment(decode(chars[a:b]), _style(int(pens[a]))) for a, b in spans]


@cache
def _style(pen: int) -> Style:
    flags, fg = pen >> 18, DEFAULT if pen & _UNKNOWN else pen >> 9 & 511
    bold, reverse = bool(flags & BOLD), bool(flags & REVERSE)
    return Style(color=color_of(fg), bgcolor=color_of(pen & 511), bold=bold, reverse=reverse)


class PackedCells(NamedTuple):
    """Cells as characters and pens, in which form two pictures are quick to compare."""

    chars: NDArray[np.uint64]
    pens: NDArray[np.uint32]

    @classmethod
    def of(cls, cells: Cells) -> "PackedCells":
        return cls(cells.char, _pens(cells))

    def same_as(self, other: "PackedCells | None") -> bool:
        return not _to_write(other, self).any()


def changes(before: PackedCells | None, after: PackedCells, left: int = 0, top: int = 0) -> str:
    """The escape codes that turn one picture into the next, with its corner at `left`, `top`.

    A change of colour costs more than a jump, so cells are written pen by pen. Blanks come last,
    so that nothing which moves is ever missing from a picture that has half arrived.
    """
    where = np.flatnonzero(_to_write(before, after))
    if not len(where):
        return ""
    where = where[after.pens.take(where).argsort(kind="stable")]
    chars, pen = after.chars.take(where), after.pens.take(where)
    y, x = np.divmod(where, after.chars.shape[1])
    # How far the cursor must go to the right, or -1 where it has to be placed anew.
    skips = np.full(len(where), -1)
    skips[1:] = np.where(y[1:] == y[:-1], x[1:] - x[:-1] - 1, -1)
    # A terminal may give a foreign character another width than we do, so we say where we are.
    foreign = (chars > 0x25FF) | (chars == TAIL) | ((chars > 0x52F) & (chars < 0x2010))
    if has_foreign := foreign.any():
        skips[1:][foreign[:-1] & (~foreign[1:] | (skips[1:] > 0))] = -1
    breaks = skips != 0
    breaks[1:] |= pen[1:] != pen[:-1]
    starts = np.flatnonzero(breaks)
    ends = [*starts[1:].tolist(), len(where)]
    text = "" if has_foreign else chars.astype("<u4").tobytes().decode("utf-32-le")
    out = ["\x1b[0m"]
    now, last = DEFAULT << 9 | DEFAULT, None
    columns = (starts, skips[starts], pen[starts], x[starts] + (left + 1), y[starts] + (top + 1))
    for end, start, skip, wanted, column, row in zip(
        ends, *(each.tolist() for each in columns), strict=True
    ):
        if skip:
            out.append(f"\x1b[{skip}C" if skip > 0 else f"\x1b[{row};{column}H")
        if wanted != last:
            last = wanted
            if wanted & _UNKNOWN:
                wanted = now & ~(511 | REVERSE << 18) | wanted & 511
            out.append(_switch(now, wanted))
            now = wanted
        out.append(text[start:end] if text else decode(chars[start:end]))
    out.append("\x1b[0m")
    return "".join(out)


def _to_write(before: PackedCells | None, after: PackedCells) -> NDArray[np.bool_]:
    if before is None or before.chars.shape != after.chars.shape:
        return np.ones(after.chars.size, bool)
    chars, pens = after.chars.ravel(), after.pens.ravel()
    changed: NDArray[np.bool_] = (before.chars.ravel() != chars) | (before.pens.ravel() != pens)
    if len(tails := np.flatnonzero(chars == TAIL)):
        changed[tails] = changed[tails - 1] = changed[tails] | changed[tails - 1]
    return changed


@lru_cache(maxsize=4096)
def _switch(now: int, wanted: int) -> str:
    differs = now ^ wanted
    codes = []
    if differs >> 18 & BOLD:
        codes.append("1" if wanted >> 18 & BOLD else "22")
    if differs >> 18 & REVERSE:
        codes.append("7" if wanted >> 18 & REVERSE else "27")
    if differs >> 9 & 511:
        codes.append(_FOREGROUNDS[wanted >> 9 & 511])
    if differs & 511:
        codes.append(_BACKGROUNDS[wanted & 511])
    return f"\x1b[{';'.join(codes)}m" if codes else ""


_FOREGROUNDS, _BACKGROUNDS = (
    [";".join(color_of(number).get_ansi_codes(front)) for number in range(DEFAULT + 1)]
    for front in (True, False)
)
