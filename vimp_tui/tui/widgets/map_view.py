"""A map for any Textual app."""

from collections.abc import Mapping

from vimp_tui.tui.render.camera import scale_for, scale_to_fit
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.render.scene_state import Scene
from vimp_tui.tui.widgets.cell_grid import CellGridWidget
from vimp_tui.world.infer.name_hints import DEFAULT_SPAN
from vimp_tui.world.state import World


class MapView(CellGridWidget):
    """A widget that draws a world which it is given, and needs no guest."""

    def __init__(self, render_options: RenderOptions | None = None, id: str | None = None) -> None:
        super().__init__(id=id)
        self._render_options = render_options or RenderOptions()
        self._scene: Scene | None = None
        self._center: tuple[float, float] | None = None
        self._span: float = DEFAULT_SPAN

    def set_render_options(self, options: RenderOptions) -> None:
        self._render_options = options

    def show(
        self,
        world: World,
        center: tuple[float, float] | None = None,
        own: str | None = None,
        names: Mapping[str, str] | None = None,
        span: float | None = None,
    ) -> None:
        """Draws about `span` units across around `center`, or with no center the whole map."""
        self._scene = Scene(world, own, names or {})
        self._center, self._span = center, span or DEFAULT_SPAN
        self.on_resize()

    def on_resize(self) -> None:
        columns, rows = self.size
        if self._scene is None or not columns or not rows:
            return
        terrain, center = self._scene.world.terrain, self._center
        scale = scale_for(self._span, columns, rows)
        if center is None and terrain:
            center = terrain.center
            scale = scale_to_fit(terrain, columns, rows)
        painter = self.painter(self._render_options)
        camera = painter.camera_at(center or (0, 0), scale, columns, rows, within=terrain)
        self.put(painter.paint(self._scene, camera))
