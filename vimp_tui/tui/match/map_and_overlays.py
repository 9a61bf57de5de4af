"""Composes the match screen's picture: the map, and the messages and overlays on it."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.text import Text

from vimp_tui.protocol.stat import Stat
from vimp_tui.tui.match import cards, chat, hud, overlays
from vimp_tui.tui.match.help_sheet import Help, Rows, help_sheet
from vimp_tui.tui.match.hud import Piece
from vimp_tui.tui.match.placement import Area, Placement, area_around
from vimp_tui.tui.match.recent_events import MatchLog, is_result
from vimp_tui.tui.match.scores import scores
from vimp_tui.tui.render.camera import Camera, scale_for, scale_to_fit
from vimp_tui.tui.render.cells import BOLD, REVERSE, Cells, stacked
from vimp_tui.tui.render.legend import legend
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
SHEETS = {"stat", "help"}
# The rows that a sheet leaves for the viewer's actor, in a picture of at least `ROOMY_ROWS`.
SPARE_BESIDE_SCORES, SPARE_BESIDE_HELP, ROOMY_ROWS = 5, 3, 14
WARNING_WIDTH = 72
MAX_ADVICE = 56  # a longer status is not put on the death card


class Extras(NamedTuple):
    """What a screen adds to the picture. `status` is asked for once the scene is set."""

    status: Callable[[], str]
    badges: Sequence[hud.Item] = ()
    menu: Cells | None = None
    suggestions: Sequence[Cells] = ()
    help: Callable[[], Help] = lambda: Help([])
    picture_stats: Callable[[], Rows] = list
    warning: str = ""


class Composer:
    """A viewer's settings, such as the zoom, and the drawing of a match with them.

    `overlays` has the names of those that are open: `stat`, `help`, `network`, `debug`.
    """

    def __init__(self, match_log: MatchLog, painter: Painter) -> None:
        self.match_log = match_log
        self.painter = painter
        self.zoom = 0
        self.shows_whole_map = False
        self.radar = True
        self.overlays: set[str] = set()
        # How many lines the chat's history is scrolled back, or None while it is not shown.
        self.chat_offset: int | None = None
        self.camera = Camera(1, 1, 1, 0, 0)
        self.free_center: tuple[float, float] | None = None  # set while nobody is followed
        self.scene: Scene | None = None
        self.menu_area: Area | None = None
        self._help_page = 0
        self._top: tuple[object, Cells] = None, Cells(0, 0)
        self._overlay_cells: dict[str, tuple[object, Cells]] = {}
        self._radar: tuple[object, Cells | None] = None, None
        self._names: tuple[Stat | None, dict[str, str]] = None, {}

    def zoom_by(self, steps: int) -> None:
        self.zoom = min(max(self.zoom + steps, -ZOOM_LIMIT), ZOOM_LIMIT)

    def toggle_whole_map(self) -> None:
        self.shows_whole_map, self.zoom = not self.shows_whole_map, 0

    def toggle_overlay(self, name: str) -> None:
        """The scores and the help share the middle, so each closes the other."""
        if name in self.overlays:
            self.overlays.remove(name)
            return
        if name in SHEETS:
            self.overlays -= SHEETS
            self._help_page = 0
        self.overlays.add(name)

    def scroll(self, pages: int) -> None:
        """Back through the help or the chat's history; forward past the chat's end closes it."""
        page = chat.history_rows(self.camera.rows) - 1
        if "help" in self.overlays:
            self._help_page -= pages
        elif self.chat_offset is None or (not self.chat_offset and pages < 0):
            self.chat_offset = 0 if pages > 0 else None
        else:
            self.chat_offset = max(
                min(self.chat_offset + pages * page, len(self.match_log.chat) - page), 0
            )

    def pan(self, columns: float, rows: float) -> None:
        """Frees the camera, and moves it by so many cells, but not off the map."""
        camera, terrain = self.camera, self.scene and self.scene.world.terrain
        middle = camera.place(camera.columns // 2, camera.rows // 2)
        moved = camera.place(camera.columns // 2 + columns, camera.rows // 2 + rows)
        x, y = self.free_center or middle
        x, y = x + moved[0] - middle[0], y + moved[1] - middle[1]
        if terrain:
            x, y = min(max(x, 0), terrain.width), min(max(y, 0), terrain.height)
        self.free_center = x, y

    def draw(self, now: float, bottom: Cells, rows: int, extras: Extras) -> Cells:
        """A whole screen of `rows` rows: the top line, the map, and the `bottom` line."""
        columns = bottom.width
        self._look(now, columns, rows - 2)
        sheet = self._sheet(now, extras.help)
        placement, sheet_area = self._make_room(sheet)
        field = self._paint_map(now)
        self.menu_area = None
        if menu := extras.menu:
            top = max((field.height - menu.height) // 3, 0)
            # A menu does not run from the mouse for the sake of somebody else's actor.
            place = placement.take if self.scene and self.scene.playing else placement.reserve
            self.menu_area = place(Area(1, top, menu.width, menu.height))
        if sheet_area:
            sheet_area = placement.take(sheet_area)
        if extras.warning:
            notice = _notice(extras.warning, self.painter, min(columns, WARNING_WIDTH))
            placement.paste(field, notice, None, max(field.height - notice.height, 0))
        if not sheet or self.chat_offset is not None:
            self._draw_chat(field, placement, now, extras.suggestions)
        if not sheet:
            self._draw_feed_and_captions(field, placement, now)
            self._draw_announcements(field, placement, now, extras.status())
        self._draw_figures(field, placement, now, extras.picture_stats)
        for box, area in ((sheet, sheet_area), (menu, self.menu_area)):
            if box and area:
                field.paste(area.x, area.y, box)
        return stacked(self._top_line(columns, extras.badges), field, bottom)

    def watching(self) -> str:
        """What a viewer with no actor of their own is looking at."""
        scene = self.scene
        if scene is None or scene.playing or not scene.own or scene.own not in scene.names:
            return ""
        if scene.own == self.match_log.guest.id:  # the own wreck
            return ""
        return f"Watching {scene.names[scene.own]}"

    def _top_line(self, columns: int, badges: Sequence[hud.Item]) -> Cells:
        guest = self.match_log.guest
        key = guest, guest.id, guest.panel, guest.stat, guest.profile, self.painter, columns, badges
        if self._top[0] != key:
            self._top = key, hud.top_line(guest, self.painter, columns, badges)
        return self._top[1]

    def _look(self, now: float, columns: int, rows: int) -> None:
        """Sets the scene and the camera."""
        guest = self.match_log.guest
        world = guest.look(now)
        center = world.camera
        if guest.view.core is None and guest.frame and guest.frame.camera:  # a shared view has none
            center = guest.frame.camera if math.isfinite(sum(guest.frame.camera)) else center
        me = guest.me(world)
        own = guest.id if guest.playing else _followed(world, center)
        scale = scale_for(WIDER * browser_span(guest.config), columns, rows)
        has_nobody_to_follow = not me and center == (0, 0)
        if world.terrain and (self.shows_whole_map or has_nobody_to_follow):
            center, scale = world.terrain.center, scale_to_fit(world.terrain, columns, rows)
        elif me:
            center = me.x, me.y
        self.scene = Scene(world, own, self._names_of(guest.stat), playing=me is not None)
        zoom = ZOOM_STEP**self.zoom
        self.camera = self.painter.camera_at(center, scale, columns, rows, world.terrain, zoom)
        if self.free_center:
            self._center_on(self.free_center)

    def _center_on(self, center: tuple[float, float]) -> None:
        camera = self.camera
        self.camera = self.painter.camera_at(center, camera.scale, camera.columns, camera.rows)

    def _make_room(self, sheet: Cells | None) -> tuple[Placement, Area | None]:
        """A sheet that has no place beside the actor goes to an edge, and the map slides away."""
        camera, actor = self.camera, self.scene and self.scene.followed
        columns, rows = camera.columns, camera.rows
        placement = Placement(columns, rows, area_around(actor, camera) if actor else None)
        if sheet is None:
            return placement, None
        area, spare = placement.find(placement.centered(sheet)), rows - sheet.height
        if not actor or spare < 1 or not placement.hides_actor(area):
            return placement, area
        _, row = camera.cell(actor.x, actor.y)
        is_low = row >= rows // 3
        wanted_row = spare // 2 + (sheet.height if is_low else 0)
        self._center_on(camera.place(columns // 2, rows // 2 + row - wanted_row))
        around = area_around(actor, camera)._replace(y=wanted_row, height=1)
        return Placement(columns, rows, around), area._replace(y=0 if is_low else spare)

    def _paint_map(self, now: float) -> Cells:
        assert self.scene
        camera, terrain = self.camera, self.scene.world.terrain
        key = now // RADAR_MS, camera.columns, camera.rows, self.painter, terrain
        if self.radar and self._radar[0] != key:
            self._radar = key, self.painter.radar(self.scene, camera)
        cells = self.painter.paint(self.scene, camera, self._radar[1] if self.radar else None)
        if self.match_log.is_shaken(now):
            colors = self.painter.palette[ColorRole.BAD], self.painter.palette[ColorRole.VOID]
            for y in range(cells.height):
                for x in (0, cells.width - 2):
                    cells.write(x, y, "!!", *colors, REVERSE)
        return cells

    def _draw_announcements(
        self, cells: Cells, placement: Placement, now: float, status: str
    ) -> None:
        match_log, painter, guest = self.match_log, self.painter, self.match_log.guest
        if match_log.pause_reason:
            notice = _notice(match_log.pause_reason, painter, cells.width)
            placement.paste(cells, notice, None, placement.centered(notice).y)
        if (event := match_log.announcement(now)) and is_result(event):
            result = cards.result_card(event, guest.stat, painter)
            placement.paste(cells, result, None, cells.height // 6)
        elif event:
            banner = _line(Piece(f"  {event.text}  ", ColorRole.ACCENT, BOLD | REVERSE), painter)
            placement.paste(cells, banner, None, cells.height // 4)
        advice = status if len(status) <= MAX_ADVICE else ""
        card = cards.death_card(guest, match_log.kills, now, advice, painter)
        low = cells.height * 2 // 3
        if card and not (self.scene and self.scene.playing):
            placement.paste(cells, card, None, low)
            status = status.removeprefix(advice)
        if status:
            y = low if guest.playing else 0  # out of a spectator's way
            placement.paste(cells, _line(Piece(f" {status} "), painter), None, y)

    def _draw_chat(
        self, cells: Cells, placement: Placement, now: float, suggestions: Sequence[Cells]
    ) -> None:
        match_log, painter, size = self.match_log, self.painter, (cells.width, cells.height)
        if suggestions:
            lines = [*suggestions]
        elif self.chat_offset is None:
            lines = chat.recent_lines(match_log.chat, now, painter, size)
        else:
            lines = chat.history_lines(match_log.chat, self.chat_offset, painter, size)
        placement.paste_lines(cells, lines, 0, cells.height - len(lines))

    def _draw_feed_and_captions(self, cells: Cells, placement: Placement, now: float) -> None:
        match_log, painter = self.match_log, self.painter
        kills, own = match_log.kills.recent, match_log.guest.name
        placement.paste_lines(cells, cards.kill_feed(kills, own, now, painter, cells.height), 0, 0)
        if captions := [
            _line(Piece(f" [{caption}] ", ColorRole.ACCENT), painter)
            for caption in match_log.captions(now)
        ]:
            x = cells.width - max(caption.width for caption in captions)
            placement.paste_lines(cells, captions, x, cells.height - len(captions))

    def _sheet(self, now: float, help: Callable[[], Help]) -> Cells | None:
        guest, painter = self.match_log.guest, self.painter
        columns, rows = self.camera.columns, self.camera.rows

        def size(spare: int) -> tuple[int, int]:
            return columns, rows - spare if rows >= ROOMY_ROWS else rows

        def stat() -> Cells:
            return scores(guest.stat, guest.id, guest.name, painter, size(SPARE_BESIDE_SCORES))

        def keys() -> Cells:
            marks = legend(painter, self.scene.world.terrain if self.scene else None)
            return help_sheet(help(), marks, painter, size(SPARE_BESIDE_HELP), self._help_page)

        sheets = self._overlay("stat", now, stat), self._overlay("help", now, keys)
        return sheets[0] or sheets[1]

    def _draw_figures(
        self, cells: Cells, placement: Placement, now: float, picture_stats: Callable[[], Rows]
    ) -> None:
        painter, width = self.painter, cells.width

        def network() -> Cells:
            rows = [*self.match_log.network.stats(now), *picture_stats()]
            return overlays.table_overlay("Network", rows, painter, width)

        def debug() -> Cells:
            rows = overlays.core_state(self.match_log.guest, cells.height - 2)
            return overlays.table_overlay("Core", rows, painter, width)

        if box := self._overlay("debug", now, debug):
            placement.paste(cells, box, 0, 0)
        if box := self._overlay("network", now, network):
            placement.paste(cells, box, width - box.width, cells.height - box.height)

    def _overlay(self, name: str, now: float, make: Callable[[], Cells]) -> Cells | None:
        """The overlay if it is open, made anew only now and then."""
        if name not in self.overlays:
            self._overlay_cells.pop(name, None)
            return None
        camera = self.camera
        key = now // OVERLAY_MS, camera.columns, camera.rows, self.painter, self._help_page
        if self._overlay_cells.get(name, (None,))[0] != key:
            self._overlay_cells[name] = key, make()
        return self._overlay_cells[name][1]

    def _names_of(self, stat: Stat) -> dict[str, str]:
        if self._names[0] is not stat:
            self._names = stat, {id: row.name for id, row in stat.rows.items()}
        return self._names[1]


@lru_cache(maxsize=16)
def _line(piece: Piece, painter: Painter) -> Cells:
    return hud.line([piece], painter)


@lru_cache(maxsize=4)
def _notice(text: str, painter: Painter, width: int) -> Cells:
    return painter.panel(Text(text), "", width)


def _followed(world: World, center: tuple[float, float]) -> str | None:
    """A spectator is not told whom it watches, but the camera is on them."""
    actor = world.actors.seen_from(*center).nearest()
    near = actor and actor.distance_to(*center) <= max(3 * actor.radius, 10)
    return actor.id if actor and near else None
