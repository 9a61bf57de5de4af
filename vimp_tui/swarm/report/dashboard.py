"""The live dashboard: how the run stands, its checks, its bots, and any bot's map.

It shares the event loop with the bots, so it redraws once a second and only what is shown.
"""

import asyncio
import contextlib
import math
from collections import deque
from collections.abc import AsyncIterator
from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import DataTable, Footer, RichLog, Static

from vimp_tui.swarm.events import RunEvent, Sampled
from vimp_tui.swarm.live import Live
from vimp_tui.swarm.report import panes
from vimp_tui.swarm.report.progress import ProgressLines
from vimp_tui.swarm.report.summary import text
from vimp_tui.swarm.report.terminal import say
from vimp_tui.swarm.report.watching import Watching
from vimp_tui.swarm.report.wording import clock, news
from vimp_tui.swarm.result import Result
from vimp_tui.tui import terminal

MAX_LOG_LINES = 200
MAX_BOTS = 200


class Dashboard:
    def __init__(self) -> None:
        self._samples: deque[dict[str, float]] = deque(maxlen=panes.HISTORY)
        self._news: deque[Text] = deque(maxlen=MAX_LOG_LINES)
        self._fallback: ProgressLines | None = None

    def event(self, event: RunEvent) -> None:
        if self._fallback:
            self._fallback.event(event)
        elif isinstance(event, Sampled):
            self._samples.append(event.values)
        elif line := news(event):
            self._news.append(Text.assemble((f"{clock(event.at):>5} ", "dim"), text(*line)))

    @contextlib.asynccontextmanager
    async def showing(self, run: Live) -> AsyncIterator[None]:
        terminal.never_block()
        app = DashboardApp(run, self._samples, self._news)
        task = asyncio.create_task(self._show(app, run))
        await app.drawn.wait()  # so that its start does not count as our lag
        try:
            yield
        finally:
            app.exit()
            await task

    async def _show(self, app: "DashboardApp", run: Live) -> None:
        """A fault in the dashboard must not end a night's soak."""
        try:
            await app.run_async()
        finally:
            app.drawn.set()
        if terminal.crash_of(app):
            say("the dashboard failed; the run goes on with progress lines")
            self._fallback = ProgressLines(run)


class DashboardApp(App[None]):
    CSS_PATH = "dashboard.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "#bots"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "watch", "watch bot"),
        Binding("tab", "focus_next", "next pane"),
        Binding("q,ctrl+c,ctrl+q", "stop", "stop the run", key_display="q", priority=True),
    ]

    def __init__(self, run: Live, samples: deque[dict[str, float]], log: deque[Text]) -> None:
        super().__init__()
        self.drawn = asyncio.Event()
        self._run = run
        self._samples = samples
        self._news = log
        self._bots = BotTable(id="bots", cursor_type="row")
        self._panes = {name: Static(id=name) for name in ("head", "readings", "verdicts")}
        self._events = RichLog(id="events", max_lines=MAX_LOG_LINES, wrap=True, min_width=20)

    def compose(self) -> ComposeResult:
        yield self._panes["head"]
        with Horizontal(id="top"):
            yield self._panes["readings"]
            with VerticalScroll(id="judged"):
                yield self._panes["verdicts"]
        yield self._bots
        yield self._events
        yield Footer()

    def on_mount(self) -> None:
        self._panes["readings"].border_title = "Now"
        self.query_one("#judged").border_title = "Checks and thresholds"
        self._events.border_title = "Events"
        self.set_interval(1, self._update)
        self.call_after_refresh(self._update)
        self.call_after_refresh(self.drawn.set)

    def _update(self) -> None:
        if len(self.screen_stack) != 1 or terminal.is_behind(self):
            return
        result, readings = self._run.result(), self._panes["readings"]
        self._panes["head"].update(panes.head(self._run.progress(), result), layout=False)
        readings.update(panes.readings(self._samples, readings.content_size), layout=False)
        verdicts = panes.verdicts(result)
        if verdicts != self._panes["verdicts"].content:
            self._panes["verdicts"].update(verdicts)
        self._bots.show(result)
        while self._news:
            self._events.write(self._news.popleft())

    def on_data_table_row_selected(self) -> None:
        self.action_watch()

    def action_watch(self) -> None:
        if len(self.screen_stack) == 1 and (index := self._bots.chosen) is not None:
            self.push_screen(Watching(self._run, index))

    def action_stop(self) -> None:
        self._run.interrupt()


class BotTable(DataTable[Text]):
    """Those in trouble come first. The cursor stays with its bot."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "select_cursor", "watch bot")]

    def on_mount(self) -> None:
        self._indexes: list[int] = []
        self._cells: list[list[Text]] = []
        self._counted: tuple[float, dict[int, int]] = (-math.inf, {})
        self._rates: dict[int, float] = {}
        for name, width in panes.BOT_COLUMNS.items():
            self.add_column(name, width=width, key=name)

    @property
    def chosen(self) -> int | None:
        return self._indexes[self.cursor_row] if self._indexes else None

    def show(self, result: Result) -> None:
        self._measure(result)
        bots = sorted(result.roster, key=lambda bot: not panes.is_troubled(bot))[:MAX_BOTS]
        indexes = [bot.index for bot in bots]
        rows = [panes.bot_row(bot, self._rates.get(bot.index)) for bot in bots]
        self.border_title = panes.bots_title(result, len(bots))
        if indexes != self._indexes:
            chosen = self.chosen
            self.clear()
            for index, row in zip(indexes, rows, strict=True):
                self.add_row(*row, key=str(index))
            self.move_cursor(row=indexes.index(chosen) if chosen in indexes else 0)
        else:
            for index, row, before in zip(indexes, rows, self._cells, strict=True):
                for column, cell, old in zip(panes.BOT_COLUMNS, row, before, strict=True):
                    if cell != old:
                        self.update_cell(str(index), column, cell)
        self._indexes, self._cells = indexes, rows

    def _measure(self, result: Result) -> None:
        """Over a few seconds, since the result's clock and its counts move in different steps."""
        then, counts = self._counted
        if (seconds := result.seconds - then) < 3:
            return
        frames = {bot.index: bot.frames for bot in result.roster}
        self._rates = {index: (frames[index] - counts[index]) / seconds for index in counts}
        self._counted = result.seconds, frames
