"""Puts the layers of the map together."""

from typing import NamedTuple

from rich import box
from rich.console import RenderableType
from rich.panel import Panel
from rich.text import Text

from vimp_tui.tui.render import entities, name_tags
from vimp_tui.tui.render.ascii_canvas import AsciiCanvas
from vimp_tui.tui.render.camera import Camera, scale_within
from vimp_tui.tui.render.canvas import Canvas, toward
from vimp_tui.tui.render.cells import Cells, render
from vimp_tui.tui.render.line_of_fire import line_of_fire
from vimp_tui.tui.render.map_style import MapStyle, map_style
from vimp_tui.tui.render.mosaic_canvas import MosaicCanvas
from vimp_tui.tui.render.mosaics import MOSAICS
from vimp_tui.tui.render.options import Renderer
from vimp_tui.tui.render.palette import ColorRole, Palette
from vimp_tui.tui.render.radar import draw_radar
from vimp_tui.tui.render.scene_state import Scene
from vimp_tui.tui.render.terrain import draw_marks, ground_with_edges
from vimp_tui.world.ray_casting import Point
from vimp_tui.world.terrain import Terrain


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
        return AsciiCanvas if self.ascii else MosaicCanvas

    @property
    def box(self) -> box.Box:
        return box.ASCII2 if self.ascii else box.ROUNDED

    def camera_at(
        self,
        center: Point,
        scale: float,
        columns: int,
        rows: int,
        within: Terrain | None = None,
        zoom: float = 1,
    ) -> Camera:
        """`within` a map, it keeps to that map, and before the `zoom` shows a small one whole."""
        if within:
            scale = scale_within(within, scale, columns, rows)
        pixels = (1, 1) if self.ascii else MOSAICS[self.renderer][:2]
        camera = Camera.at(center, scale / zoom, columns, rows, pixels)
        return camera.kept_within(within) if within else camera

    def paint(self, scene: Scene, camera: Camera, radar: Cells | None = None) -> Cells:
        style, aim = self._style(scene), line_of_fire(scene, camera)
        ground = ground_with_edges(style, camera, self.low_bandwidth)
        palette = style.palette if style else self.palette
        canvas = self.kind(camera, palette, ground, self.low_bandwidth)
        entities.draw_entities(canvas, scene, bool(aim and aim.on_target))
        cells = canvas.cells()
        if style:
            draw_marks(canvas, cells, style)
        if aim:
            start = camera.snap(aim.shooter.x, aim.shooter.y)  # as its barrel does
            color_role = ColorRole.ON_TARGET if aim.on_target else ColorRole.AIM
            canvas.dotted_line(cells, start, toward(start, aim.shooter.gun, aim.reach), color_role)
        entities.draw_pickups(canvas, cells, scene)
        entities.draw_glyphs(canvas, cells, scene)
        if radar:
            cells.paste(camera.columns - radar.width, 0, radar)
        name_tags.draw_tags(canvas, cells, scene, (radar.width, radar.height) if radar else (0, 0))
        return cells

    def radar(self, scene: Scene, camera: Camera) -> Cells | None:
        """None where the whole map is in view, or where it would hide too much."""
        style = self._style(scene)
        inner = draw_radar(self.kind, style, camera, scene) if style else None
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

    def _style(self, scene: Scene) -> MapStyle | None:
        if (terrain := scene.world.terrain) is None:
            return None
        level = min(max(scene.level, 0), len(terrain.tiles) - 1)
        return map_style(terrain, level, self.palette, self.ascii, self.low_bandwidth)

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
