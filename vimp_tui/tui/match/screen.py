"""The screen that shows any guest's match. It sends nothing."""

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen

from vimp_tui.guest import Guest
from vimp_tui.protocol.config import Config
from vimp_tui.tui.input.bindings import Bindings, KeyTarget
from vimp_tui.tui.input.key_events import KeyDown, KeyUp, is_repeat, names_of
from vimp_tui.tui.input.keyset import REPEATING_COMMANDS, load_keyset
from vimp_tui.tui.match import hud
from vimp_tui.tui.match.frame_limiter import RATE, FrameLimiter
from vimp_tui.tui.match.help_sheet import Help
from vimp_tui.tui.match.hud import Hint, Item
from vimp_tui.tui.match.map_and_overlays import Composer, Extras
from vimp_tui.tui.match.recent_events import MatchLog
from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.options import Renderer, RenderOptions
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import palette_for
from vimp_tui.tui.render.scene_state import Scene
from vimp_tui.tui.terminal import capabilities, textual_internals
from vimp_tui.tui.terminal.themed_app import PROBLEM_SHOWN_S
from vimp_tui.tui.widgets.cell_grid import CellGridWidget
from vimp_tui.world.profile import Steering

OVERLAYS = ("stat", "help", "network", "debug")
_VIEWING = (
    *OVERLAYS,
    *("zoom_in", "zoom_out", "zoom_reset", "radar", "renderer", "scroll_up", "scroll_down"),
)
SETTINGS = "ctrl+p", "theme and settings"
QUITTING = [("ctrl+q", "quit"), ("ctrl+c", "interrupt"), ("ctrl+z", "suspend")]


class MatchScreen(Screen[None], inherit_bindings=False):
    """A screen that draws one guest's match. `extra_help` adds rows to its help."""

    AUTO_FOCUS = ""
    MAX_RATE: ClassVar[int] = RATE  # pictures a second
    DEFAULT_CSS = "MatchScreen { overflow: hidden hidden; }"

    def __init__(
        self,
        guest: Guest,
        render_options: RenderOptions | None = None,
        match_log: MatchLog | None = None,
    ) -> None:
        super().__init__()
        self.render_options = render_options or RenderOptions()
        self.extra_help: list[tuple[str, str]] = []
        self.grid = CellGridWidget(direct=True)
        self._composer = Composer(match_log or MatchLog(guest), Painter(palette_for(0)))
        self._limiter = FrameLimiter(self.render_options.low_bandwidth)
        self._due = False
        self._warnings: list[str] = []
        self._scores_key: str | None = None
        self._keys = Bindings(load_keyset(), Config({}), Steering(), False)

    @property
    def match_log(self) -> MatchLog:
        return self._composer.match_log

    @property
    def guest(self) -> Guest:
        return self.match_log.guest

    @property
    def painter(self) -> Painter:
        return self._composer.painter

    @property
    def scene(self) -> Scene | None:
        """What the last picture showed."""
        return self._composer.scene

    @property
    def shows_chat_history(self) -> bool:
        return self._composer.chat_offset is not None

    @property
    def has_overlays(self) -> bool:
        """Whether anything is open that Escape would close."""
        return bool(self._composer.overlays) or self.shows_chat_history

    def open_chat_history(self) -> None:
        if not self.shows_chat_history:
            self._composer.chat_offset = 0

    def close_chat_history(self) -> None:
        self._composer.chat_offset = None

    def to_world(self, column: float, row: float) -> tuple[float, float]:
        """The point of the world under a cell of the screen, whose first row is the top line."""
        return self._composer.camera.place(column, row - 1)

    def follow(self, guest: Guest, match_log: MatchLog | None = None) -> None:
        """Shows another guest from now on."""
        self._composer.match_log = match_log or MatchLog(guest)

    def compose(self) -> ComposeResult:
        yield self.grid

    def on_mount(self) -> None:
        self._composer.painter = self.grid.painter(self.render_options)
        self.set_interval(1 / min(self._limiter.rate, self.MAX_RATE), self._tick)
        self.app.app_resume_signal.subscribe(self, lambda _: self.grid.invalidate())
        self.app.watch(self.app, "app_focus", self._focus_changed, init=False)
        self.app.app_suspend_signal.subscribe(self, lambda _: self.lose_keyboard(), True)

    def set_render_options(self, options: RenderOptions) -> None:
        self.render_options = options
        self._composer.painter = self.grid.painter(options)
        self.grid.invalidate()

    def _focus_changed(self, focused: bool) -> None:
        if not focused:
            self.lose_keyboard()

    def on_screen_suspend(self) -> None:
        self.lose_keyboard()

    def lose_keyboard(self) -> None:
        """Called when the releases of keys that are down may never arrive."""
        self.release_scores()

    def on_resize(self) -> None:
        self.grid.invalidate()
        self.draw()

    def on_screen_resume(self) -> None:
        self.grid.invalidate()
        for text in textual_internals.take_warnings(self.app):
            self.show_warning(text)

    def show_warning(self, text: str) -> None:
        self._warnings.append(text)
        self.set_timer(PROBLEM_SHOWN_S, lambda: self._warnings.remove(text))

    def on_key(self, event: events.Key) -> None:
        if self.take_key(event):
            event.stop()
            event.prevent_default()
            self.draw_soon()

    def take_key(self, event: events.Key) -> bool:
        """False leaves the key to the screen's bindings."""
        if event.key == "escape":
            return self.close_overlays()
        if event.key == "ctrl+l":
            self.grid.invalidate()
            return True
        target = next(filter(None, map(self._keys.targets.get, names_of(event))), None)
        if target is None:
            return False
        if is_repeat(event) and target.name not in REPEATING_COMMANDS:
            return True
        return self.run_key_command(target.name, event)

    def run_key_command(self, command: str, event: events.Key) -> bool:
        """Where the terminal reports releases, the scores show only while their key is held."""
        if command == "stat" and isinstance(event, KeyDown) and event.has_release:
            self._scores_key = event.place
            if command in self._composer.overlays:
                return True
        return self.run_command(command)

    def on_key_up(self, event: KeyUp) -> None:
        if event.place == self._scores_key:
            self.release_scores()
            self.draw_soon()

    def release_scores(self) -> None:
        """Closes the scores if a held key shows them. Call it also if the release may be missed."""
        if self._scores_key:
            self._scores_key = None
            self._composer.overlays.discard("stat")

    def on_mouse_scroll_up(self) -> None:
        self.run_command("scroll_up" if self._has_text_to_scroll else "zoom_in")

    def on_mouse_scroll_down(self) -> None:
        self.run_command("scroll_down" if self._has_text_to_scroll else "zoom_out")

    @property
    def _has_text_to_scroll(self) -> bool:
        return self.shows_chat_history or "help" in self._composer.overlays

    def run_command(self, command: str) -> bool:
        """Carries out one of a keyset's commands, if it is ours."""
        composer = self._composer
        match command:
            case "stat" | "help" | "network" | "debug":
                composer.toggle_overlay(command)
            case "zoom_in" | "zoom_out":
                composer.zoom_by(1 if command == "zoom_in" else -1)
            case "zoom_reset":
                composer.zoom = 0
            case "radar":
                composer.radar = not composer.radar
            case "renderer":
                composer.painter = composer.painter._replace(renderer=self._other_renderer())
            case "scroll_up" | "scroll_down":
                composer.scroll(1 if command == "scroll_up" else -1)
            case _:
                return False
        return True

    def _other_renderer(self) -> Renderer:
        """ASCII, or from ASCII the way back."""
        if not self.painter.ascii:
            return "ascii"
        chosen = self.grid.painter(self.render_options)
        return capabilities.finest_renderer() if chosen.ascii else chosen.renderer

    def close_overlays(self) -> bool:
        """False if nothing was open."""
        was_open = self.has_overlays
        self._composer.overlays.clear()
        self.close_chat_history()
        return was_open

    def before_frame(self) -> None:
        """Called on the screen's timer, also when the picture is then skipped."""

    def _tick(self) -> None:
        self.before_frame()
        if not self.is_active:  # under the palette, Textual would repaint it at a high cost
            return
        if not self._limiter.has_just_begun():  # a key has just had its picture
            self.draw()

    def draw_soon(self) -> None:
        """Without waiting for the timer, but only once for a burst of keys."""
        if not self._due:
            self._due = True
            self.call_later(self._answer_keys)

    def _answer_keys(self) -> None:
        """A map that was drawn a moment ago stands until the timer's next one."""
        self._due = False
        last = self.grid.cells
        if not self._limiter.has_just_drawn() or (last.width, last.height) != self.grid.size:
            self.draw()
        # That map may still be waiting for the thread that writes it.
        elif not textual_internals.is_behind(self.app, spare=1) and self._limiter.allows():
            cells = Cells(last.width, last.height)
            cells.paste(0, 0, last)
            cells.paste(0, last.height - 1, self.bottom_line(last.width, self.guest.clock()))
            self._limiter.count_written(self.grid.put(cells), whole=False)

    def draw(self) -> None:
        """Draws now, unless the terminal is still busy with earlier pictures."""
        columns, rows = self.grid.size
        if (
            columns < 1
            or rows < 3
            or textual_internals.is_behind(self.app)
            or not self._limiter.allows()
        ):
            return
        self._limiter.begin()
        now = self.guest.clock()
        extras = Extras(
            self.status,
            self.badges(),
            self.menu(now, columns),
            self.suggestions(),
            self.help,
            self._limiter.stats,
            "\n".join(dict.fromkeys(self._warnings)),
        )
        cells = self._composer.draw(now, self.bottom_line(columns, now), rows, extras)
        self._limiter.count_written(self.grid.put(cells))

    def menu(self, now: float, columns: int) -> Cells | None:
        """A question to show over the map and its overlays."""
        return None

    def suggestions(self) -> list[Cells]:
        """Lines to show in the chat's place."""
        return []

    def bottom_line(self, columns: int, now: float) -> Cells:
        painter = self._composer.painter
        help = hud.hint_items(self.command_hints({"help": "help"}))
        return hud.bar(columns, painter, hud.hint_items(self.hints(now)), right=help)

    def status(self) -> str:
        """A line to show over the map."""
        return self._composer.watching()

    def badges(self) -> list[Item]:
        """What the top line shows before the guest's name."""
        return []

    def hints(self, now: float) -> list[Hint]:
        return self.command_hints({"stat": "scores", "zoom_in": "zoom in", "zoom_out": "zoom out"})

    def command_hints(self, labels: dict[str, str]) -> list[Hint]:
        return [Hint(keys[0], labels[name]) for name in labels if (keys := self.keys_for(name))]

    def keys_for(self, command: str) -> list[str]:
        return self._keys.keys_of(KeyTarget(command, True))

    def help(self) -> Help:
        viewing = self._keys.help_rows(_VIEWING)
        return Help([{"Keys": self.extra_help}, {"View": [*viewing, SETTINGS], "Quit": QUITTING}])
