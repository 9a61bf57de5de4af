"""The renderers that show several coloured pixels in each cell."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from vimp_tui.tui.render.canvas import Canvas, Figure, toward
from vimp_tui.tui.render.cells import SPACE, Cells
from vimp_tui.tui.render.mosaics import MOSAICS
from vimp_tui.tui.render.palette import ROLE_COUNT, ColorRole, ColorRoles
from vimp_tui.world.ray_casting import Point

# As shares of a hull's length.
BARREL_LENGTH, BARREL_WIDTH, TURRET_RADIUS = 1.05, 0.13, 0.21
# A small hull would look ragged. So for hulls of under so many columns, these are the number of
# headings that they are drawn at, and the share of their sides that their corners lose at a slant.
SMOOTHING = {5: (8, 0.17), 10: (16, 0.09), math.inf: (256, 0)}

# A dot at each place in a cell, by row and column.
_BRAILLE_DOTS = np.array([[*map(ord, row)] for row in ("⠁⠈", "⠂⠐", "⠄⠠", "⡀⢀")])
_PLAIN_DOTS = np.array([[ord(dot)] for dot in "˙·."])

# Colour roles come in layers: floors, walls, things and actors. This is where each one's begins.
_LAYERS = np.array([0, ColorRole.OTHER_WALL, ColorRole.SMOKE, ColorRole.ON_TARGET], np.uint8)
_LAYER_OF = _LAYERS[_LAYERS.searchsorted(np.arange(ROLE_COUNT), "right") - 1]

# With no colours, what is not solid is a shade.
_SHADES = np.full(ROLE_COUNT, SPACE)
_SHADES[ColorRole.OTHER_WALL :] = ord("░")
_SHADES[ColorRole.WALL : ColorRole.SMOKE] = ord("▒")
_SOLID = np.arange(ROLE_COUNT) >= ColorRole.BODY
_SOLID[[ColorRole.EMBER, ColorRole.FADED]] = False


class MosaicCanvas(Canvas):
    """A canvas that shows each cell's pixels with a block character, in two colours."""

    HAS_PIXELS = True
    ARROWS = "→↘↓↙←↖↑↗"
    POINTERS = "▶◢▼◣◀◤▲◥"
    DOT = "·"
    PICKUPS = "•◆■"

    def cells(self) -> Cells:
        """Where a cell has more than two colours, the outline of its highest layer is kept."""
        camera, colors = self.camera, self.palette.colors
        shape = camera.rows, camera.down, camera.columns, camera.across
        by_place = self.color_roles.reshape(shape).transpose(1, 3, 0, 2)
        pixels: ColorRoles = np.ascontiguousarray(by_place).reshape(-1, camera.rows, camera.columns)
        self.highest = high = pixels.max(axis=0)
        low, glyphs = pixels.min(axis=0), _glyphs(camera.across, camera.down)
        cells = Cells(camera.columns, camera.rows)
        if not self.palette.depth:
            bits = _bits(_SOLID[pixels])
            cells.char[:] = np.where(bits, glyphs[bits], _SHADES[high])
            return cells
        # The background is the lesser colour role, so that a run of cells seldom has to change it.
        cells.fg, cells.bg = colors.take(high), colors.take(low)
        mixed = np.flatnonzero(cells.fg != cells.bg)
        pixels, top = pixels.reshape(len(pixels), -1).take(mixed, axis=1), high.take(mixed)
        layer = _LAYER_OF.take(top)
        front = pixels >= np.where(low.take(mixed) < layer, layer, top)
        cells.char.put(mixed, glyphs.take(_bits(front)))
        cells.fg.put(mixed, colors.take(_commoner(pixels, front)))
        cells.bg.put(mixed, colors.take(_commoner(pixels, ~front)))
        if self.low_bandwidth:  # an actor's inside is then written with the same pen as its edge
            inside = (low == high) & (low >= ColorRole.HUE.value)
            cells.char[inside], cells.bg[inside] = ord("█"), self.palette[ColorRole.FLOOR]
        return cells

    def figure(self, figure: Figure) -> None:
        center, length = (figure.x, figure.y), figure.length
        if figure.is_round:
            self.ring(center, 0, length / 2, figure.hull_role)
        else:
            columns = length / self.camera.scale
            headings, cut = next(each for most, each in SMOOTHING.items() if columns < most)
            heading = round(figure.angle / math.tau * headings)
            angle, cut = heading * math.tau / headings, cut if heading % (headings // 4) else 0
            self.box(center, (length, figure.width), angle, figure.hull_role, cut=cut)
        if figure.gun is not None:
            self._barrel(center, figure.gun, length, figure.gun_role)
        self.ring(center, 0, TURRET_RADIUS * length, figure.turret_role)

    def _barrel(self, center: Point, angle: float, hull_length: float, color_role: int) -> None:
        (width, height), length = self.camera.pixel_size, BARREL_LENGTH * hull_length
        if (thickness := BARREL_WIDTH * hull_length) > 1.5 * height:
            self.box(toward(center, angle, length / 2), (length, thickness), angle, color_role)
            return
        # A few pixels are quicker to set one by one than with arrays.
        x, y = self.camera.pixel(*center)
        dx, dy = length * math.cos(angle) / width, length * math.sin(angle) / height
        steps = max(abs(dx), abs(dy))
        for step in range(round(steps) + 1):
            column, row = math.floor(x + dx * step / steps), math.floor(y + dy * step / steps)
            if 0 <= column < self.width and 0 <= row < self.height:
                self.color_roles[row, column] = color_role

    def line(self, start: Point, end: Point, color_role: int) -> None:
        camera = self.camera  # steps along the edges of pixels would miss some, so it snaps
        x, y = camera.pixel(*self._steps(camera.snap(*start), end, camera.pixel_size))
        inside = self._holds(x, y)
        self.color_roles.put(self._flat(x[inside], y[inside]), color_role)

    def dotted_line(self, cells: Cells, start: Point, end: Point, color_role: int) -> None:
        camera = self.camera
        x, y = self._steps(start, end, self._dot_step)
        dots = _BRAILLE_DOTS if camera.across > 1 else _PLAIN_DOTS
        column, row = camera.pixel(x, y)
        down = (row * (len(dots) / camera.down)).astype(np.intp) % len(dots)
        chars = dots[down, column.astype(np.intp) % camera.across]
        self.scatter(cells, x, y, chars, np.full(len(x), color_role))


def _commoner(pixels: ColorRoles, chosen: NDArray[np.bool_]) -> ColorRoles:
    """For each cell, the commoner of the highest and the lowest role among its `chosen` pixels."""
    others = chosen.view(np.uint8) - np.uint8(1)  # 0 where chosen, and else 255
    high, low = (pixels & ~others).max(axis=0), (pixels | others).min(axis=0)
    lead = ((pixels == high).view(np.int8) - (pixels == low)).sum(axis=0, dtype=np.int8)
    commoner: ColorRoles = np.where(lead > 0, high, low)
    return commoner


def _bits(filled: NDArray[np.bool_]) -> ColorRoles:
    """The index of each cell's glyph. The first axis runs through a cell's pixels."""
    bits = np.zeros(filled.shape[1:], np.uint8)
    for index, pixel in enumerate(filled.view(np.uint8)):
        bits += pixel * np.uint8(1 << index)
    return bits


@cache
def _glyphs(across: int, down: int) -> NDArray[np.uint64]:
    glyphs = next(each.glyphs for each in MOSAICS.values() if each[:2] == (across, down))
    return np.array([*map(ord, glyphs)], np.uint64)
