"""One whole picture of a match: the map, and whatever the viewer has opened over it."""

import math
from collections.abc import Callable
from functools import lru_cache

from rich.text import Text

from vimp_tui.protocol.stat import Stat
from vimp_tui.tui.match import chat, overlays
from vimp_tui.tui.match.match_log import MatchLog
from vimp_tui.tui.match.scores import scores
from vimp_tui.tui.render.camera import Camera, scale_for, scale_to_fit
from vimp_tui.tui.render.cells import BOLD, REVERSE, Cells, encode
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole
from vimp_tui.tui.render.scene import Scene
from vimp_tui.world.infer import browser_span
from vimp_tui.world.state import World

# A browser pulls back by up to two thirds in motion. Zooming would make every cell flicker, so we
# stay halfway.
WIDER = 1.3
ZOOM_STEP = 2 ** (1 / 3)
ZOOM_LIMIT = 7
# Tables are slow to lay out, and figures that change faster cannot be read.
SHEET_MS = 330
RADAR_MS = 150


class Display:
    """`open` has the names of the sheets that are shown: `stat`, `help`, `network`, `debug`."""

    def __init__(self, feed: MatchLog, painter: Painter) -> None:
        self.feed = feed
        self.painter = painter
        self.zoom = 0
        self.radar = True
        self.open: set[str] = set()
        self.back: int | None = None  # how far the chat's history is scrolled, while it is shown
        self.lens = Camera(1, 1, 1, 0, 0)
        self.scene: Scene | None = None
        self._sheets: dict[str, tuple[object, Cells]] = {}
        self._radar: tuple[object, Cells | None] = None, None
        self._names: tuple[Stat | None, dict[str, str]] = None, {}

    def zoom_by(self, steps: int) -> None:
        self.zoom = min(max(self.zoom + steps, -ZOOM_LIMIT), ZOOM_LIMIT)

    def scroll(self, pages: int) -> None:
        """Back through the chat's history; forward past its end closes it."""
        page = chat.history_rows(self.lens.rows) - 1
        if self.back is None or (not self.back and pages < 0):
            self.back = 0 if pages > 0 else None
        else:
            self.back = max(min(self.back + pages * page, len(self.feed.chat) - page), 0)

    def draw_map(self, now: float, columns: int, rows: int) -> Cells:
        guest = self.feed.guest
        world = guest.look(now)
        camera = world.camera
        if guest.view.core is None and guest.frame and guest.frame.camera:  # a shared view has none
            camera = guest.frame.camera if math.isfinite(sum(guest.frame.camera)) else camera
        me = guest.me(world)
        own = guest.id if guest.playing else _followed(world, camera)
        scale = scale_for(WIDER * browser_span(guest.config), columns, rows)
        if me:
            camera = me.x, me.y
        elif world.terrain and camera == (0, 0):  # there is nobody to follow
            camera, scale = world.terrain.center, scale_to_fit(world.terrain, columns, rows)
        self.scene = Scene(world, own, self._names_of(guest.stat), playing=me is not None)
        self.lens = self.painter.lens(camera, scale / ZOOM_STEP**self.zoom, columns, rows)
        key = now // RADAR_MS, columns, rows, self.painter, world.terrain
        if self.radar and self._radar[0] != key:
            self._radar = key, self.painter.radar(self.scene, self.lens)
        return self.painter.paint(self.scene, self.lens, self._radar[1] if self.radar else None)

    def draw_messages(self, cells: Cells, now: float, status: str) -> None:
        feed, painter, palette = self.feed, self.painter, self.painter.palette
        if feed.is_shaken(now):
            for y in range(cells.height):
                for x in (0, cells.width - 2):
                    cells.write(
                        x, y, "!!", palette[ColorRole.BAD], palette[ColorRole.VOID], REVERSE
                    )
        for up, caption in enumerate(reversed(feed.captions(now)), 1):
            text = f" [{caption}] "
            x = cells.width - len(encode(text))
            cells.write(
                x, cells.height - up, text, palette[ColorRole.ACCENT], palette[ColorRole.VOID]
            )
        if self.back is None:
            chat.draw_recent(cells, feed.chat, now, painter)
        else:
            chat.draw_history(cells, feed.chat, self.back, painter)
        if status:
            y = cells.height * 2 // 3 if feed.guest.playing else 1  # out of a spectator's way
            self._centred(cells, y, f" {status} ", ColorRole.TEXT, 0)
        if banner := feed.banner(now):
            self._centred(
                cells, cells.height // 4, f"  {banner}  ", ColorRole.ACCENT, BOLD | REVERSE
            )
        if feed.trouble:
            paste_centred(cells, _notice(feed.trouble, painter, cells.width))

    def draw_sheets(
        self,
        cells: Cells,
        now: float,
        help: Callable[[], Cells],
        pace: Callable[[], overlays.Rows],
        menu: Cells | None,
    ) -> None:
        guest, painter, width = self.feed.guest, self.painter, cells.width

        def network() -> Cells:
            rows = [*self.feed.network.figures(now), *pace()]
            return overlays.figures_sheet("Network", rows, painter, width)

        def debug() -> Cells:
            rows = overlays.core_state(guest, cells.height - 2)
            return overlays.figures_sheet("Core", rows, painter, width)

        def stat() -> Cells:
            return scores(guest.stat, guest.id, guest.name, painter, (width, cells.height))

        for name, make in (("debug", debug), ("network", network), ("stat", stat), ("help", help)):
            if name not in self.open:
                self._sheets.pop(name, None)
                continue
            key = now // SHEET_MS, width, cells.height, painter
            if self._sheets.get(name, (None,))[0] != key:
                self._sheets[name] = key, make()
            sheet = self._sheets[name][1]
            if name == "network":
                cells.paste(width - sheet.width, cells.height - sheet.height, sheet)
            elif name == "debug":
                cells.paste(0, 0, sheet)
            else:
                paste_centred(cells, sheet, menu.width + 1 if menu else 0)
        if menu:
            cells.paste(1, max((cells.height - menu.height) // 3, 0), menu)

    def _centred(self, cells: Cells, y: int, text: str, ink: ColorRole, flags: int) -> None:
        palette = self.painter.palette
        x = max((cells.width - len(encode(text))) // 2, 0)
        cells.write(x, y, text, palette[ink], palette[ColorRole.PANEL], flags)

    def _names_of(self, stat: Stat) -> dict[str, str]:
        if self._names[0] is not stat:
            self._names = stat, {id: row.name for id, row in stat.rows.items()}
        return self._names[1]


def paste_centred(cells: Cells, sheet: Cells, taken: int = 0) -> None:
    """As far as it can, it keeps out of the columns that are `taken` on the left."""
    spare = cells.width - sheet.width
    y = max((cells.height - sheet.height) // 2, 0)
    cells.paste(max(spare // 2, min(taken, spare)), y, sheet)


@lru_cache(maxsize=4)
def _notice(text: str, painter: Painter, width: int) -> Cells:
    return painter.panel(Text(text), "", width)


def _followed(world: World, camera: tuple[float, float]) -> str | None:
    """A spectator is not told whom it watches, but the camera is on them."""
    actor = world.actors.seen_from(*camera).nearest()
    near = actor and actor.distance_to(*camera) <= max(3 * actor.radius, 10)
    return actor.id if actor and near else None
