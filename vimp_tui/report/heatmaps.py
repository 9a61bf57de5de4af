"""The shapes from which the HTML report draws a heatmap on a map, as SVG."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from vimp_tui.swarm.gameplay_result import MapLayout

SIZE = 480  # of the picture's longer side
SHADES = 12


class Marker(NamedTuple):
    """A spawn point in the picture. `team` is the team's place in the map's list."""

    x: float
    y: float
    team: int
    name: str
    point: int


class MapPicture:
    """A map at the size of the picture. Each shape is the `d` of an SVG path."""

    def __init__(self, layout: MapLayout) -> None:
        self._layout = layout
        self._scale = SIZE / max(layout.width, layout.height)
        self.width = round(layout.width * self._scale, 1)
        self.height = round(layout.height * self._scale, 1)
        self.disc = layout.disc

    def walls(self) -> str:
        rows = self._layout.walls
        return "".join(
            self._box(run.start(), row, len(run[0]), len(cells), len(rows))
            for row, cells in enumerate(rows)
            for run in re.finditer("#+", cells)
        )

    def shades(self, grid: Sequence[Sequence[float]]) -> dict[float, str]:
        """The cells of each opacity. It goes by the square root, or one hot spot would hide all."""
        peak = max((value for cells in grid for value in cells), default=0)
        paths: dict[float, str] = {}
        for row, cells in enumerate(grid):
            for column, value in enumerate(cells):
                if value > 0:
                    opacity = round(math.ceil(SHADES * math.sqrt(value / peak)) / SHADES, 2)
                    box = self._box(column, row, 1, len(cells), len(grid))
                    paths[opacity] = paths.get(opacity, "") + box
        return paths

    def markers(self) -> list[Marker]:
        return [
            Marker(round(x * self._scale, 1), round(y * self._scale, 1), team, name, index)
            for team, (name, points) in enumerate(self._layout.spawns.items())
            for index, (x, y) in enumerate(points)
        ]

    def _box(self, column: int, row: int, length: int, columns: int, rows: int) -> str:
        width, height = self.width / columns, self.height / rows
        corner = f"M{column * width:.2f} {row * height:.2f}"
        return f"{corner}h{length * width:.2f}v{height:.2f}h{-length * width:.2f}z"
