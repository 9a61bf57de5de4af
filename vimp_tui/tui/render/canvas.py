"""Pixels and glyphs, and the two renderers that turn them into cells.

Everything is drawn once, as colour roles on square pixels. `Blocks` shows each pixel in its colour,
two to a cell; `Ascii` gives each cell one character.
"""

import math
from abc import ABC, abstractmethod
from functools import cache, lru_cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.cells import BOLD, SPACE, Cells
from vimp_tui.tui.render.palette import ROLE_COUNT, ColorRole, Palette
from vimp_tui.tui.render.terrain import ColorRoles
from vimp_tui.world.entities import Floats

Indexes = NDArray[np.intp]
Spots = NDArray[np.complex128]  # x + y·i

MAX_BRUSH = 24
MAX_BRUSH_PIXELS = 1_000_000


class Canvas(ABC):
    """A grid of pixels to draw shapes on.

    Coordinates are pixels. Shapes may lie partly or wholly outside, and be of any size.
    """

    ARROWS: ClassVar[str]  # by angle, clockwise from the right
    POINTERS: ClassVar[str]  # likewise, for what is off screen
    DOT: ClassVar[str]
    PICKUPS: ClassVar[str]  # small to large
    SIGHT: ClassVar[str]  # a dot at each height in a cell, from the top
    STROKES: ClassVar[str]  # likewise, for half the way around
    STEP: ClassVar[int]  # pixels by which the picture scrolls up and down

    def __init__(
        self, camera: Camera, palette: Palette, ground: ColorRoles, low_bandwidth: bool = False
    ) -> None:
        self.camera = camera
        self.palette = palette
        self.ground = ground
        self.low_bandwidth = low_bandwidth
        self.color_roles = ground.copy()
        self.height, self.width = ground.shape
        # What ASCII shows of a pixel, where its colour role does not say.
        self.letters = np.zeros(ground.shape, np.uint8)

    def dots(
        self, x: Floats, y: Floats, color_role: int | ColorRoles, letter: int | ColorRoles = 0
    ) -> None:
        inside = (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)
        where = y[inside].astype(np.intp) * self.width + x[inside].astype(np.intp)
        for pixels, value in ((self.color_roles, color_role), (self.letters, letter)):
            pixels.put(where, value[inside] if isinstance(value, np.ndarray) else value)

    def line(self, x: float, y: float, end_x: float, end_y: float, color_role: int) -> None:
        dx, dy = end_x - x, end_y - y
        # Only the part within the picture's reach is stepped along.
        steps = max(abs(dx), abs(dy), 1)
        start, delta, size = (x, dx, self.width) if abs(dx) > abs(dy) else (y, dy, self.height)
        first = max(0, -start if delta > 0 else start - size)
        along = np.arange(math.floor(first), min(steps + 0.5, first + size + 1)) / steps
        letter = by_angle(Ascii.STROKES * 2, math.atan2(dy, dx))
        self.dots(x + dx * along, y + dy * along, color_role, ord(letter))

    def stroke(
        self, spots: Spots, radii: Floats, color_roles: ColorRoles, letters: ColorRoles
    ) -> None:
        """A round brush set down at each spot. Later spots lie over earlier ones."""
        brushes, firsts, sizes = _brushes()
        kinds = np.rint(4 * radii.clip(0, MAX_BRUSH)).astype(np.intp)
        # The last spots only, if all together would take too long.
        kept = len(kinds) - sizes[kinds[::-1]].cumsum().searchsorted(MAX_BRUSH_PIXELS, "right")
        counts = sizes[kinds[kept:]]
        ends = counts.cumsum()
        offsets = (firsts[kinds[kept:]] + counts - ends).repeat(counts) + np.arange(ends[-1])
        covered = spots[kept:].repeat(counts) + brushes[offsets]
        self.dots(
            covered.real,
            covered.imag,
            color_roles[kept:].repeat(counts),
            letters[kept:].repeat(counts),
        )

    def ring(
        self, x: float, y: float, inner: float, outer: float, color_role: int, letter: str = "\0"
    ) -> None:
        window, dx, dy = self._around(x, y, outer)
        squares = dx * dx + dy * dy
        self._fill(
            window, (squares <= outer * outer) & (squares >= inner * inner), color_role, letter
        )

    def box(
        self,
        x: float,
        y: float,
        size: tuple[float, float],
        angle: float,
        color_role: int,
        letter: str,
    ) -> None:
        length, width = size[0] / 2, size[1] / 2
        window, dx, dy = self._around(x, y, math.hypot(length, width))
        cos, sin = math.cos(angle), math.sin(angle)
        inside = (abs(dx * cos + dy * sin) <= length) & (abs(dy * cos - dx * sin) <= width)
        self._fill(window, inside, color_role, letter)

    def _around(
        self, x: float, y: float, reach: float
    ) -> tuple[tuple[slice, slice], Floats, Floats]:
        """The pixels within reach of a point, and how far the middle of each is from it."""
        left, right = (int(min(max(at, 0), self.width)) for at in (x - reach, x + reach + 1))
        top, bottom = (int(min(max(at, 0), self.height)) for at in (y - reach, y + reach + 1))
        dx, dy = np.arange(left, right, 1.0) + (0.5 - x), np.arange(top, bottom, 1.0) + (0.5 - y)
        return np.s_[top:bottom, left:right], dx[None], dy[:, None]

    def _fill(
        self, window: tuple[slice, slice], mask: NDArray[np.bool_], color_role: int, letter: str
    ) -> None:
        self.color_roles[window][mask] = color_role
        self.letters[window][mask] = ord(letter)

    def scatter(
        self, cells: Cells, x: Floats, y: Floats, chars: Indexes, color_roles: Indexes
    ) -> None:
        """Puts small glyphs wherever there is nothing but ground."""
        inside = (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)
        column, row = x[inside].astype(np.intp), y[inside].astype(np.intp) // 2
        lying = np.maximum(self.color_roles[2 * row, column], self.color_roles[2 * row + 1, column])
        free = lying <= ColorRole.RAMP.value
        where = row[free], column[free]
        cells.char[where] = chars[inside][free]
        cells.fg[where] = self.palette.colors[color_roles[inside][free]]
        under = np.minimum(self.ground[2 * row, column], self.ground[2 * row + 1, column])
        cells.bg[where] = self.palette.colors[_BEHIND[under[free]]]

    def behind(self, row: int, column: int) -> int:
        """The colour to put behind text."""
        under = min(self.ground.item(2 * row, column), self.ground.item(2 * row + 1, column))
        return self.palette[_BEHIND.item(under)]

    @abstractmethod
    def overlay(self, cells: Cells, column: int, row: int, glyph: str, color: int) -> None:
        """Puts a glyph over what has been drawn, and loses as little of that as it can."""

    @abstractmethod
    def cells(self) -> Cells: ...


class Blocks(Canvas):
    """A canvas that shows two coloured pixels in each cell, with half-block characters."""

    ARROWS = "→↘↓↙←↖↑↗"
    POINTERS = "▶◢▼◣◀◤▲◥"
    DOT = "·"
    PICKUPS = "•◆■"
    SIGHT = "˙·."
    STROKES = "━╲┃╱"
    STEP = 1

    def overlay(self, cells: Cells, column: int, row: int, glyph: str, color: int) -> None:
        behind = self.palette[self.color_roles[2 * row : 2 * row + 2, column].min()]
        cells.put(column, row, glyph, color, behind, BOLD)

    def cells(self) -> Cells:
        cells = Cells(self.width, self.height // 2)
        pairs = self.color_roles[::2].astype(np.intp) * ROLE_COUNT + self.color_roles[1::2]
        halves = _halves(self.palette, self.low_bandwidth)
        cells.char, cells.fg, cells.bg = (table.take(pairs) for table in halves)
        return cells


class Ascii(Canvas):
    """A canvas that shows one ASCII character in each cell."""

    ARROWS = ">v<^"
    POINTERS = ARROWS
    DOT = "`"  # a full stop is the line of sight
    PICKUPS = "+*$"
    SIGHT = "'."
    STROKES = "-\\|/"
    STEP = 2

    def overlay(self, cells: Cells, column: int, row: int, glyph: str, color: int) -> None:
        if self.color_roles[2 * row : 2 * row + 2, column].max() < ColorRole.HUE:
            cells.put(column, row, glyph, color, None, BOLD)

    def cells(self) -> Cells:
        cells = Cells(self.width, self.height // 2)
        on_top = self.color_roles[::2] > self.color_roles[1::2]
        color_roles = np.where(on_top, self.color_roles[::2], self.color_roles[1::2])
        letters = np.where(on_top, self.letters[::2], self.letters[1::2])
        cells.char[:] = np.where(letters, letters, _LETTERS[color_roles])
        cells.fg = self.palette.colors[_ASCII_FOREGROUNDS[color_roles]]
        cells.bg = self.palette.colors[_BEHIND[np.minimum(self.ground[::2], self.ground[1::2])]]
        cells.flags[color_roles >= ColorRole.EMBER] = BOLD
        return cells


def by_angle(glyphs: str, angle: float) -> str:
    """The nearest of glyphs that go once around, clockwise from the right."""
    return glyphs[round(angle / math.tau * len(glyphs)) % len(glyphs)]


@lru_cache(maxsize=8)
def _halves(palette: Palette, low_bandwidth: bool) -> tuple[NDArray[Any], ...]:
    """The character and the two colours of a cell, for each upper and lower colour role."""
    upper, lower = np.indices((ROLE_COUNT, ROLE_COUNT))
    # The background is the lesser colour role, so that a run of cells seldom has to change it.
    fg, bg = palette.colors[np.maximum(upper, lower)], palette.colors[np.minimum(upper, lower)]
    chars = np.where(fg == bg, SPACE, np.where(upper > lower, ord("▀"), ord("▄")))
    if low_bandwidth:  # an actor's inside is then written with the same pen as its edge
        inside = (upper == lower) & (upper >= ColorRole.HUE)
        chars[inside], bg[inside] = ord("█"), palette[ColorRole.FLOOR]
    if not palette.depth:
        chars = _MONO[_TONES[upper], _TONES[lower]]
    return chars.astype(np.uint64), fg, bg


@cache
def _brushes() -> tuple[Spots, Indexes, Indexes]:
    """The offsets that cover a disc, for each radius in quarters of a pixel.

    They come end to end, with where each disc's begin and how many it has.
    """
    discs = []
    for quarters in range(4 * MAX_BRUSH + 1):
        reach = max(quarters / 4 - 0.5, 0)
        side = np.linspace(-reach, reach, math.ceil(2 * reach) + 1)
        square = side + 1j * side[:, None]
        discs.append(square[abs(square) <= reach + 0.35])
    sizes = np.array([*map(len, discs)])
    return np.concatenate(discs), sizes.cumsum() - sizes, sizes


def _table(values: dict[ColorRole, int], others: Indexes | int) -> ColorRoles:
    table = np.full(ROLE_COUNT, others, np.uint8)
    table[list(values)] = list(values.values())
    return table


_SAME = np.arange(ROLE_COUNT)
_GLYPHS = {
    ColorRole.OTHER_WALL: ":",
    ColorRole.WALL: "#",
    ColorRole.WALL_TOP: "#",
    ColorRole.SMOKE: ".",
    ColorRole.EMBER: "~",
    ColorRole.FIRE: "*",
    ColorRole.FLASH: "*",
    ColorRole.ABOVE: "'",
}
_LETTERS = _table({color_role: ord(glyph) for color_role, glyph in _GLYPHS.items()}, SPACE)
# Thin strokes need more contrast than filled pixels do.
_ASCII_FOREGROUNDS = _table(
    {
        ColorRole.WALL: ColorRole.WALL_TOP,
        ColorRole.OTHER_WALL: ColorRole.SIGHT,
        ColorRole.ABOVE: ColorRole.SIGHT,
    },
    _SAME,
)
_BEHIND = _table(
    dict.fromkeys((ColorRole.OTHER_WALL, ColorRole.WALL, ColorRole.WALL_TOP), ColorRole.FLOOR),
    _SAME,
)

# With no colours a pixel is empty, faint, a wall or solid.
_TONES = _table(
    dict.fromkeys(
        (
            ColorRole.VOID,
            ColorRole.FLOOR,
            ColorRole.PATCH,
            ColorRole.BELOW,
            ColorRole.ABOVE,
            ColorRole.RAMP,
        ),
        0,
    )
    | dict.fromkeys((ColorRole.OTHER_WALL, ColorRole.SMOKE, ColorRole.EMBER, ColorRole.FADED), 1)
    | dict.fromkeys((ColorRole.WALL, ColorRole.WALL_TOP), 2),
    3,
)
_MONO = np.array([[*map(ord, row)] for row in (" ░▒▄", "░░▒▄", "▒▒▒▄", "▀▀▀█")])
