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

# A pen's bits, from the lowest: the background, the foreground, the flags, and one for a blank.
_COLOR, _FOREGROUND, _FLAGS = 0xFFFF, 16, 32
_UNKNOWN = 1 << 34
_BRAILLE_PAGE, _SEXTANT_PAGE = 0x28, 0x1FB


def _pens(cells: Cells) -> NDArray[np.int64]:
    """Each cell's colours and flags as one number. A blank has no use for a foreground."""
    blank = (cells.char == SPACE) & (cells.flags < REVERSE)
    front = cells.flags.astype(np.int64) << _FLAGS | cells.fg.astype(np.int64) << _FOREGROUND
    pens: NDArray[np.int64] = np.where(blank, _UNKNOWN, front)
    pens |= cells.bg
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
    flags, fg = pen >> _FLAGS, DEFAULT if pen & _UNKNOWN else pen >> _FOREGROUND & _COLOR
    bold, reverse = bool(flags & BOLD), bool(flags & REVERSE)
    return Style(color=color_of(fg), bgcolor=color_of(pen & _COLOR), bold=bold, reverse=reverse)


class PackedCells(NamedTuple):
    """Cells as characters and pens, in which form two pictures are quick to compare."""

    chars: NDArray[np.uint64]
    pens: NDArray[np.int64]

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
    foreign &= (chars >> 8 != _BRAILLE_PAGE) & (chars >> 8 != _SEXTANT_PAGE)
    if has_foreign := foreign.any():
        skips[1:][foreign[:-1] & (~foreign[1:] | (skips[1:] > 0))] = -1
    breaks = skips != 0
    breaks[1:] |= pen[1:] != pen[:-1]
    starts = np.flatnonzero(breaks)
    ends = [*starts[1:].tolist(), len(where)]
    text = "" if has_foreign else chars.astype("<u4").tobytes().decode("utf-32-le")
    out = ["\x1b[0m"]
    now, last = DEFAULT << _FOREGROUND | DEFAULT, None
    columns = (starts, skips[starts], pen[starts], x[starts] + (left + 1), y[starts] + (top + 1))
    for end, start, skip, wanted, column, row in zip(
        ends, *(each.tolist() for each in columns), strict=True
    ):
        if skip:
            out.append(f"\x1b[{skip}C" if skip > 0 else f"\x1b[{row};{column}H")
        if wanted != last:
            last = wanted
            if wanted & _UNKNOWN:
                wanted = now & ~(_COLOR | REVERSE << _FLAGS) | wanted & _COLOR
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
    codes: list[str] = []
    if differs >> _FLAGS & BOLD:
        codes.append("1" if wanted >> _FLAGS & BOLD else "22")
    if differs >> _FLAGS & REVERSE:
        codes.append("7" if wanted >> _FLAGS & REVERSE else "27")
    if differs >> _FOREGROUND & _COLOR:
        codes += color_of(wanted >> _FOREGROUND & _COLOR).get_ansi_codes(foreground=True)
    if differs & _COLOR:
        codes += color_of(wanted & _COLOR).get_ansi_codes(foreground=False)
    return f"\x1b[{';'.join(codes)}m" if codes else ""
