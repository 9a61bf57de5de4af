"""The screen that shows a lobby's best players, game by game."""

from collections.abc import Mapping
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import DataTable, Static

from vimp_tui.errors import VimpError
from vimp_tui.lobby.client import ServerClient
from vimp_tui.lobby.leaderboard import Leaderboard, read_leaderboards
from vimp_tui.text import counted
from vimp_tui.tui.menus.screen import MenuScreen, Pane, sentence
from vimp_tui.tui.menus.tabs import TabLine


class LeaderboardScreen(MenuScreen[None]):
    """The leaderboards of `games`, which are titles by id. The cursor starts on `nick`."""

    DEFAULT_CSS = """
    LeaderboardScreen {
        Pane, DataTable { height: 1fr; }
        DataTable { margin-top: 1; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "game(1)", "next game", priority=True),
        Binding("shift+tab", "game(-1)", show=False, priority=True),
        Binding("right", "period(1)", "next period", key_display="right", priority=True),
        Binding("left", "period(-1)", show=False, priority=True),
        Binding("escape,f4", "close", "back"),
    ]

    def __init__(
        self, server: ServerClient, games: Mapping[str, str], first: str | None, nick: str
    ) -> None:
        super().__init__(str(server.origin), f"Signed in as {nick}" if nick else "")
        self._server, self._games, self._nick = server, dict(games), nick
        self._game = list(games).index(first) if first and first in games else 0
        self._period = 0
        self._boards: dict[str, Leaderboard] = {}
        self._game_tabs, self._period_tabs = TabLine(self._choose_game), TabLine(self._show_period)
        self._table: DataTable[Text] = DataTable(cursor_type="row")
        self._status = Static(classes="muted", id="status")

    def compose_body(self) -> ComposeResult:
        yield Pane("Leaderboard", self._game_tabs, self._period_tabs, self._table, self._status)

    def on_mount(self) -> None:
        self._table.add_column(Text("Place", justify="right"), width=5)
        self._table.add_column("Player", width=34)
        self._table.add_column(Text("Points", justify="right"), width=12)
        self._choose_game(self._game)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "period" or len(self._boards) > 1

    def action_game(self, step: int) -> None:
        self._choose_game((self._game + step) % len(self._games))

    def action_period(self, step: int) -> None:
        self._show_period(self._period + step)

    def action_close(self) -> None:
        self.finish(None)

    def _choose_game(self, index: int) -> None:
        self._game = index
        self._game_tabs.show(list(self._games.values()), index)
        self._boards = {}
        self._table.clear()
        self._period_tabs.show([], 0)
        self._status.update("Asking the lobby...")
        self.run_worker(self._read(), exclusive=True)

    async def _read(self) -> None:
        try:
            self._boards = await read_leaderboards(self._server, list(self._games)[self._game])
        except VimpError as error:
            self._status.update(Content(sentence(error)))
            return
        self.refresh_bindings()
        if self._boards:
            self._show_period(self._period)
        else:
            self._status.update("This lobby keeps no leaderboard.")

    def _show_period(self, index: int) -> None:
        self._period = index % len(self._boards)
        self._period_tabs.show(list(self._boards), self._period)
        board = list(self._boards.values())[self._period]
        own = next((x for x in board.best if x.nick.casefold() == self._nick.casefold()), None)
        self._table.clear()
        for each in board.best:
            self._table.add_row(
                Text(str(each.place), justify="right"),
                Text(f"{each.nick} (you)", "bold") if each is own else Text(each.nick),
                Text(f"{each.points:,.0f}", justify="right"),
            )
        status = f"{counted(board.total, 'player')} with points."
        if not board.best:
            status = "Nobody has points yet."
        elif own:
            self._table.move_cursor(row=board.best.index(own))
            status += f" You are in place {own.place}."
        elif self._nick:
            status += f" You are not among the first {len(board.best)}."
        self._status.update(status)
