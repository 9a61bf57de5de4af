"""The screen that lists a lobby's rooms and lets the player pick one."""

import asyncio
import logging
from typing import ClassVar

from rich.text import Text
from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.events import Click
from textual.widgets import DataTable, Static

from vimp_tui.errors import VimpError
from vimp_tui.lobby.client import Room, ServerClient
from vimp_tui.text import counted
from vimp_tui.tui.entry.account import Account
from vimp_tui.tui.entry.leaderboard import LeaderboardScreen
from vimp_tui.tui.entry.room_pings import measure_pings
from vimp_tui.tui.entry.sign_in import SignInScreen
from vimp_tui.tui.menus.address_input import AddressInput
from vimp_tui.tui.menus.screen import MenuScreen, Pane, Problem
from vimp_tui.tui.menus.tabs import TabLine

log = logging.getLogger(__name__)

REFRESH_S = 5
_COLUMNS = {"Game": 14, "Players": 10, "Ping": 7, "Room": 8, "Region": 7, "About": None}


class RoomBrowser(MenuScreen[Room | None]):
    """A searchable table of rooms, which ends with the chosen room or with None.

    Typing searches, so everything else is on keys that type nothing. With `quick_play`, it picks a
    room of the address's game as soon as there is a list. `problem` is why the last room failed.
    """

    CSS_PATH = "room_browser.tcss"
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "join", "join", key_display="enter", priority=True),
        Binding("f2", "quick_play", "quick play"),
        Binding("f3", "sign_in", "sign in"),
        Binding("f4", "leaderboard", "leaderboard"),
        Binding("tab", "game(1)", show=False, priority=True),
        Binding("shift+tab", "game(-1)", show=False, priority=True),
        Binding("escape", "back", "back"),
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "move(-10)", show=False),
        Binding("pagedown", "move(10)", show=False),
    ]

    def __init__(
        self, server: ServerClient, account: Account, problem: str = "", quick_play: bool = False
    ) -> None:
        super().__init__(str(server.origin))
        self._account = account
        self._quick_play = quick_play
        self._last_problem = Problem(problem)
        self._sign_in = Static(id="sign-in")
        self._tabs = TabLine(lambda index: self._choose_game([None, *self._games][index]))
        self._server = server
        self._games: dict[str, str] = {}
        self._game: str | None = None
        self._rooms: list[Room] | None = None
        self._shown: list[Room] = []
        self._pings: dict[str, float] = {}
        self._problem = ""
        self._search = AddressInput("Search, or paste a room's link. Tab shows the next game")
        self._table: DataTable[Text] = DataTable(cursor_type="row")
        self._table.can_focus = False

    def compose_body(self) -> ComposeResult:
        yield self._sign_in
        yield self._last_problem
        status = Static("Asking the lobby...", id="status", classes="muted")
        yield Pane("Rooms", self._tabs, self._search, self._table, status)

    def on_mount(self) -> None:
        for name, width in _COLUMNS.items():
            self._table.add_column(name, key=name, width=width)
        self.run_worker(self._keep_listing())
        self.run_worker(self._keep_pinging())

    def on_screen_resume(self) -> None:
        self._show_account()

    def on_click(self, click: Click) -> None:
        if click.widget is self._sign_in:
            self.action_sign_in()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "sign_in" or self._account.can_sign_in

    def action_sign_in(self) -> None:
        self.app.push_screen(SignInScreen(self._account))

    def action_leaderboard(self) -> None:
        if self._games:
            game = self._game or (self._selected.game if self._selected else None)
            nick = self._account.nick
            self.app.push_screen(LeaderboardScreen(self._server, self._games, game, nick))

    def on_input_changed(self) -> None:
        self._show()

    def on_data_table_row_selected(self) -> None:
        self._join()

    on_input_submitted = on_data_table_row_selected

    def action_move(self, rows: int) -> None:
        self._table.move_cursor(row=max(self._table.cursor_row + rows, 0))
        self._show_status()

    def action_game(self, step: int) -> None:
        games = [None, *self._games]
        self._choose_game(games[(games.index(self._game) + step) % len(games)])

    def action_join(self) -> None:
        if self._search.has_focus:
            raise SkipAction  # or Enter would overtake a link that arrived with it
        self._join()

    def _join(self) -> None:
        if (room := self._selected) and room.full:
            self._set_status("That room is full. Pick another, or wait for a place.")
        elif room:
            self.finish(room)

    def action_quick_play(self) -> None:
        """Like the lobby's own: the fullest room that has a place."""
        if free := [room for room in self._shown if not room.full]:
            self.finish(max(free, key=lambda room: room.players))
        elif self._shown:
            self._set_status("Every room is full. Wait for a place, or host one in a browser.")

    def action_back(self) -> None:
        if self._search.value:
            self._search.clear()
        else:
            self.finish(None)

    @property
    def _selected(self) -> Room | None:
        row = self._table.cursor_row
        return self._shown[row] if 0 <= row < len(self._shown) else None

    def _choose_game(self, game: str | None) -> None:
        self._game = game
        self._show()

    async def _keep_listing(self) -> None:
        try:
            self._games = await self._server.games()
        except VimpError as error:
            log.debug("no titles for the games, so their ids are shown: %s", error)
        await self._list()
        if linked := self._server.target.game:
            self._game = next((id for id in self._games if id.lower() == linked), None)
            self._show()
            if self._game and self._quick_play:
                self.action_quick_play()
        while True:
            await asyncio.sleep(REFRESH_S)
            await self._list()

    async def _list(self) -> None:
        try:
            self._rooms, self._problem = await self._server.rooms(), ""
        except VimpError as error:
            self._problem = f"{error} (trying again)"
        self._games |= {r.game: r.game for r in self._rooms or () if r.game not in self._games}
        self._show()

    async def _keep_pinging(self) -> None:
        while True:
            try:
                await measure_pings(self._server, self._on_screen, self._pinged)
            except VimpError as error:
                log.debug("the rooms are listed without pings: %s", error)
            await asyncio.sleep(REFRESH_S)

    def _on_screen(self) -> list[str]:
        top = int(self._table.scroll_y)
        return [room.id for room in self._shown[top : top + self._table.size.height]]

    def _pinged(self, room: str, milliseconds: float) -> None:
        self._pings[room] = milliseconds
        if room in self._table.rows:
            self._table.update_cell(room, "Ping", self._ping(room))

    def _ping(self, room: str) -> Text:
        return Text(f"{self._pings[room]:.0f} ms" if room in self._pings else "-")

    def _matches(self, room: Room) -> bool:
        search = self._search.value.casefold()
        if "#/" in search:
            search = search.partition("#/")[2].replace("/", " ")
        elif self._game not in (None, room.game):
            return False
        known = room.id, room.game, self._games[room.game], room.info, room.region
        return all(word in " ".join(known).casefold() for word in search.split())

    def _show(self) -> None:
        shown = [room for room in self._rooms or () if self._matches(room)]
        shown.sort(key=lambda room: (room.full, -room.players, room.id))
        if shown != self._shown:
            self._fill_table(shown)
        self._show_games()
        self._show_account()
        self._show_status()

    def _fill_table(self, rooms: list[Room]) -> None:
        """The cursor stays on its room, so that Enter joins what the player was looking at."""
        selected = self._selected
        self._shown = rooms
        self._table.clear()
        for room in rooms:
            players = f"{room.players}/{room.size or '?'}"
            if room.full:
                players += " full"
            left = map(Text, (self._games[room.game], players))
            right = map(Text, (room.id, room.region, room.info))
            self._table.add_row(*left, self._ping(room.id), *right, key=room.id)
        if selected and selected.id in self._table.rows:
            self._table.move_cursor(row=self._table.get_row_index(selected.id))

    def _show_games(self) -> None:
        titles = {None: "All games"} | self._games
        counts = [sum(id in (None, room.game) for room in self._rooms or ()) for id in titles]
        tabs = [f"{title} ({count})" for title, count in zip(titles.values(), counts, strict=True)]
        self._tabs.show(tabs, list(titles).index(self._game))

    def _show_account(self) -> None:
        problem, nick = self._account.problem, self._account.nick
        self.title_bar.show_note(f"Signed in as {nick}" if nick else "")
        self._sign_in.update(Content(f"{problem}. Press F3 to sign in."))
        self._sign_in.display = bool(problem)

    def _show_status(self) -> None:
        if self._problem:
            self._set_status(self._problem)
        elif self._shown:
            players = sum(room.players for room in self._shown)
            self._set_status(f"{counted(len(self._shown), 'room')}, {counted(players, 'player')}")
        elif self._search.value:
            self._set_status("No room matches. Escape clears the search.")
        elif self._rooms is not None:
            self._set_status(f"No rooms yet. Host one at {self._server.origin} in a browser.")

    def _set_status(self, text: str) -> None:
        self.query_one("#status", Static).update(Content(text))
