"""Places boxes over the map so that they do not hide the actor that the viewer follows."""

from typing import NamedTuple

from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.entities import drawn_length
from vimp_tui.world.entities import Entity

MAX_HALF_HEIGHT = 3


class Area(NamedTuple):
    """A rectangle of cells."""

    x: int
    y: int
    width: int
    height: int

    def overlaps(self, other: "Area") -> bool:
        across = max(self.x, other.x) < min(self.x + self.width, other.x + other.width)
        return across and max(self.y, other.y) < min(self.y + self.height, other.y + other.height)


def area_around(actor: Entity, camera: Camera) -> Area:
    """The actor's cells, and a few beside them."""
    column, row = camera.cell(actor.x, actor.y)
    half = 1 + int(min(drawn_length(camera, actor) / camera.scale / 5, MAX_HALF_HEIGHT - 1))
    return Area(column - 3 * half, row - half, 6 * half + 1, 2 * half + 1)


class Placement:
    """The free room on one picture of `columns` by `rows` cells, in which `actor` must show."""

    def __init__(self, columns: int, rows: int, actor: Area | None = None) -> None:
        self._columns, self._rows = columns, rows
        self._actor = [actor] if actor else []
        self._taken: list[Area] = []

    def centered(self, box: Cells) -> Area:
        spare_x, spare_y = self._columns - box.width, self._rows - box.height
        return Area(max(spare_x // 2, 0), max(spare_y // 2, 0), box.width, box.height)

    def hides_actor(self, area: Area) -> bool:
        return any(map(area.overlaps, self._actor))

    def find(self, wanted: Area) -> Area:
        """That area if it is free, else the nearest free one at an edge or beside another box.

        If there is none, the area may cover earlier boxes, and only as a last resort the actor.
        """
        if not any(map(wanted.overlaps, self._actor + self._taken)):
            return wanted
        right = max(self._columns - wanted.width, 0)
        bottom = max(self._rows - wanted.height, 0)
        beside = (y for box in self._taken for y in (box.y - wanted.height, box.y + box.height))
        rows = [wanted.y, 0, bottom, *(y for y in beside if 0 <= y <= bottom)]
        moved = [wanted._replace(x=x, y=y) for x in (wanted.x, 0, right) for y in rows]
        moved.sort(key=lambda each: abs(each.x - wanted.x) + 2 * abs(each.y - wanted.y))
        for obstacles in (self._actor + self._taken, self._actor):
            for area in moved:
                if not any(map(area.overlaps, obstacles)):
                    return area
        return wanted

    def take(self, wanted: Area) -> Area:
        """Like `find`, and later boxes keep out of the area."""
        return self.reserve(self.find(wanted))

    def reserve(self, area: Area) -> Area:
        """Takes that very area, whatever it hides."""
        self._taken.append(area)
        return area

    def paste(self, cells: Cells, box: Cells, x: int | None, y: int) -> Area:
        """Puts a box at or near that place. With no `x`, it is in the middle."""
        x = self.centered(box).x if x is None else x
        area = self.take(Area(x, y, box.width, box.height))
        cells.paste(area.x, area.y, box)
        return area

    def paste_lines(self, cells: Cells, lines: list[Cells], x: int, y: int) -> None:
        """Puts lines of different widths below each other, aligned to the nearer edge."""
        if lines:
            area = self.take(Area(x, y, max(line.width for line in lines), len(lines)))
            for row, line in enumerate(lines, area.y):
                cells.paste(area.x and area.x + area.width - line.width, row, line)
