"""Finds the pixels that a shape covers.

The answers are kept: a crate at rest, or a tank that holds its course, is the same in each picture.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vimp_tui.world.entities import Floats

Mask = NDArray[np.bool_]

KEPT_SHAPES = 128


class Patch(NamedTuple):
    """A rectangle of pixels, with the middle of its first one at `x`, `y` from a shape's middle.

    Those two are in pixels, and `pixel_size` is in world units, as the shapes' sizes are.
    """

    x: float
    y: float
    columns: int
    rows: int
    pixel_size: tuple[float, float]

    def offsets(self) -> tuple[Floats, Floats]:
        dx = (np.arange(self.columns) + self.x) * self.pixel_size[0]
        dy = (np.arange(self.rows) + self.y) * self.pixel_size[1]
        return dx[None], dy[:, None]


@lru_cache(maxsize=KEPT_SHAPES)
def ring(patch: Patch, inner: float, outer: float) -> Mask:
    dx, dy = patch.offsets()
    squares = dx * dx + dy * dy
    return (squares <= outer * outer) & (squares >= inner * inner)


@lru_cache(maxsize=KEPT_SHAPES)
def box(patch: Patch, length: float, width: float, angle: float, cut: float = 0) -> Mask:
    """`cut` is the share of each side that its corners lose."""
    (dx, dy), cos, sin = patch.offsets(), math.cos(angle), math.sin(angle)
    along, aside = abs(dx * cos + dy * sin) / length, abs(dy * cos - dx * sin) / width
    inside: Mask = np.maximum(along, aside) <= 0.5
    return inside & (along + aside < 1 - cut) if cut else inside
