"""Which part of the world is in the picture.

A cell is about twice as high as it is wide. A renderer divides it into pixels, which need not be
square.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from vimp_tui.world.entities import Floats
from vimp_tui.world.ray_casting import Point
from vimp_tui.world.terrain import Terrain

BROWSER_SHAPE = 9 / 16
# A map is shown whole if that makes things at most this many times smaller, or larger.
MOST_SHRINKING, MOST_ENLARGING = 1.3, 2
# How many columns beyond a map's edge are shown, so that the edge can be seen to be one.
EDGE_COLUMNS = 2

Number = TypeVar("Number", float, Floats)


class Camera(NamedTuple):
    """The rectangle of the world that a picture shows.

    `scale` is world units to a column. A cell has `across` by `down` pixels, and `left` and `top`
    are the corner in pixels. The corner is whole, so that walls keep their shape while they scroll.
    """

    columns: int
    rows: int
    scale: float
    left: int
    top: int
    across: int = 1
    down: int = 1

    @classmethod
    def at(
        cls, center: Point, scale: float, columns: int, rows: int, pixels: tuple[int, int] = (1, 1)
    ) -> "Camera":
        """With that point in the middle cell, and always in the same pixel of it."""
        camera = cls(columns, rows, scale, 0, 0, *pixels)
        x, y = (math.floor(min(max(each, -1e9), 1e9)) for each in camera.pixel(*center))
        across, down = pixels
        return camera._replace(
            left=x - columns // 2 * across - across // 2, top=y - rows // 2 * down - down // 2
        )

    def kept_within(self, terrain: Terrain, edge: float = EDGE_COLUMNS) -> "Camera":
        """Moved until it shows no more than the map. A map that is too small is in the middle."""

        def corner(at: int, shown: int, length: float, pixel: float) -> int:
            beyond = edge * self.scale
            least, most = -beyond / pixel, (length + beyond) / pixel - shown
            return round(min(max(at, least), most) if least < most else (least + most) / 2)

        width, height = self.pixel_size
        return self._replace(
            left=corner(self.left, self.columns * self.across, terrain.width, width),
            top=corner(self.top, self.rows * self.down, terrain.height, height),
        )

    @property
    def pixel_size(self) -> tuple[float, float]:
        """In world units."""
        return self.scale / self.across, 2 * self.scale / self.down

    def pixel(self, x: Number, y: Number) -> tuple[Number, Number]:
        width, height = self.pixel_size
        return x / width - self.left, y / height - self.top

    def cell(self, x: float, y: float) -> tuple[int, int]:
        x, y = self.pixel(x, y)
        return int(x // self.across), int(y // self.down)

    def place(self, column: float, row: float) -> Point:
        """The point of the world in the middle of a cell."""
        width, height = self.pixel_size
        x, y = self.left + (column + 0.5) * self.across, self.top + (row + 0.5) * self.down
        return x * width, y * height

    def snap(self, x: float, y: float) -> Point:
        """The middle of the pixel that holds a point. What is drawn around it keeps its shape."""
        width, height = self.pixel_size
        return (math.floor(x / width) + 0.5) * width, (math.floor(y / height) + 0.5) * height

    def shows(self, column: int, row: int, margin: float = 0) -> bool:
        across = -margin <= column < self.columns + margin
        return across and -margin / 2 <= row < self.rows + margin / 2

    def shows_all_of(self, terrain: Terrain) -> bool:
        corners = (0, 0), (terrain.width, terrain.height)
        return all(self.shows(*self.cell(*corner), margin=2) for corner in corners)

    def axes(self) -> tuple[Floats, Floats]:
        """The world's x for each column of pixels, and its y for each row."""
        width, height = self.pixel_size
        x = np.arange(self.columns * self.across) + (self.left + 0.5)
        y = np.arange(self.rows * self.down) + (self.top + 0.5)
        return x * width, y * height


def scale_to_fit(terrain: Terrain, columns: int, rows: int) -> float:
    """The scale that shows a whole map."""
    spare = 2 * EDGE_COLUMNS
    return max(terrain.width / max(columns - spare, 1), terrain.height / max(2 * rows - spare, 1))


def scale_within(terrain: Terrain, scale: float, columns: int, rows: int) -> float:
    """The scale that fills the picture with a small map. For a large one it is `scale`."""
    whole = scale_to_fit(terrain, columns, rows)
    return max(whole, scale / MOST_ENLARGING) if whole <= scale * MOST_SHRINKING else scale


def scale_for(span: float, columns: int, rows: int) -> float:
    """The scale that shows as much of the world as a browser that is `span` units across."""
    return span * math.sqrt(BROWSER_SHAPE / max(2 * columns * rows, 1))
