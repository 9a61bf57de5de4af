"""Composes the middle of the match screen: the map, and the messages and overlays on it."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

from rich.text import Text

from vimp_tui.protocol.stat import Stat
from vimp_tui.tui.match import chat, hud, overlays
from vimp_tui.tui.match.recent_events import MatchLog
from vimp_tui.tui.match.scores import scores
from vimp_tui.tui.render.camera import Camera, scale_for, scale_to_fit
from vimp_tui.tui.render.cells import BOLD, REVERSE, Cells, encode
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole
from vimp_tui.tui.render.scene_state import Scene
from vimp_tui.world.infer import browser_span
from vimp_tui.world.state import World

# A browser pulls back by up to two thirds in motion. Zooming would make every cell flicker, so we
# stay halfway.
WIDER = 1.3
ZOOM_STEP = 2 ** (1 / 3)
ZOOM_LIMIT = 7
# Tables are slow to lay out, and numbers that change faster cannot be read.
OVERLAY_MS = 330
RADAR_MS = 150
CENTERED_OVERLAYS = {"stat", "help"}


class Composer:
    """A viewer's settings, such as the zoom, and the drawing of a match with them.

    `overlays` has the names of those that are open: `stat`, `help`, `network`, `debug`.
    """

    def __init__(self, match_log: MatchLog, painter: Painter) -> None:
        self.match_log = match_log
        self.painter = painter
        self.zoom = 0
        self.radar = True
        self.overlays: set[str] = set()
        # How many lines the chat's history is scrolled back, or None while it is not shown.
        self.chat_offset: int | None = None
        self.camera = Camera(1, 1, 1, 0, 0)
        self.scene: Scene | None = None
        self._overlay_cells: dict[str, tuple[object, Cells]] = {}
        self._radar: tuple[object, Cells | None] = None, None
        self._names: tuple[Stat | None, dict[str, str]] = None, {}

    def zoom_by(self, steps: int) -> None:
        self.zoom = min(max(self.zoom + steps, -ZOOM_LIMIT), ZOOM_LIMIT)

    def toggle_overlay(self, name: str) -> None:
        """The scores and the help share the middle, so each closes the other."""
        if name in self.overlays:
            self.overlays.remove(name)
            return
        if name in CENTERED_OVERLAYS:
            self.overlays -= CENTERED_OVERLAYS
        self.overlays.add(name)

    def scroll(self, pages: int) -> None:
        """Back through the chat's history; forward past its end closes it."""
        page = chat.history_rows(self.camera.rows) - 1
        if self.chat_offset is None or (not self.chat_offset and pages < 0):
            self.chat_offset = 0 if pages > 0 else None
        else:
            self.chat_offset = max(
                min(self.chat_offset + pages * page, len(self.match_log.chat) - page), 0
            )

    def draw_map(self, now: float, columns: int, rows: int) -> Cells:
        guest = self.match_log.guest
        world = guest.look(now)
        center = world.camera
        if guest.view.core is None and guest.frame and guest.frame.camera:  # a shared view has none
            center = guest.frame.camera if math.isfinite(sum(guest.frame.camera)) else center
        me = guest.me(world)
        own = guest.id if guest.playing else _followed(world, center)
        scale = scale_for(WIDER * browser_span(guest.config), columns, rows)
        if me:
            center = me.x, me.y
        elif world.terrain and center == (0, 0):  # there is nobody to follow
            center, scale = world.terrain.center, scale_to_fit(world.terrain, columns, rows)
        self.scene = Scene(world, own, self._names_of(guest.stat), playing=me is not None)
        self.camera = self.painter.camera_at(center, scale / ZOOM_STEP**self.zoom, columns, rows)
        key = now // RADAR_MS, columns, rows, self.painter, world.terrain
        if self.radar and self._radar[0] != key:
            self._radar = key, self.painter.radar(self.scene, self.camera)
        return self.painter.paint(self.scene, self.camera, self._radar[1] if self.radar else None)

    def draw_messages(self, cells: Cells, now: float, status: str) -> None:
        match_log, painter, palette = self.match_log, self.painter, self.painter.palette
        if match_log.is_shaken(now):
            for y in range(cells.height):
                for x in (0, cells.width - 2):
                    cells.write(
                        x, y, "!!", palette[ColorRole.BAD], palette[ColorRole.VOID], REVERSE
                    )
        for up, caption in enumerate(reversed(match_log.captions(now)), 1):
            text = f" [{caption}] "
            x = cells.width - len(encode(text))
            cells.write(
                x, cells.height - up, text, palette[ColorRole.ACCENT], palette[ColorRole.VOID]
            )
        if self.chat_offset is None:
            chat.draw_recent(cells, match_log.chat, now, painter)
        else:
            chat.draw_history(cells, match_log.chat, self.chat_offset, painter)
        if status:
            y = cells.height * 2 // 3 if match_log.guest.playing else 1  # out of a spectator's way
            self._write_centered(cells, y, f" {status} ", ColorRole.TEXT, 0)
        if banner := match_log.banner(now):
            self._write_centered(
                cells, cells.height // 4, f"  {banner}  ", ColorRole.ACCENT, BOLD | REVERSE
            )
        if match_log.pause_reason:
            paste_centered(cells, _notice(match_log.pause_reason, painter, cells.width))

    def draw_overlays(
        self,
        cells: Cells,
        now: float,
        help: Callable[[], Cells],
        picture_stats: Callable[[], overlays.Rows],
        menu: Cells | None,
    ) -> None:
        guest, painter, width = self.match_log.guest, self.painter, cells.width

        def network() -> Cells:
            rows = [*self.match_log.network.stats(now), *picture_stats()]
            return overlays.table_overlay("Network", rows, painter, width)

        def debug() -> Cells:
            rows = overlays.core_state(guest, cells.height - 2)
            return overlays.table_overlay("Core", rows, painter, width)

        def stat() -> Cells:
            return scores(guest.stat, guest.id, guest.name, painter, (width, cells.height))

        for name, make in (("debug", debug), ("network", network), ("stat", stat), ("help", help)):
            if name not in self.overlays:
                self._overlay_cells.pop(name, None)
                continue
            key = now // OVERLAY_MS, width, cells.height, painter
            if self._overlay_cells.get(name, (None,))[0] != key:
                self._overlay_cells[name] = key, make()
            overlay = self._overlay_cells[name][1]
            if name == "network":
                cells.paste(width - overlay.width, cells.height - overlay.height, overlay)
            elif name == "debug":
                cells.paste(0, 0, overlay)
            else:
                paste_centered(cells, overlay, menu.width + 1 if menu else 0)
        if menu:
            cells.paste(1, max((cells.height - menu.height) // 3, 0), menu)

    def between_lines(self, field: Cells, bottom: Cells, badges: Sequence[hud.Item] = ()) -> Cells:
        """The whole screen: the top line, the `field` with the map, and the `bottom` line."""
        guest, painter, columns = self.match_log.guest, self.painter, field.width
        left, middle = hud.panel_items(guest, painter, columns), hud.clock_and_score(guest)
        cells = Cells(columns, field.height + 2)
        cells.paste(0, 0, hud.bar(columns, painter, left, middle, [*badges, hud.own_name(guest)]))
        cells.paste(0, 1, field)
        cells.paste(0, field.height + 1, bottom)
        return cells

    def watching(self) -> str:
        """What a viewer with no actor of their own is looking at."""
        scene = self.scene
        if scene is None or scene.playing or not scene.own or scene.own not in scene.names:
            return ""
        if scene.own == self.match_log.guest.id:  # the own wreck
            return ""
        return f"Watching {scene.names[scene.own]}"

    def _write_centered(
        self, cells: Cells, y: int, text: str, color_role: ColorRole, flags: int
    ) -> None:
        palette = self.painter.palette
        x = max((cells.width - len(encode(text))) // 2, 0)
        cells.write(x, y, text, palette[color_role], palette[ColorRole.PANEL], flags)

    def _names_of(self, stat: Stat) -> dict[str, str]:
        if self._names[0] is not stat:
            self._names = stat, {id: row.name for id, row in stat.rows.items()}
        return self._names[1]


def paste_centered(cells: Cells, overlay: Cells, taken: int = 0) -> None:
    """As far as it can, it keeps out of the columns that are `taken` on the left."""
    spare = cells.width - overlay.width
    y = max((cells.height - overlay.height) // 2, 0)
    cells.paste(max(spare // 2, min(taken, spare)), y, overlay)


@lru_cache(maxsize=4)
def _notice(text: str, painter: Painter, width: int) -> Cells:
    return painter.panel(Text(text), "", width)


def _followed(world: World, center: tuple[float, float]) -> str | None:
    """A spectator is not told whom it watches, but the camera is on them."""
    actor = world.actors.seen_from(*center).nearest()
    near = actor and actor.distance_to(*center) <= max(3 * actor.radius, 10)
    return actor.id if actor and near else None
