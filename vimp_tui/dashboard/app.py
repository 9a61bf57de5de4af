"""The live dashboard: how the run stands, its checks, its bots, and any bot's map.

It shares the event loop with the bots, so its panes are redrawn one at a time, in turn.
"""

import asyncio
import contextlib
import itertools
from collections import deque
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Footer

from vimp_tui.dashboard import pane_text
from vimp_tui.dashboard.line_list_widgets import SelectionPane, TextPane
from vimp_tui.dashboard.map_screen import BotMapScreen
from vimp_tui.dashboard.pdb_handover import suspending_for_pdb
from vimp_tui.lobby.keychain import keyring_notice_to
from vimp_tui.report.progress import ProgressLines
from vimp_tui.report.safe_print import notify
from vimp_tui.report.shared_formatting import event_line, safe_text
from vimp_tui.swarm.events import RunEvent, Sampled
from vimp_tui.swarm.live_status import RunStatus
from vimp_tui.tui.terminal import textual_internals
from vimp_tui.tui.terminal.app import FullScreenApp
from vimp_tui.tui.terminal.themes import terminal_theme
from vimp_tui.util.crash_reports import report_crash
from vimp_tui.util.durations import format_clock

MAX_LOG_LINES = 200
MAX_BOTS = 200
FRAME_RATE_WINDOW_S = 5
TOP_SHARE = 0.58  # of the height, unless the readings need more
OTHER_ROWS = 7  # the header, the footer, and the least that the bots need


class Dashboard:
    """The live display that runs `DashboardApp`, and falls back to progress lines if it crashes."""

    def __init__(self) -> None:
        self._samples: deque[dict[str, float]] = deque(maxlen=pane_text.MAX_SAMPLES)
        self._new_lines: deque[Text] = deque(maxlen=MAX_LOG_LINES)
        self._fallback: ProgressLines | None = None

    def event(self, event: RunEvent) -> None:
        if self._fallback:
            self._fallback.event(event)
        elif isinstance(event, Sampled):
            self._samples.append(event.values)
        elif line := event_line(event):
            self._new_lines.append(
                Text.assemble((f"{format_clock(event.at):>5} ", "dim"), safe_text(*line))
            )

    @contextlib.asynccontextmanager
    async def showing(self, run: RunStatus) -> AsyncIterator[None]:
        app = DashboardApp(run, self._samples, self._new_lines)
        task = asyncio.create_task(self._show(app, run))
        await app.drawn.wait()  # so that its start does not count as our lag
        try:
            # The dashboard hides standard error, where this notice would go.
            with keyring_notice_to(lambda line: self._new_lines.append(safe_text(line, "warn"))):
                yield
        finally:
            app.exit()
            await task

    async def _show(self, app: "DashboardApp", run: RunStatus) -> None:
        """A fault in the dashboard must not end a night's soak."""
        try:
            with suspending_for_pdb(app):
                await app.run_async()
        finally:
            app.drawn.set()
        if error := textual_internals.crash_of(app):
            report_crash(error, "the dashboard")
            notify("the dashboard failed; the run goes on with progress lines")
            self._fallback = ProgressLines(run)


class DashboardApp(FullScreenApp):
    """The dashboard's Textual app. It moves the lines that appear in `new_lines` into its log."""

    CSS_PATH: ClassVar[Any] = [*FullScreenApp.CSS_PATH, Path(__file__).with_suffix(".tcss")]
    AUTO_FOCUS = "#bots"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "watch", "watch the bot", key_display="enter"),
        Binding("q", "stop", "stop the run"),
        Binding("ctrl+c,ctrl+q", "stop", show=False, priority=True),
    ]

    def __init__(
        self, run: RunStatus, samples: deque[dict[str, float]], new_lines: deque[Text]
    ) -> None:
        super().__init__()
        self.drawn = asyncio.Event()
        self._run = run
        self._samples = samples
        self._new_lines = new_lines
        self._log_lines: deque[Text] = deque(maxlen=MAX_LOG_LINES)
        # When they were last counted, and each bot's frames by then.
        self._frame_counts: tuple[float, dict[int, int]] = 0, {}
        self._frame_rates: dict[int, float] = {}
        self._header = TextPane("header")
        self._readings = TextPane("readings", "Now")
        self._outcomes = TextPane("outcomes", "Checks")
        self._bots = SelectionPane("bots", "Bots", self.action_watch)
        self._events = TextPane("events", "Events")
        self._top = Horizontal(self._readings, Vertical(self._outcomes, self._events), id="top")

    def compose(self) -> ComposeResult:
        self._header.can_focus = False
        yield self._header
        yield self._top
        yield self._bots
        yield Footer()

    def on_mount(self) -> None:
        draws = self._draw_header, self._draw_bots, self._draw_readings, self._draw_outcomes
        turns = itertools.cycle(draws)

        def draw_next() -> None:
            if len(self.screen_stack) == 1 and not textual_internals.is_behind(self):
                next(turns)()

        self.set_interval(1 / len(draws), draw_next)
        self.call_after_refresh(self.drawn.set)
        self.watch(self, "theme", self._use_theme_colors)

    def _use_theme_colors(self) -> None:
        """The panes have the printed summary's styles, which name a terminal's colours."""
        self.ansi_theme_dark = self.ansi_theme_light = terminal_theme(self.current_theme)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "watch" or len(self.screen_stack) == 1

    def action_watch(self) -> None:
        bot = next((x for x in self._run.result().roster if x.index == self._bots.selected), None)
        if bot is None or len(self.screen_stack) > 1:
            return
        if guest := self._run.guest(bot.index):
            self.push_screen(BotMapScreen(self._run, bot.index, guest, self.render_options))
        elif bot.is_in_room:
            self.warn(f"{bot.name} runs in another process; --workers 1 shows it")
        else:
            self.warn(f"{bot.name} is not in a room ({bot.state})")

    def action_stop(self) -> None:
        self._run.interrupt()

    def _draw_header(self) -> None:
        progress = self._run.progress()
        self._header.show([pane_text.header(progress, self._run.result())])
        self._readings.show_title(f"Now: {progress.stage}" if progress.stage else "Now")
        if self._new_lines:
            log = self._events
            self._log_lines += log.wrapped([*self._new_lines])
            self._new_lines.clear()
            following = log.is_vertical_scroll_end
            log.show([*self._log_lines])
            if following:
                log.scroll_end(animate=False)

    def _draw_readings(self) -> None:
        lines = pane_text.readings(self._samples, self._readings.width)
        self._readings.show(lines)
        wanted = max(len(lines) + 2, int(self.size.height * TOP_SHARE))
        self._top.styles.height = max(min(wanted, self.size.height - OTHER_ROWS), 0)

    def _draw_outcomes(self) -> None:
        result = self._run.result()
        self._outcomes.show(self._outcomes.wrapped(pane_text.outcome_lines(result)))
        self._outcomes.show_title(pane_text.outcomes_title(result))

    def _draw_bots(self) -> None:
        result = self._run.result()
        then, before = self._frame_counts
        # Over a few seconds, since the result's clock and its counts move in different steps.
        if (seconds := result.seconds - then) >= FRAME_RATE_WINDOW_S:
            frames = {bot.index: bot.frames for bot in result.roster}
            self._frame_rates = {bot: (frames[bot] - before[bot]) / seconds for bot in before}
            self._frame_counts = result.seconds, frames
        bots = sorted(result.roster, key=lambda bot: not pane_text.is_troubled(bot))[:MAX_BOTS]
        heading, *rows = pane_text.bot_table(bots, self._frame_rates, len(result.rooms) > 1)
        self._bots.show_rows(heading, {x.index: row for x, row in zip(bots, rows, strict=True)})
        self._bots.show_title(pane_text.bots_title(result, len(bots)))
