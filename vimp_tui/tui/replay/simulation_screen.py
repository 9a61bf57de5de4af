"""Plays a list of worlds, such as the scenes of a simulated match."""

import bisect
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen

from vimp_tui.capture.playback_cursor import FRAME_MS, PlaybackClock
from vimp_tui.errors import UsageError
from vimp_tui.tui.match import hud
from vimp_tui.tui.match.hud import Hint, Piece
from vimp_tui.tui.match.map_and_overlays import ZOOM_LIMIT, ZOOM_STEP
from vimp_tui.tui.render.cells import BOLD
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.render.palette import ColorRole
from vimp_tui.tui.replay.time_controls import HINTS, TimeControls
from vimp_tui.tui.terminal import textual_internals
from vimp_tui.tui.terminal.app import OneScreenApp
from vimp_tui.tui.terminal.capabilities import has_terminal
from vimp_tui.tui.widgets.cell_grid import CellGridWidget
from vimp_tui.tui.widgets.map_view import MapView
from vimp_tui.world.infer.name_hints import DEFAULT_SPAN
from vimp_tui.world.state import World

_VIEW_HINTS = [Hint("m", "whole map"), Hint("+ -", "zoom"), Hint("q", "quit")]


class SimulationScreen(Screen[None], inherit_bindings=False):
    """A screen that plays a list of worlds on a map, with time controls."""

    BINDINGS: ClassVar[list[BindingType]] = [("q", "app.back")]
    DEFAULT_CSS = """
    SimulationScreen { overflow: hidden hidden; }
    SimulationScreen > CellGridWidget.line { height: 1; }
    SimulationScreen > MapView { height: 1fr; }
    """

    def __init__(self, worlds: Sequence[World], title: str, render_options: RenderOptions) -> None:
        super().__init__()
        self._worlds = worlds
        self._heading = title
        self._render_options = render_options
        self._top, self._map, self._bottom = (
            CellGridWidget(),
            MapView(render_options),
            CellGridWidget(),
        )
        self._zoom = 0
        self._whole_map = False
        self._time_controls = TimeControls(PlaybackClock(worlds[0].time, worlds[-1].time))
        self._time_controls.keys |= {
            "m": self._toggle_map,
            "+": partial(self._zoom_by, 1),
            "=": partial(self._zoom_by, 1),
            "-": partial(self._zoom_by, -1),
        }

    def compose(self) -> ComposeResult:
        yield from (self._top.add_class("line"), self._map, self._bottom.add_class("line"))

    def on_mount(self) -> None:
        self.set_interval(FRAME_MS / 1000, self._tick)

    def set_render_options(self, options: RenderOptions) -> None:
        self._render_options = options
        self._map.set_render_options(options)

    def on_key(self, event: events.Key) -> None:
        self._time_controls.take_key(event)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._time_controls.click(event)

    def _toggle_map(self) -> None:
        self._whole_map = not self._whole_map

    def _zoom_by(self, steps: int) -> None:
        self._whole_map = False
        self._zoom = min(max(self._zoom + steps, -ZOOM_LIMIT), ZOOM_LIMIT)

    def _tick(self) -> None:
        self._time_controls.run()
        columns, rows = self.size
        if not columns or textual_internals.is_behind(self.app):
            return
        # Half a frame on, so that a step lands on the next world however their times are rounded.
        at = self._time_controls.timeline.position + FRAME_MS / 2
        world = self._worlds[bisect.bisect(self._worlds, at, key=lambda each: each.time) - 1]
        center = None if self._whole_map or world.camera == (0, 0) else world.camera
        self._map.show(world, center, span=_span(world) / ZOOM_STEP**self._zoom)
        painter = self._top.painter(self._render_options)
        title = (Piece(self._heading[: columns // 2], ColorRole.TEXT, BOLD),)
        self._top.put(hud.bar(columns, painter, [title], right=hud.hint_items(_VIEW_HINTS)))
        self._bottom.put(self._time_controls.draw(columns, rows - 1, painter, HINTS))


def _span(world: World) -> float:
    """With no game's canvas to go by, a round arena is shown by halves."""
    terrain = world.terrain
    return terrain.width / 2 if terrain and terrain.radius is not None else DEFAULT_SPAN


async def watch_worlds(
    worlds: Sequence[World], title: str, render_options: RenderOptions | None = None
) -> int:
    """`worlds` are in the order of their times. Gives the exit code."""
    if not has_terminal():
        raise UsageError("watching needs a terminal; over SSH use `ssh -t`")
    if not worlds:
        raise UsageError("there is nothing to watch: no frame was sent")
    render_options = render_options or RenderOptions()
    return await OneScreenApp(
        SimulationScreen(worlds, title, render_options), render_options
    ).run_until_exit()
