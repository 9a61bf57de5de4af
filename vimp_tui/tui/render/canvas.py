"""The grid of pixels on which the world is drawn.

A pixel holds a colour role. `MosaicCanvas` and `AsciiCanvas` each turn pixels into cells.
"""

import math
from abc import ABC, abstractmethod
from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vimp_tui.tui.render import shapes
from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.palette import BEHIND, ColorRole, ColorRoles, Palette
from vimp_tui.tui.render.shapes import Mask, Patch
from vimp_tui.world.entities import Floats
from vimp_tui.world.ray_casting import Point

Indexes = NDArray[np.intp]
Spots = NDArray[np.complex128]  # x + y·i
Window = tuple[slice, slice]

DOT_COLUMNS, LOW_BANDWIDTH_DOT_COLUMNS = 2, 3  # between the dots of a line
MAX_BRUSH = 24  # columns
MAX_BRUSH_PIXELS = 1_000_000


class Figure(NamedTuple):
    """An actor that is not a chain, as it is to be drawn. Lengths are in world units."""

    x: float
    y: float
    length: float
    width: float
    is_round: bool
    angle: float
    gun: float | None  # None if it has no barrel
    hull_role: int
    turret_role: int
    gun_role: int
    letter: str


class Canvas(ABC):
    """A grid of pixels to draw shapes on.

    Coordinates are the world's. Shapes may lie partly or wholly outside, and be of any size. Their
    `letters` are for ASCII: one to fill them with, or three for the left end, middle and right end.
    """

    HAS_PIXELS: ClassVar[bool]  # rather than letters
    ARROWS: ClassVar[str]  # by angle, clockwise from the right
    POINTERS: ClassVar[str]  # likewise, for what is off screen
    DOT: ClassVar[str]
    PICKUPS: ClassVar[str]  # small to large

    def __init__(
        self, camera: Camera, palette: Palette, ground: ColorRoles, low_bandwidth: bool = False
    ) -> None:
        self.camera = camera
        self.palette = palette
        self.ground = ground
        self.low_bandwidth = low_bandwidth
        self.color_roles = ground.copy()
        self.height, self.width = ground.shape
        apart = (LOW_BANDWIDTH_DOT_COLUMNS if low_bandwidth else DOT_COLUMNS) * camera.scale
        self._dot_step = apart, apart
        # The highest colour role in each cell, once `cells` has been called.
        self.highest = ground

    @abstractmethod
    def cells(self) -> Cells: ...

    @abstractmethod
    def figure(self, figure: Figure) -> None: ...

    @abstractmethod
    def line(self, start: Point, end: Point, color_role: int) -> None:
        """As thin as a solid line can be."""

    @abstractmethod
    def dotted_line(self, cells: Cells, start: Point, end: Point, color_role: int) -> None:
        """Over bare ground only."""

    def stroke(
        self, spots: Spots, radii: Floats, color_roles: ColorRoles, letters: ColorRoles
    ) -> None:
        """A round brush set down at each spot. Later spots lie over earlier ones."""
        camera = self.camera
        brushes, firsts, sizes = _brushes(camera.across, camera.down)
        kinds = np.rint(4 * (radii / camera.scale).clip(0, MAX_BRUSH)).astype(np.intp)
        x, y = camera.pixel(spots.real, spots.imag)
        reach = kinds * (camera.across / 4) + 1
        near = (x > -reach) & (x < self.width + reach) & (y > -reach) & (y < self.height + reach)
        # The last spots only, if all together would take too long.
        kept = np.flatnonzero(near)[::-1]
        kept = kept[: sizes[kinds[kept]].cumsum().searchsorted(MAX_BRUSH_PIXELS, "right")][::-1]
        counts = sizes[kinds[kept]]
        starts = firsts[kinds[kept]] + counts - counts.cumsum()
        offsets = starts.repeat(counts) + np.arange(counts.sum())
        owners = kept.repeat(counts)
        x, y = x[owners] + brushes[0][offsets], y[owners] + brushes[1][offsets]
        inside = self._holds(x, y)
        owners = owners[inside]
        self._put(self._flat(x[inside], y[inside]), color_roles[owners], letters[owners])

    def ring(
        self, center: Point, inner: float, outer: float, color_role: int, letters: str = ""
    ) -> None:
        """A disc covers a pixel at least."""
        outer = max(outer, math.hypot(*self.camera.pixel_size) / 2)
        window, patch = self._around(center, outer)
        self._fill(window, shapes.ring(patch, inner, outer), color_role, letters)

    def box(
        self,
        center: Point,
        size: Point,
        angle: float,
        color_role: int,
        letters: str = "",
        cut: float = 0,
    ) -> None:
        """It is made thick enough to leave no gaps. `cut` takes a share off its corners."""
        width, height = self.camera.pixel_size
        cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
        length = max(size[0], width * cos + height * sin)
        breadth = max(size[1], width * sin + height * cos)
        window, patch = self._around(center, math.hypot(length, breadth) / 2)
        self._fill(window, shapes.box(patch, length, breadth, angle, cut), color_role, letters)

    def dot(self, center: Point, color_role: int) -> None:
        """A box one column wide and one pixel high, with no letters. It is quicker than `box`."""
        x, y = self.camera.pixel(*center)
        rows, columns = _covered(y, 1), _covered(x, self.camera.across)
        self.color_roles[rows, columns] = color_role

    def scatter(
        self, cells: Cells, x: Floats, y: Floats, chars: Indexes, color_roles: Indexes
    ) -> None:
        """Puts small glyphs wherever there is nothing but ground."""
        x, y = self.camera.pixel(x, y)
        inside = np.flatnonzero(self._holds(x, y))
        column = x[inside].astype(np.intp) // self.camera.across
        row = y[inside].astype(np.intp) // self.camera.down
        under = self.highest[row, column]
        free = under < ColorRole.OTHER_WALL.value
        where, chosen = (row[free], column[free]), inside[free]
        cells.char[where] = chars[chosen]
        cells.fg[where] = self.palette.colors[color_roles[chosen]]
        cells.bg[where] = self.palette.colors[under[free]]

    def behind(self, column: int, row: int) -> int:
        """The colour to put behind text."""
        across, down = self.camera.across, self.camera.down
        under = self.ground.item(row * down + down // 2, column * across)
        return self.palette[BEHIND.item(under)]

    def _steps(self, start: Point, end: Point, step: Point) -> tuple[Floats, Floats]:
        """The points of a line that are near the picture, `step` apart in x or in y."""
        dx, dy = end[0] - start[0], end[1] - start[1]
        count = max(abs(dx) / step[0], abs(dy) / step[1], 1)
        first, last = 0.0, count
        corners = (
            self.camera.place(-1, -1),
            self.camera.place(self.camera.columns, self.camera.rows),
        )
        for at, delta, low, high in zip(start, (dx, dy), *corners, strict=True):
            if abs(delta) > 1e-9:
                enters, leaves = sorted(((low - at) / delta * count, (high - at) / delta * count))
                first, last = max(first, enters), min(last, leaves)
        along = np.arange(math.floor(first), last + 0.5) / count if first <= last else np.empty(0)
        return start[0] + dx * along, start[1] + dy * along

    def _around(self, center: Point, reach: float) -> tuple[Window, Patch]:
        """The pixels of the picture that are within reach of a point."""
        camera, size = self.camera, self.camera.pixel_size
        x, y = center[0] / size[0] - camera.left, center[1] / size[1] - camera.top
        across, down = reach / size[0], reach / size[1]
        left, top = max(int(x - across), 0), max(int(y - down), 0)
        columns = max(min(int(x + across) + 1, self.width) - left, 0)
        rows = max(min(int(y + down) + 1, self.height) - top, 0)
        # Rounded, so that the same shape in another place is known to be the same.
        patch = Patch(round(left + 0.5 - x, 3), round(top + 0.5 - y, 3), columns, rows, size)
        return (slice(top, top + rows), slice(left, left + columns)), patch

    def _holds(self, x: Floats, y: Floats) -> Mask:
        inside: Mask = (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)
        return inside

    def _flat(self, x: Floats, y: Floats) -> Indexes:
        flat: Indexes = y.astype(np.intp) * self.width + x.astype(np.intp)
        return flat

    def _put(
        self, where: Indexes, color_roles: ColorRoles | int, letters: ColorRoles | int
    ) -> None:
        self.color_roles.put(where, color_roles)

    def _fill(self, window: Window, mask: Mask, color_role: int, letters: str) -> None:
        self.color_roles[window][mask] = color_role


def by_angle(glyphs: str, angle: float) -> str:
    """The nearest of glyphs that go once around, clockwise from the right."""
    return glyphs[round(angle / math.tau * len(glyphs)) % len(glyphs)]


def toward(start: Point, angle: float, length: float) -> Point:
    return start[0] + length * math.cos(angle), start[1] + length * math.sin(angle)


def _covered(middle: float, length: int) -> slice:
    """The pixels along one axis whose middles are within that stretch."""
    start = round(middle - 0.5, 3) - length / 2
    return slice(max(math.ceil(start), 0), max(math.floor(start + length) + 1, 0))


@cache
def _brushes(across: int, down: int) -> tuple[Floats, Indexes, Indexes]:
    """The offsets in x and y that cover a disc, for each radius in quarters of a column.

    They come end to end, with where each disc's begin and how many it has.
    """
    discs = []
    for quarters in range(4 * MAX_BRUSH + 1):
        reaches = (max(quarters / 4 * pixels - 0.5, 0) for pixels in (across, down / 2))
        x, y = np.meshgrid(*(np.linspace(-each, each, math.ceil(2 * each) + 1) for each in reaches))
        inside = np.hypot(x / (x.max() + 0.4), y / (y.max() + 0.4)) <= 1
        discs.append(np.array([x[inside], y[inside]]) if inside.any() else np.zeros((2, 1)))
    sizes = np.array([disc.shape[1] for disc in discs])
    return np.concatenate(discs, axis=1), sizes.cumsum() - sizes, sizes
