"""Plain lines on stderr, for a log: what happens, and now and then how the run stands."""

import contextlib
import math
from collections.abc import AsyncIterator

from vimp_tui.checks import DEATHS, DOWN_TICKS, Finding
from vimp_tui.report.format import clock, news, number
from vimp_tui.report.terminal import notify
from vimp_tui.swarm.events import BotEnded, CheckFailed, RunEvent, Sampled
from vimp_tui.swarm.status import RunProgress, RunStatus

# The pause between two lines grows with the run, so that a night's log stays short.
PAUSES_S = (5, 60)
MAX_NEWS = 20  # between two lines of progress
WITHHOLD_S = DOWN_TICKS + 2

_READINGS = {
    "frame_rate": "{} frames/s",
    "frame_gap_max": "gap max {} ms",
    "input_ack_p95": "ack p95 {} ms",
    "traffic": "{} kB/s",
}


class ProgressLines:
    def __init__(self, run: RunStatus | None = None) -> None:
        self._run = run
        self._phase = ""
        self._due = -math.inf
        self._news = 0
        self._dead: set[str] = set()  # rooms
        self._withheld: list[BotEnded] = []  # drops that a server's death may yet explain

    @contextlib.asynccontextmanager
    async def showing(self, run: RunStatus) -> AsyncIterator[None]:
        self._run = run
        try:
            yield
        finally:
            self._release(math.inf)
            self._count_left_out()

    def event(self, event: RunEvent) -> None:
        match event:
            case Sampled() if self._run:
                self._release(event.at - WITHHOLD_S)
                self._report(event.at, self._run.progress())
            case BotEnded(cause=cause) if cause in DEATHS:
                self._withheld.append(event)
            case CheckFailed(finding=Finding(check="serverAlive", room=room)):
                if room not in self._dead:
                    self._dead.add(room)
                    self._say(event)
            case _:
                self._say(event)

    def _release(self, before: float) -> None:
        due = [event for event in self._withheld if event.at < before]
        self._withheld = [event for event in self._withheld if event.at >= before]
        for event in due:
            if event.room not in self._dead:
                self._say(event)

    def _say(self, event: RunEvent) -> None:
        if line := news(event):
            self._news += 1
            if self._news <= MAX_NEWS:
                notify(f"{clock(event.at):>6}  {line.text}")

    def _report(self, at: float, progress: RunProgress) -> None:
        if at < self._due and progress.phase == self._phase:
            return
        self._phase = progress.phase
        self._due = at + min(max(at / 12, PAUSES_S[0]), PAUSES_S[1]) - 0.5
        self._count_left_out()
        parts = [standing(progress)]
        parts += [
            text.format(number(progress.now[name]))
            for name, text in _READINGS.items()
            if name in progress.now
        ]
        notify(f"{clock(at):>6}  {', '.join(parts)}")

    def _count_left_out(self) -> None:
        if self._news > MAX_NEWS:
            notify(f"{'':>6}  and {self._news - MAX_NEWS} more; --events FILE keeps them all")
        self._news = 0


def standing(progress: RunProgress) -> str:
    left = f" ({clock(math.ceil(progress.remaining))} left)" if progress.remaining > 0 else ""
    failed = f", {progress.failed} failed" if progress.failed else ""
    return f"{progress.phase}{left}: {progress.entered} of {progress.wanted} bots in{failed}"
