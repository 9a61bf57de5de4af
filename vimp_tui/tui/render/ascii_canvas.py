"""The renderer that shows one ASCII character in each cell."""

import math

import numpy as np

from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.canvas import Canvas, Figure, Indexes, Window, by_angle, toward
from vimp_tui.tui.render.cells import BOLD, REVERSE, SPACE, Cells
from vimp_tui.tui.render.palette import (
    BEHIND,
    ROLE_COUNT,
    WALL_COLORS,
    ColorRole,
    ColorRoles,
    Palette,
)
from vimp_tui.tui.render.shapes import Mask
from vimp_tui.world.ray_casting import Point

# The lengths, in columns, from which an actor has a drawing of three rows, and its true outline.
MEDIUM_FIGURE, LARGE_FIGURE = 5, 8
BARREL_COLUMNS = 2.6  # beyond the hull
# In rows to a column: a steeper line is upright, and a flatter one is drawn by its height.
UPRIGHT, FLAT = 2.2, 0.36


def _drawings(sheet: str, width: int) -> list[list[str]]:
    """Cuts a sheet into its eight drawings, which have three spaces between them."""
    lines, starts = sheet.strip("\n").split("\n"), range(0, 8 * (width + 3), width + 3)
    return [[line[at : at + width].ljust(width) for line in lines] for at in starts]


# By heading, clockwise from the right. The actor's own letter takes the place of `@`.
_SMALL_HULLS = _drawings(r"[@>   \@\   \@/   /@/   <@]   \@\   /@\   /@/", 3)
_MEDIUM_HULLS = _drawings(
    r"""
=====    /\\    H---H    //\    =====    /\\    H/^\H    //\
[(@)>   \(@)\   H(@)H   /(@)/   <(@)]   \(@)\   H(@)H   /(@)/
=====    \\/    H\v/H    \//    =====    \\/    H---H    \//
""",
    5,
)
_SMALL_DISC, _MEDIUM_DISC = ["(@)"], [" .-. ", "( @ )", " '-' "]

_LETTERS = np.full(ROLE_COUNT, SPACE, np.uint8)
_LETTERS[ColorRole.OTHER_WALL : ColorRole.WALL_EDGE] = ord(":")
_LETTERS[ColorRole.WALL_EDGE : ColorRole.WALL_EDGE + WALL_COLORS] = ord("#")
_LETTERS[[ColorRole.ABOVE, ColorRole.SMOKE, ColorRole.EMBER]] = [*b"'.~"]
_LETTERS[[ColorRole.FIRE, ColorRole.FLASH]] = ord("*")
# Thin strokes need more contrast than filled pixels do.
_FOREGROUNDS = np.arange(ROLE_COUNT)
_FOREGROUNDS[[ColorRole.OTHER_WALL, ColorRole.ABOVE, ColorRole.SMOKE]] = ColorRole.SIGHT


class AsciiCanvas(Canvas):
    """A canvas whose pixels are cells, each with a letter as well as a colour role."""

    HAS_PIXELS = False
    ARROWS = ">v<^"
    POINTERS = ARROWS
    DOT = "`"  # a full stop is the line of sight
    PICKUPS = "+*$"

    def __init__(
        self, camera: Camera, palette: Palette, ground: ColorRoles, low_bandwidth: bool = False
    ) -> None:
        super().__init__(camera, palette, ground, low_bandwidth)
        self._letters = np.zeros(ground.shape, np.uint8)  # 0 where the colour role decides
        self._middles: list[tuple[int, int, Figure]] = []  # which no barrel may cover

    def cells(self) -> Cells:
        for column, row, figure in self._middles:
            self._write(column, row, figure.letter, figure.hull_role)
        cells, colors = Cells(self.width, self.height), self.palette.colors
        self.highest = color_roles = self.color_roles
        cells.char[:] = np.where(self._letters, self._letters, _LETTERS.take(color_roles))
        cells.fg, cells.bg = (
            colors[_FOREGROUNDS].take(color_roles),
            colors[BEHIND].take(self.ground),
        )
        cells.flags[color_roles >= ColorRole.EMBER.value] = BOLD
        for column, row, _ in () if self.palette.depth else self._middles:  # to set them off
            cells.flags[row, max(column - 1, 0) : column + 2] = BOLD | REVERSE
        return cells

    def figure(self, figure: Figure) -> None:
        center, scale = (figure.x, figure.y), self.camera.scale
        column, row = self.camera.cell(*center)
        if figure.length >= LARGE_FIGURE * scale:
            self._large_hull(figure)
            drawing, barrel = ["(@)"], figure.length
        else:
            drawing = _drawing_of(figure, is_small=figure.length < MEDIUM_FIGURE * scale)
            barrel = (len(drawing[0]) / 2 + BARREL_COLUMNS) * scale
        lines = [line.replace("@", figure.letter) for line in drawing]
        left, middle = column - len(lines[0]) // 2, len(lines) // 2
        for y, line in enumerate(lines, row - middle):
            self._write(left, y, line, figure.hull_role)
        if figure.gun is not None:
            self.line(center, toward(center, figure.gun, barrel), figure.gun_role)
            self._write(left, row, lines[middle], figure.hull_role)
        if figure.hull_role != ColorRole.FADED and self.camera.shows(column, row):
            self._middles.append((column, row, figure))

    def _large_hull(self, figure: Figure) -> None:
        """In its true outline, hatched along its heading, and with an arrow at its front."""
        center, role = (figure.x, figure.y), figure.hull_role
        hatching = by_angle("=\\H/" * 2, figure.angle)
        if figure.is_round:
            self.ring(center, 0, figure.length / 2, role, "(o)")
        else:
            self.box(center, (figure.length, figure.width), figure.angle, role, hatching)
        front = toward(center, figure.angle, figure.length / 2 - self.camera.scale)
        self._write(*self.camera.cell(*front), by_angle(self.ARROWS, figure.angle), role)

    def line(self, start: Point, end: Point, color_role: int) -> None:
        """Of strokes that lean as it does, or that show how high it is in each cell."""
        width, height = self.camera.pixel_size
        across, down = (end[0] - start[0]) / width, (end[1] - start[1]) / height
        is_flat = abs(down) <= FLAT * abs(across)
        step = (width, height) if is_flat else (math.inf, height)
        x, y = self.camera.pixel(*self._steps(self.camera.snap(*start), end, step))
        inside = self._holds(x, y)
        x, y = x[inside], y[inside]
        if is_flat:
            letters = np.frombuffer(b"''----._", np.uint8)[(y % 1 * 8).astype(np.intp)]
        else:
            leaning = "\\" if across * down > 0 else "/"
            letters = np.full(len(x), ord("|" if abs(down) > UPRIGHT * abs(across) else leaning))
        self._put(self._flat(x, y), color_role, letters)

    def dotted_line(self, cells: Cells, start: Point, end: Point, color_role: int) -> None:
        x, y = self._steps(start, end, self._dot_step)
        chars = np.where(self.camera.pixel(x, y)[1] % 1 < 0.4, ord("'"), ord("."))
        self.scatter(cells, x, y, chars, np.full(len(x), color_role))

    def _write(self, left: int, row: int, text: str, color_role: int) -> None:
        for column, letter in enumerate(text, left):
            if letter != " " and self.camera.shows(column, row):
                self.color_roles[row, column], self._letters[row, column] = color_role, ord(letter)

    def _put(
        self, where: Indexes, color_roles: ColorRoles | int, letters: ColorRoles | int
    ) -> None:
        super()._put(where, color_roles, letters)
        self._letters.put(where, letters)

    def _fill(self, window: Window, mask: Mask, color_role: int, letters: str) -> None:
        super()._fill(window, mask, color_role, letters)
        shown = self._letters[window]
        shown[mask] = ord(letters[len(letters) // 2]) if letters else 0
        if len(letters) == 3:
            count = mask.cumsum(axis=1)
            wide = mask & (count[:, -1:] > (2 if "!" in letters else 1))  # a warning stays
            shown[wide & (count == 1)] = ord(letters[0])
            shown[wide & (count == count[:, -1:])] = ord(letters[2])


def _drawing_of(figure: Figure, is_small: bool) -> list[str]:
    if figure.is_round:
        return _SMALL_DISC if is_small else _MEDIUM_DISC
    return (_SMALL_HULLS if is_small else _MEDIUM_HULLS)[round(figure.angle / math.tau * 8) % 8]
