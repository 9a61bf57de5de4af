"""Opens the `swarm` command's outputs, passes them a run's events, and writes its reports."""

import contextlib
import logging
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self, TextIO

from vimp_tui.checks.results import CheckResult
from vimp_tui.errors import UsageError
from vimp_tui.files.write import (
    STDOUT,
    WriteError,
    is_stream,
    json_text,
    latest_report,
    open_stream,
    real_path,
    write_text,
    writing_to,
)
from vimp_tui.report.baseline import compare, read_baseline
from vimp_tui.report.comparison import Comparison
from vimp_tui.report.jsonl import EventStream
from vimp_tui.report.progress import ProgressLines
from vimp_tui.report.safe_print import notify, print_rich
from vimp_tui.report.summary import summary
from vimp_tui.swarm.events import RunEvent
from vimp_tui.swarm.live_status import RunStatus
from vimp_tui.swarm.plan.room_and_bot_specs import RecordingSpec
from vimp_tui.swarm.result import Result, ThresholdResult

if TYPE_CHECKING:
    from vimp_tui.clips import FailureClips
    from vimp_tui.scenario import AutomaticExport

log = logging.getLogger(__name__)

# The export of scenarios gets a quarter of the run's time, within these bounds.
EXPORT_BUDGET_S = (3, 60)
# The time for the HTML report's clips, and that for a run which a signal has ended.
CLIPS_BUDGET_S, HURRIED_CLIPS_S = 20, 4


@dataclass(frozen=True)
class OutputOptions:
    """The outputs that the user asked for. With `dashboard` None, there is one on a terminal."""

    json: Path | None = None
    html: Path | None = None
    junit: Path | None = None
    events: Path | None = None
    prometheus: int | None = None
    baseline: Path | None = None
    dashboard: bool | None = None
    quiet: bool = False

    @property
    def reports(self) -> list[Path]:
        """The files that are written after the run, the most important first."""
        return [path for path in (self.json, self.junit, self.html) if path]

    @property
    def piped(self) -> bool:
        """Whether standard output is left to a program."""
        return STDOUT in (self.events, *self.reports)


class LiveDisplay(Protocol):
    """What shows a run while it goes on: the dashboard, or progress lines."""

    def event(self, event: RunEvent) -> None: ...

    def showing(self, run: RunStatus) -> contextlib.AbstractAsyncContextManager[None]: ...


class OutputWriter:
    """The owner of all of a run's outputs, used as an asynchronous context manager.

    Entering raises `UsageError` for an output that cannot be opened, before any bot connects. The
    path `-` means what standard output was when this object was made.
    """

    def __init__(self, outputs: OutputOptions) -> None:
        self._outputs = outputs
        self._stdout = sys.stdout
        self._stack = contextlib.AsyncExitStack()
        self._baseline: Result | None = None
        self._pipes: dict[Path, TextIO] = {}
        self._written: list[Path] = []
        self._stream: EventStream | None = None
        self._display: LiveDisplay | None = None
        self._run: RunStatus | None = None
        self._export: AutomaticExport | None = None
        self._clips: FailureClips | None = None
        self._keeps_captures = True
        self._signaled = False

    async def __aenter__(self) -> Self:
        outputs = self._outputs
        if outputs.baseline:
            self._baseline = read_baseline(latest_report(outputs.baseline))
        self._display = self._choose_display()
        async with contextlib.AsyncExitStack() as stack:
            if outputs.prometheus is not None:
                from vimp_tui.report.prometheus import serve_metrics

                url = await stack.enter_async_context(
                    serve_metrics(outputs.prometheus, lambda: self._run)
                )
                notify(f"Prometheus metrics are at {url}")
            # A pipe may wait for its reader, which it must not do once signals are held back.
            with contextlib.redirect_stdout(self._stdout):
                for path in filter(is_stream, outputs.reports):
                    self._pipes[path] = stack.enter_context(_open_output(path))
                if outputs.events:
                    self._stream = EventStream(stack.enter_context(_open_output(outputs.events)))
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        await self._stack.aclose()
        events = self._outputs.events
        if isinstance(error, UsageError) and events and not is_stream(events):
            with contextlib.suppress(OSError):  # bad usage leaves no result
                real_path(events).write_bytes(b"")
                real_path(events).unlink()

    @contextlib.asynccontextmanager
    async def live(self, run: RunStatus) -> AsyncIterator[None]:
        self._run = run
        async with self._display.showing(run) if self._display else contextlib.nullcontext():
            yield

    def event(self, event: RunEvent) -> None:
        if self._stream:
            self._stream.write(event)
        if self._display:
            self._display.event(event)

    def clip_recording(self) -> RecordingSpec | None:
        """For a run that keeps no captures: a recording from which the HTML report gets clips."""
        if not self._outputs.html:
            return None
        try:
            folder = tempfile.TemporaryDirectory(prefix="vimp-tui-", ignore_cleanup_errors=True)
        except OSError as error:
            notify(f"the HTML report will have no clips: {error}")
            return None
        self._keeps_captures = False
        return RecordingSpec(self._stack.enter_context(folder), failures_only=True, temporary=True)

    def shorten_export(self) -> None:
        """For a signal's handler: shortens the export that is to come, or stops the one begun."""
        self._signaled = True
        if self._export:
            self._export.stop_soon()
        if self._clips:
            self._clips.stop()

    def finish(self, result: Result) -> None:
        """Writes the reports and the summary, and only then what is made from any captures."""
        captures = [Path(path) for path in result.recordings if path.endswith(".mcap")]
        if not self._keeps_captures:
            result.recordings = [path for path in result.recordings if Path(path) not in captures]
        if not captures:
            self._write_and_summarize(result, self._outputs.reports)
            return
        from vimp_tui.scenario import AutomaticExport
        from vimp_tui.scenario.format import SUFFIX

        signaled = self._signaled
        self._export = AutomaticExport(log.info if self._outputs.quiet else notify)
        # A pipe takes a report only once. It waits for the scenarios' names, but not after a
        # signal, which a kill may follow.
        pipes = [] if signaled else [*self._pipes]
        files = [path for path in self._outputs.reports if path not in self._pipes]
        try:
            self._write_and_summarize(result, files if pipes else self._outputs.reports)
            if not any(path.endswith(SUFFIX) for path in result.recordings):  # as local rooms give
                self._add_scenarios(result, self._export)
            self._make_clips(result, captures)
        finally:
            self._write(result, [*pipes, *(path for path in files if path in self._written)])

    def _write_and_summarize(self, result: Result, paths: list[Path]) -> None:
        """Files come first, since after a hang-up there is no terminal to print to."""
        try:
            self._write(result, paths)
        finally:
            if result.rooms:  # else nothing was reached, and the command says why
                comparison, brief = self._compare(result), self._outputs.quiet
                shown = summary(result, comparison, self._written, brief=brief)
                print_rich(shown, sys.stderr if self._outputs.piped else self._stdout)

    def _add_scenarios(self, result: Result, export: "AutomaticExport") -> None:
        least, most = EXPORT_BUDGET_S
        budget = least if self._signaled else min(max(result.seconds / 4, least), most)
        export.run([Path(path) for path in result.recordings], budget)
        result.recordings = [*result.recordings, *map(str, export.made)]
        summaries = [f"{path.name}: {text}" for path, text in export.made.items()]
        result.notes = [*result.notes, *summaries, *export.problems]
        wrote = [f"Wrote {path}: {text}" for path, text in export.made.items()]
        lines = export.problems if self._outputs.quiet else [*wrote, *export.problems]
        for line in lines:
            notify(line)
        if lines:  # the verdict is still the last line
            notify(f"{result.verdict.upper()}: {result.reason}")

    def _make_clips(self, result: Result, captures: list[Path]) -> None:
        outcomes: list[CheckResult | ThresholdResult] = [*result.checks, *result.thresholds]
        failed = {each.name for each in outcomes if each.status == "fail"}
        if not self._outputs.html or not (failed or result.verdict == "failed"):
            return
        from vimp_tui.clips import FailureClips

        findings = [each for check in result.checks for each in check.findings]
        bots = {each.message: each.bot for each in reversed(findings) if each.bot}
        self._clips = FailureClips(HURRIED_CLIPS_S if self._signaled else CLIPS_BUDGET_S)
        self._clips.make(captures, failed or None, bots)

    def _write(self, result: Result, paths: list[Path]) -> None:
        """A report that cannot be written stops neither the others nor the verdict."""
        outputs = self._outputs
        for path, render in (
            (outputs.json, json_text),
            (outputs.junit, _junit),
            (outputs.html, self._html),
        ):
            if path is None or path not in paths:
                continue
            try:
                if file := self._pipes.get(path):
                    with writing_to(path):
                        print(render(result), end="", file=file, flush=True)
                else:
                    write_text(path, render(result))
                    self._written.append(path)
            except WriteError as error:
                notify(str(error))

    def _html(self, result: Result) -> str:
        from vimp_tui.report.html import html_report

        assert self._outputs.html
        return html_report(result, self._compare(result), self._outputs.html.parent, self._clips)

    def _compare(self, result: Result) -> Comparison | None:
        return compare(self._baseline, result) if self._baseline else None

    def _choose_display(self) -> LiveDisplay | None:
        outputs = self._outputs
        # Textual reads stdin and draws on stderr; a piped stdout may end on the same screen.
        terminal = all(each and each.isatty() for each in (sys.stdin, sys.stderr))
        if outputs.dashboard and not terminal:
            raise UsageError("--dashboard needs a terminal; leave it out to get progress lines")
        wanted = outputs.dashboard
        if wanted is None:
            able = terminal and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
            wanted = able and not outputs.quiet and not outputs.piped
        if wanted:
            from vimp_tui.dashboard.app import Dashboard

            return Dashboard()
        return None if outputs.quiet else ProgressLines()


def _junit(result: Result) -> str:
    from vimp_tui.report.junit import junit_report

    return junit_report(result)


@contextlib.contextmanager
def _open_output(path: Path) -> Iterator[TextIO]:
    """Each write is flushed and its failure reported, so an error in closing can be ignored."""
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        with writing_to(path):
            if is_stream(path):
                file = stack.enter_context(open_stream(path))
            else:
                file = stack.enter_context(path.open("w", encoding="utf-8"))
        yield file
