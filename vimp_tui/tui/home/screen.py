"""The home screen, which offers every way to a match or a recording."""

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple, cast, get_args

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.events import Paste
from textual.widget import Widget
from textual.widgets import Input, Static

from vimp_tui.practice.options import MOST_OPPONENTS, MapName, Options
from vimp_tui.tui.home.nearby import FolderGame, Recording
from vimp_tui.tui.input.keyset import keyset_files
from vimp_tui.tui.menus.address_input import AddressInput
from vimp_tui.tui.menus.rows import ActionRow, ChoiceRow
from vimp_tui.tui.menus.screen import MenuScreen, Pane, Problem
from vimp_tui.tui.play.history import History, RecentServer, forget_server
from vimp_tui.tui.play.options import LocalOptions
from vimp_tui.tui.render.options import RENDERERS
from vimp_tui.tui.terminal.themed_app import ThemedApp

OPPONENT = "hunter"
MOST_BOTS = 7
_LOGO = "█ █ █ █▄ ▄█ █▀█     ▀█▀ █ █ █\n▀▄▀ █ █ ▀ █ █▀▀ ▀▀▀  █  █▄█ █"
_AGES = (("d", 86_400), ("h", 3600), ("min", 60))


class Practice(NamedTuple):
    """The choice of a practice match."""

    map: str
    opponents: int


class Typed(NamedTuple):
    """The choice of whatever is in the address field."""

    text: str


Choice = Practice | LocalOptions | Typed | RecentServer | Path


@dataclass
class HomeState:
    """What the home screen keeps between two showings. `focus` is the id of the pane last used."""

    focus: str = "practice"
    typed: str = field(default="", repr=False)  # it may hold a password
    problem: str = ""


class HomeScreen(MenuScreen[Choice]):
    """The home screen, which ends with the player's choice. Its rows' values are in `history`."""

    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = ""
    VERTICAL_BREAKPOINTS = [(0, "-low"), (24, "-high")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "pane(1)", "next pane"),
        Binding("shift+tab", "pane(-1)", show=False),
        Binding("left,right", "other_side", show=False),
        Binding("delete", "forget", "forget"),
        Binding("q", "app.leave(0)", "quit"),
    ]

    def __init__(
        self,
        state: HomeState,
        history: History,
        game: FolderGame | None,
        recordings: Sequence[Recording],
    ) -> None:
        super().__init__("Home")
        self._state, self._history = state, history
        self._game, self._recordings = game, recordings
        self._address = AddressInput("Paste an address or a room's link", state.typed)
        self._servers: dict[Widget, RecentServer] = {}
        self._digits = itertools.chain(range(1, 10), itertools.repeat(None))

    def compose_body(self) -> ComposeResult:
        yield Static(_LOGO, id="logo")
        with Horizontal(id="sides"):
            with Vertical(id="left"):
                yield Pane("Practice", *self._practice_rows(), id="practice")
                yield Pane("The game in this folder", *self._game_rows(), id="game")
                yield Pane("Settings", *self._settings_rows(), id="settings")
            with Vertical(id="right"):
                yield Pane("Servers", self._address, *self._server_rows(), id="servers")
                yield Pane("Recordings", *self._recording_rows(), id="recordings")
        yield Problem(self._state.problem)

    def on_mount(self) -> None:
        pane = self.query_one(f"#{self._state.focus}", Pane)
        rows = _focusable(pane) or self.focus_chain
        # After a server, its row has moved to the top, right under the address field.
        is_after_server = rows[0] is self._address and not self._state.typed and len(rows) > 1
        self.set_focus(rows[1] if is_after_server else rows[0])

    def on_screen_resume(self) -> None:
        self.set_render_options(None)

    def set_render_options(self, options: object) -> None:
        self.query(ChoiceRow).refresh()

    def on_paste(self, event: Paste) -> None:
        self._address.value = " ".join(event.text.split())[: self._address.max_length]
        self._address.focus()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if text := event.value.strip():
            self._choose(Typed(text), "servers")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "forget" or self.focused in self._servers

    def action_pane(self, step: int) -> None:
        panes = [pane for pane in self.query(Pane) if _focusable(pane)]
        current = next((n for n, pane in enumerate(panes) if pane.has_focus_within), 0)
        _focusable(panes[(current + step) % len(panes)])[0].focus()

    def action_other_side(self) -> None:
        """To the row of the other side that is nearest in height."""
        if here := self.focused:
            side = "#right" if self.query_one("#left") in here.ancestors else "#left"
            rows = _focusable(self.query_one(side))
            min(rows, key=lambda row: abs(row.region.y - here.region.y)).focus()

    def action_forget(self) -> None:
        if row := self.focused:
            forget_server(self._servers.pop(row))
            self.focus_previous()
            row.remove()

    def _choose(self, choice: Choice, pane: str) -> None:
        self._state.focus = pane
        self._state.typed = choice.text if isinstance(choice, Typed) else ""
        self.finish(choice)

    def _practice_rows(self) -> Iterator[Widget]:
        maps, counts = get_args(MapName), _counts(MOST_OPPONENTS)
        map = self._kept("practice map", "Map", maps, Options().map)
        opponents = self._kept("practice opponents", "Opponents", counts, str(Options().opponents))

        def play() -> None:
            self._choose(Practice(map.value, int(opponents.value)), "practice")

        yield from (ActionRow("Play", play, digit=next(self._digits)), map, opponents)

    def _game_rows(self) -> Iterator[Widget]:
        if (game := self._game) is None:
            yield _hint("None. Start vimp-tui in the folder of a game that you are making.")
            return
        map = self._kept("game map", "Map", game.maps, game.maps[0] if game.maps else "")
        bots = self._kept("game bots", "Bots", _counts(MOST_BOTS), "3")

        def play() -> None:
            opponents = [OPPONENT for _ in range(int(bots.value))]
            self._choose(LocalOptions(Path(), map.value or None, bots=opponents), "game")

        note = "" if game.maps else "not built"
        yield ActionRow(f"Play {game.title}", play, note, next(self._digits))
        yield from (map, bots) if game.maps else ()

    def _settings_rows(self) -> Iterator[Widget]:
        app = cast(ThemedApp, self.app)

        def renderer() -> str:
            return app.render_options.renderer

        def keyset() -> str:
            return app.keyset.name if app.keyset else ""

        yield ChoiceRow("Theme", app.theme_choices, lambda: app.theme_choice, app.choose_theme)
        yield ChoiceRow("Renderer", list(RENDERERS), renderer, app.choose_renderer)
        yield ChoiceRow("Keyset", list(keyset_files()), keyset, app.choose_keyset)

    def _server_rows(self) -> Iterator[Widget]:
        for server in self._history.servers:
            label = server.address.removeprefix("https://")
            choose = partial(self._choose, server, "servers")
            row = ActionRow(label, choose, _age(server.at), next(self._digits))
            self._servers[row] = server
            yield row
        if not self._servers:
            yield _hint("Those that you visit will be listed here.")

    def _recording_rows(self) -> Iterator[Widget]:
        for path, at in self._recordings:
            choose = partial(self._choose, path, "recordings")
            yield ActionRow(path.stem, choose, _age(at), next(self._digits))
        if not self._recordings:
            yield _hint("None yet. F6 records a match.")

    def _kept(self, key: str, label: str, choices: Sequence[str], default: str) -> ChoiceRow:
        """A row whose value is in the history, unless that is not among its choices."""
        kept = self._history.choices

        def current() -> str:
            return kept[key] if kept.get(key) in choices else default

        return ChoiceRow(label, choices, current, partial(kept.__setitem__, key))


def _focusable(container: Widget) -> list[Widget]:
    return [each for each in container.query(Widget) if each.focusable]


def _counts(most: int) -> list[str]:
    return [str(count) for count in range(most + 1)]


def _hint(text: str) -> Static:
    return Static(text, classes="muted hint")


def _age(at: float) -> str:
    seconds = time.time() - at
    ages = (f"{seconds // length:.0f} {unit} ago" for unit, length in _AGES if seconds >= length)
    return next(ages, "just now")
