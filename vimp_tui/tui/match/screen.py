"""The screen that shows any guest's match. It sends nothing."""

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen

from vimp_tui.guest import Guest
from vimp_tui.protocol.config import Config
from vimp_tui.tui.input.bindings import Bindings, Target
from vimp_tui.tui.input.keys import names_of
from vimp_tui.tui.input.keyset import COMMANDS, load_keyset
from vimp_tui.tui.match import hud, overlays
from vimp_tui.tui.match.composer import Display
from vimp_tui.tui.match.frame_limiter import FrameLimiter
from vimp_tui.tui.match.hud import Hint, Item, Piece
from vimp_tui.tui.match.match_log import MatchLog
from vimp_tui.tui.render.cells import BOLD, Cells
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole, hue, palette_for
from vimp_tui.tui.terminal import textual_internals
from vimp_tui.tui.widgets.cell_grid import CellGridWidget
from vimp_tui.world.profile import Steering

SHEETS = ("stat", "help", "network", "debug")
_VIEWING = (
    *SHEETS,
    *("zoom_in", "zoom_out", "zoom_reset", "radar", "renderer", "scroll_up", "scroll_down"),
)


class MatchScreen(Screen[None], inherit_bindings=False):
    """A screen that draws one guest's match. `extra_help` adds rows to its help."""

    AUTO_FOCUS = ""
    DEFAULT_CSS = "MatchScreen { overflow: hidden hidden; }"

    def __init__(
        self, guest: Guest, look: RenderOptions | None = None, feed: MatchLog | None = None
    ) -> None:
        super().__init__()
        self.look = look or RenderOptions()
        self.extra_help: list[tuple[str, str]] = []
        self.surface = CellGridWidget(direct=True)
        self.picture = Display(feed or MatchLog(guest), Painter(palette_for(0)))
        self._pace = FrameLimiter(self.look.low_bandwidth)
        self._due = False
        self._keys = Bindings(load_keyset(), Config({}), Steering(), False)

    @property
    def feed(self) -> MatchLog:
        return self.picture.feed

    @property
    def guest(self) -> Guest:
        return self.feed.guest

    def follow(self, guest: Guest, feed: MatchLog | None = None) -> None:
        """Shows another guest from now on."""
        self.picture.feed = feed or MatchLog(guest)

    def compose(self) -> ComposeResult:
        yield self.surface

    def on_mount(self) -> None:
        self.picture.painter = self.surface.painter(self.look)
        self.set_interval(1 / self._pace.rate, self._tick)
        self.app.app_resume_signal.subscribe(self, lambda _: self.surface.forget())

    def on_resize(self) -> None:
        self.surface.forget()
        self.draw()

    def on_screen_resume(self) -> None:
        self.surface.forget()

    def on_key(self, event: events.Key) -> None:
        if self.take_key(event):
            event.stop()
            event.prevent_default()
            self.draw_soon()

    def take_key(self, event: events.Key) -> bool:
        """False leaves the key to the screen's bindings."""
        if event.key == "escape":
            return self.close_sheets()
        if event.key == "ctrl+l":
            self.surface.forget()
            return True
        target = next(filter(None, map(self._keys.targets.get, names_of(event))), None)
        return target is not None and self.obey(target.name)

    def obey(self, command: str) -> bool:
        """Carries out one of a keyset's commands, if it is ours."""
        picture = self.picture
        match command:
            case "stat" | "help":
                picture.open = (picture.open ^ {command}) - ({"stat", "help"} - {command})
            case "network" | "debug":
                picture.open ^= {command}
            case "zoom_in" | "zoom_out":
                picture.zoom_by(1 if command == "zoom_in" else -1)
            case "zoom_reset":
                picture.zoom = 0
            case "radar":
                picture.radar = not picture.radar
            case "renderer":
                picture.painter = picture.painter._replace(ascii=not picture.painter.ascii)
            case "scroll_up" | "scroll_down":
                picture.scroll(1 if command == "scroll_up" else -1)
            case _:
                return False
        return True

    def close_sheets(self) -> bool:
        """False if nothing was open."""
        was_open = bool(self.picture.open) or self.picture.back is not None
        self.picture.open, self.picture.back = set(), None
        return was_open

    def before_frame(self) -> None:
        """Called on the screen's timer, also when the picture is then skipped."""

    def _tick(self) -> None:
        self.before_frame()
        if not self._pace.has_just_begun():  # a key has just had its picture
            self.draw()

    def draw_soon(self) -> None:
        """Without waiting for the timer, but only once for a burst of keys."""
        if not self._due:
            self._due = True
            self.call_later(self._answer_keys)

    def _answer_keys(self) -> None:
        """A map that was drawn a moment ago stands until the timer's next one."""
        self._due = False
        last = self.surface.cells
        if not self._pace.has_just_drawn() or (last.width, last.height) != self.surface.size:
            self.draw()
        # That map may still be waiting for the thread that writes it.
        elif not textual_internals.is_behind(self.app, spare=1) and self._pace.allows():
            cells = Cells(last.width, last.height)
            cells.paste(0, 0, last)
            cells.paste(0, last.height - 1, self.bottom_line(last.width, self.guest.clock()))
            self._pace.spent(self.surface.put(cells), whole=False)

    def draw(self) -> None:
        """Draws now, unless the terminal is still busy with earlier pictures."""
        columns, rows = self.surface.size
        if (
            columns < 1
            or rows < 3
            or textual_internals.is_behind(self.app)
            or not self._pace.allows()
        ):
            return
        self._pace.begin()
        picture, now = self.picture, self.guest.clock()
        painter = picture.painter
        field = picture.draw_map(now, columns, rows - 2)
        picture.draw_messages(field, now, self.status())
        picture.draw_sheets(field, now, self._help, self._pace.figures, self.menu(now, columns))
        cells = Cells(columns, rows, painter.palette[ColorRole.PANEL])
        cells.paste(0, 1, field)
        left = hud.panel_items(self.guest, painter, columns)
        middle = hud.clock_and_score(self.guest)
        cells.paste(0, 0, hud.bar(columns, painter, left, middle, self.badges()))
        cells.paste(0, rows - 1, self.bottom_line(columns, now))
        self._pace.spent(self.surface.put(cells))

    def menu(self, now: float, columns: int) -> Cells | None:
        """A question to show over the map and its sheets."""
        return None

    def bottom_line(self, columns: int, now: float) -> Cells:
        painter = self.picture.painter
        help = hud.hint_items(self.command_hints({"help": "help"}))
        return hud.bar(columns, painter, hud.hint_items(self.hints(now)), right=help)

    def status(self) -> str:
        """What a viewer with no actor of their own is looking at."""
        scene = self.picture.scene
        if scene is None or scene.playing or not scene.own or scene.own not in scene.names:
            return ""
        if scene.own == self.guest.id:  # the own wreck
            return ""
        return f"Watching {scene.names[scene.own]}"

    def badges(self) -> list[Item]:
        """The right end of the top line."""
        guest = self.guest
        row = guest.stat.rows.get(guest.id or "")
        ink = hue(row.team) if row and len(guest.stat.config.heads) > 1 else ColorRole.TEXT
        in_team = row is not None and row.team in guest.stat.config.heads
        return [[Piece(guest.name[:15], ink if in_team else ColorRole.DIM, BOLD)]]

    def hints(self, now: float) -> list[Hint]:
        return self.command_hints({"stat": "scores", "zoom_in": "zoom in", "zoom_out": "zoom out"})

    def command_hints(self, labels: dict[str, str]) -> list[Hint]:
        return [Hint(keys[0], labels[name]) for name in labels if (keys := self.keys_for(name))]

    def keys_for(self, command: str) -> list[str]:
        return self._keys.keys_of(Target(command, True))

    def help_rows(self) -> tuple[dict[str, list[tuple[str, str]]], str]:
        """The help's sections, and a line of advice."""
        viewing = [(" ".join(self.keys_for(name)), COMMANDS[name]) for name in _VIEWING]
        sections = {"Keys": self.extra_help, "View": [*viewing, ("ctrl+c", "quit")]}
        return {title: rows for title, rows in sections.items() if rows}, ""

    def _help(self) -> Cells:
        return overlays.help_sheet(*self.help_rows(), self.picture.painter, self.surface.size.width)
