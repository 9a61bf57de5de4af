"""A grid of terminal cells, and the ways to put text into it."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from rich.cells import get_character_cell_size
from rich.console import Console, RenderableType
from rich.segment import Segment

from vimp_tui.text import sanitize
from vimp_tui.tui.render.palette import DEFAULT

BOLD, REVERSE = 1, 2
SPACE = ord(" ")
# The right half of a wide character.
TAIL = 0
# A cell holds a character and up to two combining marks, in 21 bits each.
BITS = 21

_CONSOLE = Console(legacy_windows=False, force_jupyter=False, markup=False, highlight=False)


class Cells:
    """A rectangle of terminal cells, as arrays of characters, colours and flags."""

    def __init__(self, width: int, height: int, bg: int = DEFAULT) -> None:
        self.width, self.height = width, height
        self.char = np.full((height, width), SPACE, np.uint64)
        self.fg = np.full((height, width), DEFAULT, np.uint16)
        self.bg = np.full((height, width), bg, np.uint16)
        self.flags = np.zeros((height, width), np.uint8)

    def put(
        self, x: int, y: int, char: str, fg: int, bg: int | None = None, flags: int = 0
    ) -> None:
        """One narrow character, drawn before any text."""
        if 0 <= x < self.width and 0 <= y < self.height:
            self.char[y, x], self.fg[y, x], self.flags[y, x] = ord(char), fg, flags
            if bg is not None:
                self.bg[y, x] = bg

    def write(
        self, x: int, y: int, text: str, fg: int, bg: int | None = None, flags: int = 0
    ) -> int:
        """Text on one line, cut at the edges. Gives the column after it."""
        codes = encode(text)
        start, end = max(x, 0), min(x + len(codes), self.width)
        if 0 <= y < self.height and start < end:
            self.char[y, start:end] = codes[start - x : end - x]
            self.fg[y, start:end], self.flags[y, start:end] = fg, flags
            if bg is not None:
                self.bg[y, start:end] = bg
            self._repair_edge(y, start)
            self._repair_edge(y, end)
        return x + len(codes)

    def paste(self, x: int, y: int, other: "Cells") -> None:
        left, right = max(x, 0), min(x + other.width, self.width)
        top, bottom = max(y, 0), min(y + other.height, self.height)
        if left >= right or top >= bottom:
            return
        source = slice(top - y, bottom - y), slice(left - x, right - x)
        target = slice(top, bottom), slice(left, right)
        # One row is quicker to repair than to search for wide characters.
        may_cut = bottom - top == 1 or not (
            self.char[top:bottom, left : right + 1].all() and other.char.all()
        )
        self.char[target], self.flags[target] = other.char[source], other.flags[source]
        self.fg[target], self.bg[target] = other.fg[source], other.bg[source]
        if may_cut:
            for row in range(top, bottom):
                self._repair_edge(row, left)
                self._repair_edge(row, right)

    def _repair_edge(self, y: int, x: int) -> None:
        """Blanks half of a wide character, if the edge before column `x` has cut one."""
        char = self.char
        wide = x > 0 and (code := char.item(y, x - 1)) >= 0x1100 and _is_wide(code)
        tail = x < self.width and char.item(y, x) == TAIL
        if wide and not tail:
            char[y, x - 1] = SPACE
        elif tail and not wide:
            char[y, x] = SPACE


def stacked(*parts: Cells) -> Cells:
    """Rectangles of one width below each other. It is quicker than pasting them."""
    cells = Cells(0, 0)
    for name in ("char", "fg", "bg", "flags"):
        setattr(cells, name, np.concatenate([getattr(part, name) for part in parts]))
    cells.height, cells.width = cells.char.shape
    return cells


def _is_wide(code: int) -> bool:
    return get_character_cell_size(chr(code & (1 << BITS) - 1)) == 2


@lru_cache(maxsize=4096)
def encode(text: str) -> NDArray[np.uint64]:
    """The cells of some text. Control characters are dropped, so no text drives the terminal.

    Terminals disagree on the width of joined emoji, so joiners and selectors are left out.
    """
    codes: list[int] = []
    for char in sanitize(text, 2000):
        category = unicodedata.category(char)
        if category == "Cf" or "\ufe00" <= char <= "\ufe0f":
            continue
        if category == "Cn":  # not in this Python's Unicode tables, so of unknown width
            codes.append(ord("?"))
        elif width := get_character_cell_size(char):
            codes += [ord(char), TAIL][:width]
        elif category in ("Mn", "Me") and codes and 0 < codes[-1] < 1 << 2 * BITS:
            has_mark = codes[-1] >= 1 << BITS
            codes[-1] |= ord(char) << (2 * BITS if has_mark else BITS)
    return np.array(codes, np.uint64)


def decode(codes: NDArray[np.uint64]) -> str:
    shifts = np.arange(3, dtype=np.uint64) * np.uint64(BITS)
    points = (codes[:, None] >> shifts) & np.uint64((1 << BITS) - 1)
    return points[points > 0].astype("<u4").tobytes().decode("utf-32-le")


def render(renderable: RenderableType, width: int, fg: int, bg: int) -> Cells:
    """Text or a table, laid out by Rich, and no wider than it needs to be."""
    options = _CONSOLE.options.update(width=max(width, 1), height=None)
    options.encoding = "utf-8"
    lines = _CONSOLE.render_lines(renderable, options, pad=False)
    cells = Cells(max(map(_length, lines), default=0), len(lines), bg)
    for y, line in enumerate(lines):
        x = 0
        for text, style, _ in line:
            color = style.color.number if style and style.color else None
            flags = BOLD if style and style.bold else 0
            if style and style.reverse:
                flags |= REVERSE
            x = cells.write(x, y, text, fg if color is None else color, None, flags)
    return cells


def _length(line: Iterable[Segment]) -> int:
    return sum(len(encode(segment.text)) for segment in line)
