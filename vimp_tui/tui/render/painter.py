"""Puts the layers of the map together."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rich import box
from rich.console import RenderableType
from rich.panel import Panel
from rich.text import Text

from vimp_tui.tui.render import entities, guns, name_tags
from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.canvas import Ascii, Blocks, Canvas
from vimp_tui.tui.render.cells import SPACE, Cells, render
from vimp_tui.tui.render.options import Renderer
from vimp_tui.tui.render.palette import ColorRole, Palette
from vimp_tui.tui.render.radar import draw_radar
from vimp_tui.tui.render.scene_state import Scene
from vimp_tui.tui.render.terrain import ColorRoles, ground, light_walls, ramp_marks
from vimp_tui.world.terrain import Terrain

DOT_PIXELS = 12
LOW_BANDWIDTH_DOT_PIXELS = 20
SPARE_PIXELS = 32


class Painter(NamedTuple):
    """A renderer and its colours. A `low_bandwidth` one leaves out what only decorates."""

    palette: Palette
    renderer: Renderer = "blocks"  # any but `auto`
    low_bandwidth: bool = False

    @property
    def ascii(self) -> bool:
        return self.renderer == "ascii"

    @property
    def kind(self) -> type[Canvas]:
        return Ascii if self.ascii else Blocks

    @property
    def box(self) -> box.Box:
        return box.ASCII2 if self.ascii else box.ROUNDED

    def camera_at(
        self, center: tuple[float, float], scale: float, columns: int, rows: int
    ) -> Camera:
        return Camera.at(*center, scale, columns, rows, self.kind.STEP)

    def paint(self, scene: Scene, camera: Camera, radar: Cells | None = None) -> Cells:
        color_roles = _ground(scene.world.terrain, camera, scene.level, self.low_bandwidth)
        canvas = self.kind(camera, self.palette, color_roles, self.low_bandwidth)
        entities.draw_entities(canvas, scene)
        cells = canvas.cells()
        _draw_dots(canvas, cells)
        _draw_ramps(canvas, cells, scene)
        guns.draw_guns(canvas, cells, scene)
        entities.draw_pickups(canvas, cells, scene)
        entities.draw_headings(canvas, cells, scene)
        corner = radar or Cells(0, 0)
        cells.paste(camera.columns - corner.width, 0, corner)
        name_tags.draw_tags(canvas, cells, scene, (corner.width, corner.height))
        return cells

    def radar(self, scene: Scene, camera: Camera) -> Cells | None:
        """None where there is no room for one."""
        inner = draw_radar(self.kind, self.palette, camera, scene)
        return inner and self._framed(inner)

    def text(
        self, renderable: RenderableType, width: int, color_role: ColorRole = ColorRole.PANEL
    ) -> Cells:
        """Text or a table, on a background of `color_role`."""
        return render(renderable, width, self.palette[ColorRole.TEXT], self.palette[color_role])

    def panel(self, body: RenderableType, title: str, width: int, note: str = "") -> Cells:
        """A box of at most `width` cells, with `note` in its lower edge."""
        style = self.palette.style
        panel = Panel(
            body,
            self.box,
            title=Text(title, style(ColorRole.ACCENT, bold=True)) if title else None,
            subtitle=Text(note, style(ColorRole.DIM)) if note else None,
            expand=False,
            border_style=style(ColorRole.DIM),
            safe_box=False,
        )
        return self.text(panel, width)

    def _framed(self, inner: Cells) -> Cells:
        palette, lines = self.palette, self.box
        cells = Cells(inner.width + 2, inner.height + 2, palette[ColorRole.VOID])
        cells.fg[:] = palette[ColorRole.SIGHT]
        cells.char[[0, -1]] = ord(lines.top)
        cells.char[:, [0, -1]] = ord(lines.mid_left)
        corners = lines.top_left, lines.top_right, lines.bottom_left, lines.bottom_right
        cells.char[[0, 0, -1, -1], [0, -1, 0, -1]] = [*map(ord, corners)]
        cells.paste(1, 1, inner)
        return cells


def _ground(terrain: Terrain | None, camera: Camera, level: int, low_bandwidth: bool) -> ColorRoles:
    """Cut from a larger piece, which lasts until the camera has moved off it."""
    x, y = camera.left % SPARE_PIXELS, camera.top % SPARE_PIXELS
    size = camera.columns + SPARE_PIXELS, camera.rows + SPARE_PIXELS // 2
    piece = _piece(
        terrain,
        Camera(*size, camera.scale, camera.left - x, camera.top - y - 1),
        level,
        low_bandwidth,
    )
    return piece[y + 1 : y + 1 + 2 * camera.rows, x : x + camera.columns]


@lru_cache(maxsize=2)
def _piece(terrain: Terrain | None, camera: Camera, level: int, low_bandwidth: bool) -> ColorRoles:
    color_roles = ground(terrain, camera, level)
    if low_bandwidth:
        color_roles[color_roles == ColorRole.PATCH] = ColorRole.FLOOR
    else:
        light_walls(color_roles)
    return color_roles


def _draw_dots(canvas: Canvas, cells: Cells) -> None:
    """Marks on the floor, without which open ground would not seem to move."""
    camera, apart = canvas.camera, LOW_BANDWIDTH_DOT_PIXELS if canvas.low_bandwidth else DOT_PIXELS
    where = np.s_[-camera.top % apart // 2 :: apart // 2, -camera.left % apart :: apart]
    under, chars = canvas.color_roles[::2][where], cells.char[where]
    bare = (chars == SPACE) & ((under == ColorRole.FLOOR.value) | (under == ColorRole.PATCH.value))
    chars[bare] = ord(canvas.DOT)
    cells.fg[where][bare] = canvas.palette[ColorRole.DOT]


def _draw_ramps(canvas: Canvas, cells: Cells, scene: Scene) -> None:
    """Chevrons that point uphill, on the ramps that lead to or from the own level."""
    terrain = scene.world.terrain
    if terrain is None or not terrain.data.ramps:
        return
    marks = ramp_marks(terrain)
    marks = marks[(marks[:, 3:] == scene.level).any(axis=1)]
    chars = np.array([*map(ord, Ascii.ARROWS)])[np.rint(marks[:, 2] / math.pi * 2).astype(int) % 4]
    x, y = canvas.camera.pixel(marks[:, 0], marks[:, 1])
    canvas.scatter(cells, x, y, chars, np.full(len(marks), ColorRole.GOOD))
