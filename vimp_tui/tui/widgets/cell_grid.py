"""A widget that shows a grid of cells."""

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from vimp_tui.tui.render.cells import TAIL, Cells
from vimp_tui.tui.render.escape_codes import PackedCells, changes, segments
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import Depth, palette_for
from vimp_tui.tui.terminal import capabilities, textual_internals


class CellGridWidget(Widget):
    """A widget that shows `Cells`, with no border or padding.

    Textual repaints whole lines, on a timer. So a `direct` one, which nothing may overlap, writes
    the cells that changed straight to the terminal. Textual can still repaint it at any time, from
    the same cells.
    """

    ALLOW_SELECT = False
    DEFAULT_CSS = "CellGridWidget { width: 1fr; height: 1fr; }"

    def __init__(self, direct: bool = False, id: str | None = None) -> None:
        super().__init__(id=id)
        self.cells = Cells(0, 0)
        self._direct = direct
        self._on_terminal: PackedCells | None = None

    def painter(self, render_options: RenderOptions) -> Painter:
        """The renderer and colours that suit this terminal."""
        depth, unicode = capabilities.color_depth(self.app), capabilities.has_unicode()
        true_color = self.app.console.color_system == "truecolor"
        return painter_for(render_options, depth, unicode, true_color)

    def put(self, cells: Cells) -> int:
        """Shows the cells, and gives the number of bytes that went straight to the terminal."""
        self.cells = cells
        if not capabilities.has_unicode():  # Python would write an escape of several characters
            cells.char[(cells.char > 127) | (cells.char == TAIL)] = ord("?")
        before, self._on_terminal = self._on_terminal, PackedCells.of(cells)
        if not (self._direct and self.screen.is_active and textual_internals.can_write(self.app)):
            if not self._on_terminal.same_as(before):
                self.refresh()
            return 0
        codes = changes(before, self._on_terminal, *self.region.offset)
        if codes:
            textual_internals.write(self.app, codes)
        return len(codes.encode())

    def invalidate(self) -> None:
        """The terminal may no longer hold the last picture."""
        self._on_terminal = None

    def render_lines(self, crop: Region) -> list[Strip]:
        if not crop.width:
            return [Strip([]) for _ in crop.line_range]
        lines = (segments(self.cells, y, crop.x, crop.right) for y in crop.line_range)
        return [Strip(line, crop.width) for line in lines]


def painter_for(
    options: RenderOptions, depth: Depth, unicode: bool = True, true_color: bool = False
) -> Painter:
    """The renderer and colours for a terminal that can show that much."""
    renderer = options.renderer
    if renderer == "auto":
        renderer = capabilities.finest_renderer() if depth and unicode else "ascii"
        if renderer == "sextants" and options.low_bandwidth:  # they take more bytes
            renderer = "quadrants"
    palette = palette_for(depth, capabilities.is_light(options), options.text_colors, true_color)
    return Painter(palette, renderer, options.low_bandwidth)
