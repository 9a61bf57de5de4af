"""Which part of the world is in the picture.

A cell is about twice as high as it is wide, so it is two square pixels, one above the other.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from vimp_tui.world.entities import Floats
from vimp_tui.world.terrain import Terrain

BROWSER_SHAPE = 9 / 16

Number = TypeVar("Number", float, Floats)


class Camera(NamedTuple):
    """The rectangle of the world that a picture shows.

    `scale` is world units to a pixel, and `left` and `top` are the corner in pixels.

    The corner is whole, so that walls keep their shape while they scroll.
    """

    columns: int
    rows: int
    scale: float
    left: int
    top: int

    @classmethod
    def at(
        cls, x: float, y: float, scale: float, columns: int, rows: int, step: int = 1
    ) -> "Camera":
        """With that point in the middle cell. It scrolls up and down by `step` pixels."""
        x, y = (min(max(each / scale, -1e9), 1e9) for each in (x, y))
        # With a step of one pixel, the point stays nearest to the middle of its cell.
        top = math.floor(y + 0.5) - 1 if step == 1 else math.floor(y / step) * step
        return cls(columns, rows, scale, math.floor(x) - columns // 2, top - rows // 2 * 2)

    def pixel(self, x: Number, y: Number) -> tuple[Number, Number]:
        return x / self.scale - self.left, y / self.scale - self.top

    def cell(self, x: float, y: float) -> tuple[int, int]:
        x, y = self.pixel(x, y)
        return math.floor(x), math.floor(y / 2)

    def place(self, column: float, row: float) -> tuple[float, float]:
        """The point of the world in the middle of a cell."""
        return (self.left + column + 0.5) * self.scale, (self.top + 2 * row + 1) * self.scale

    def shows(self, column: int, row: int, margin: float = 0) -> bool:
        across = -margin <= column < self.columns + margin
        return across and -margin / 2 <= row < self.rows + margin / 2

    def axes(self) -> tuple[Floats, Floats]:
        """The world's x for each column of pixels, and its y for each row."""
        x = np.arange(self.columns) + (self.left + 0.5)
        y = np.arange(2 * self.rows) + (self.top + 0.5)
        return x * self.scale, y * self.scale


def scale_to_fit(terrain: Terrain, columns: int, rows: int) -> float:
    """The scale that shows a whole map, with a pixel to spare on each side."""
    return max(terrain.width / max(columns - 2, 1), terrain.height / max(2 * rows - 2, 1))


def scale_for(span: float, columns: int, rows: int) -> float:
    """The scale that shows as much of the world as a browser that is `span` units across."""
    return span * math.sqrt(BROWSER_SHAPE / max(2 * columns * rows, 1))
