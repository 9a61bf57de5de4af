"""Opens the outputs that the user asked for, feeds them during a run, and writes them after it."""

import contextlib
import os
import sys
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from vimp_tui.errors import UsageError
from vimp_tui.outputs import write_text
from vimp_tui.swarm.events import RunEvent
from vimp_tui.swarm.live import Live
from vimp_tui.swarm.report.baseline import compare, read_baseline
from vimp_tui.swarm.report.progress import ProgressLines
from vimp_tui.swarm.report.stream import EventStream
from vimp_tui.swarm.report.summary import summary
from vimp_tui.swarm.report.terminal import say, show
from vimp_tui.swarm.result import Result

STDOUT = Path("-")


@dataclass(frozen=True)
class Outputs:
    """With `dashboard` None, there is one on a terminal. `stdout_taken` is for `--json -`."""

    html: Path | None = None
    junit: Path | None = None
    events: Path | None = None
    prometheus: int | None = None
    baseline: Path | None = None
    dashboard: bool | None = None
    quiet: bool = False
    stdout_taken: bool = False


class Display(Protocol):
    def event(self, event: RunEvent) -> None: ...

    def showing(self, run: Live) -> contextlib.AbstractAsyncContextManager[None]: ...


class Reports:
    """Entering raises `UsageError` for an output that cannot be had, before any bot connects."""

    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs
        self._stdout_taken = outputs.stdout_taken or outputs.events == STDOUT
        self._stack = contextlib.AsyncExitStack()
        self._baseline: Result | None = None
        self._stream: EventStream | None = None
        self._display: Display | None = None
        self._run: Live | None = None

    async def __aenter__(self) -> Self:
        outputs = self._outputs
        if outputs.stdout_taken and outputs.events == STDOUT:
            raise UsageError("--json and --events cannot both be -; give one of them a file")
        self._baseline = read_baseline(outputs.baseline) if outputs.baseline else None
        self._display = self._choose_display()
        for path in filter(None, (outputs.html, outputs.junit)):
            check_writable(path)
        async with contextlib.AsyncExitStack() as stack:
            if outputs.prometheus is not None:
                from vimp_tui.swarm.report.prometheus import serving

                url = await stack.enter_async_context(
                    serving(outputs.prometheus, lambda: self._run)
                )
                say(f"Prometheus metrics are at {url}")
            if outputs.events:
                self._stream = EventStream(None if outputs.events == STDOUT else outputs.events)
                stack.callback(self._stream.close)
            if outputs.events == STDOUT:  # a bot may print
                stack.enter_context(contextlib.redirect_stdout(sys.stderr))
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._stack.aclose()

    @contextlib.asynccontextmanager
    async def live(self, run: Live) -> AsyncIterator[None]:
        self._run = run
        async with self._display.showing(run) if self._display else contextlib.nullcontext():
            yield

    def event(self, event: RunEvent) -> None:
        if self._stream:
            self._stream.write(event)
        if self._display:
            self._display.event(event)

    def finish(self, result: Result) -> None:
        """Files come first, since after a hang-up there is no terminal to print to."""
        outputs = self._outputs
        comparison = compare(self._baseline, result) if self._baseline else None
        written = []
        if html := outputs.html:
            from vimp_tui.swarm.report.html import html_report

            written += _write(html, lambda: html_report(result, comparison, html.parent))
        if outputs.junit:
            from vimp_tui.swarm.report.junit import junit_report

            written += _write(outputs.junit, lambda: junit_report(result))
        if result.rooms:  # else nothing was reached, and the command says why
            shown = summary(result, comparison, written, brief=outputs.quiet)
            show(shown, sys.stderr if self._stdout_taken else sys.stdout)

    def _choose_display(self) -> Display | None:
        outputs = self._outputs
        # Textual reads stdin and draws on stderr; a piped stdout may end on the same screen.
        terminal = all(each and each.isatty() for each in (sys.stdin, sys.stderr))
        if outputs.dashboard and not terminal:
            raise UsageError("--dashboard needs a terminal; leave it out to get progress lines")
        wanted = outputs.dashboard
        if wanted is None:
            able = terminal and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
            wanted = able and not outputs.quiet and outputs.events != STDOUT
        if wanted:
            from vimp_tui.swarm.report.dashboard import Dashboard

            return Dashboard()
        return None if outputs.quiet else ProgressLines()


def check_writable(path: Path) -> None:
    """Finds out before a long run, not after it, and leaves an older file as it is."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        existed = path.exists()
        path.open("a").close()
        if not existed:
            path.unlink()
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error


def _write(path: Path, render: Callable[[], str]) -> list[Path]:
    """A file that cannot be written costs neither the other reports nor the verdict."""
    try:
        write_text(path, render())
    except UsageError as error:
        say(str(error))
        return []
    return [path]
