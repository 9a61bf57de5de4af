"""Plain lines on stderr, for a log: what happens, and now and then how the run stands."""

import contextlib
import math
from collections.abc import AsyncIterator

from vimp_tui.checks import DEATHS, DOWN_TICKS
from vimp_tui.report.safe_print import notify
from vimp_tui.report.shared_formatting import event_line, number
from vimp_tui.swarm.events import BotEnded, CheckFailed, RunEvent, Sampled
from vimp_tui.swarm.live_status import RunProgress, RunStatus
from vimp_tui.swarm.metrics.definitions import SERIES
from vimp_tui.util.durations import format_clock

# The pause between two lines grows with the run, so that a night's log stays short.
MIN_PAUSE_S, MAX_PAUSE_S = 5, 60
MAX_EVENT_LINES = 20  # between two lines of progress
# A drop is printed only after the time that it takes to notice a dead server.
WITHHOLD_S = DOWN_TICKS + 2


class ProgressLines:
    """The live display of a run for a log or a plain terminal."""

    def __init__(self, run: RunStatus | None = None) -> None:
        self._run = run
        self._phase = ""
        self._due = -math.inf
        self._event_lines = 0
        self._dead_rooms: set[str] = set()
        self._withheld: list[BotEnded] = []  # drops that a server's death may yet explain

    @contextlib.asynccontextmanager
    async def showing(self, run: RunStatus) -> AsyncIterator[None]:
        self._run = run
        try:
            yield
        finally:
            self._print_withheld(math.inf)
            self._print_count_left_out()

    def event(self, event: RunEvent) -> None:
        match event:
            case Sampled() if self._run:
                self._print_withheld(event.at - WITHHOLD_S)
                self._print_progress(event.at, self._run.progress())
            case BotEnded(cause=cause) if cause in DEATHS:
                self._withheld.append(event)
            case CheckFailed(finding=finding) if finding.definition.means_server_died:
                if finding.room not in self._dead_rooms:
                    self._dead_rooms.add(finding.room)
                    self._print_event(event)
            case _:
                self._print_event(event)

    def _print_withheld(self, before: float) -> None:
        due = [event for event in self._withheld if event.at < before]
        self._withheld = [event for event in self._withheld if event.at >= before]
        for event in due:
            if event.room not in self._dead_rooms:
                self._print_event(event)

    def _print_event(self, event: RunEvent) -> None:
        if line := event_line(event):
            self._event_lines += 1
            if self._event_lines <= MAX_EVENT_LINES:
                notify(f"{format_clock(event.at):>6}  {line.text}")

    def _print_progress(self, at: float, progress: RunProgress) -> None:
        if at < self._due and progress.phase == self._phase:
            return
        self._phase = progress.phase
        self._due = at + min(max(at / 12, MIN_PAUSE_S), MAX_PAUSE_S) - 0.5
        self._print_count_left_out()
        parts = [progress_text(progress)]
        parts += [
            series.progress.format(number(progress.latest_values[name]))
            for name, series in SERIES.items()
            if series.progress and name in progress.latest_values
        ]
        notify(f"{format_clock(at):>6}  {', '.join(parts)}")

    def _print_count_left_out(self) -> None:
        if self._event_lines > MAX_EVENT_LINES:
            left_out = self._event_lines - MAX_EVENT_LINES
            notify(f"{'':>6}  and {left_out} more; --events FILE keeps them all")
        self._event_lines = 0


def progress_text(progress: RunProgress) -> str:
    """Such as `measuring (0:18 left): 2 of 2 bots in`."""
    remaining = math.ceil(progress.remaining)
    left = f" ({format_clock(remaining)} left)" if remaining > 0 else ""
    failed = f", {progress.failed} failed" if progress.failed else ""
    return f"{progress.phase}{left}: {progress.entered} of {progress.wanted} bots in{failed}"
