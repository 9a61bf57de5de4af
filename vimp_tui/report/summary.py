"""The text that ends a run. What went wrong, and the verdict, come last: they stay on screen."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from rich.console import Console, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from vimp_tui.checks import failed_checks
from vimp_tui.checks.results import CheckResult
from vimp_tui.report import shared_formatting
from vimp_tui.report.baseline import BaselineComparison
from vimp_tui.report.shared_formatting import STYLES, Tone, number, safe_text, status_label, urgency
from vimp_tui.swarm.metrics.definitions import METRICS
from vimp_tui.swarm.result import Result
from vimp_tui.text import counted, sanitize
from vimp_tui.util.durations import format_clock

MAX_ROWS = 8  # of a list that the other reports hold in full
MAX_MESSAGES = 12

Cell = str | Text


def summary(
    result: Result, comparison: BaselineComparison | None, written: list[Path], brief: bool = False
) -> RenderableType:
    """The summary of a run. A `brief` one has only the failures, the comparison and the verdict."""
    sections: list[RenderableType | None] = []
    if not brief:
        sections += [_totals(result), _metrics(result), _thresholds(result), _checks(result)]
        sections += [_slow(result), _troubled_bots(result), _notes(result)]
    sections += [_comparison(comparison), *_failures(result)]
    if not brief:
        sections.append(_files(result, written))
    tone = shared_formatting.VERDICT_TONES.get(result.verdict, "warn")
    verdict = Text.assemble(safe_text(result.verdict.upper(), tone), ": ", safe_text(result.reason))
    parts: list[RenderableType] = [] if brief else [""]
    for section in filter(None, sections):
        parts += [section, ""]
    return Group(*parts, _Unwrapped(verdict))


def _grid(rows: Iterable[Iterable[Cell]], right: Iterable[int] = ()) -> Table:
    """Aligned columns, of which only the last may wrap."""
    table = Table.grid(padding=(0, 2))
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else safe_text(cell) for cell in row))
    for index, column in enumerate(table.columns):
        column.overflow = "fold"
        column.no_wrap = index < len(table.columns) - 1
        column.justify = "right" if index in right else "left"
    return table


def _metrics(result: Result) -> Table | None:
    rows: list[list[Cell]] = [
        [name, *shared_formatting.distribution_cells(distribution)]
        for name, distribution in result.metrics.items()
        if METRICS[name].in_summary
    ]
    head: list[Cell] = [
        Text("Metrics", "bold"),
        *(safe_text(each, "dim") for each in shared_formatting.COLUMNS),
    ]
    return _grid([head, *rows], right=range(1, len(head))) if rows else None


class _Unwrapped:
    """A line that stays one line, for grep and for copying."""

    def __init__(self, line: Text) -> None:
        self._line = line

    def __rich_console__(self, console: Console, options: object) -> RenderResult:
        return self._line.render(console, end="\n")


def _section(title: str, remark: str, *body: RenderableType, tone: Tone = "none") -> Group:
    heading = Text.assemble((sanitize(title), f"bold {STYLES[tone]}"), "  ", safe_text(remark))
    return Group(_Unwrapped(heading), *body)


def _indented(table: Table) -> Padding:
    return Padding(table, (0, 0, 0, 2), expand=False)


def _lines(lines: Iterable[str], tone: Tone = "none") -> list[RenderableType]:
    return [_Unwrapped(safe_text(f"  {line}", tone)) for line in lines]


def _totals(result: Result) -> RenderableType:
    bots, frames = result.bots, result.frames
    traffic = f"{frames.received:,} received ({number(frames.bytes / 1e6)} MB)"
    rows = [
        ["bots", f"{bots.joined} of {bots.started} joined, {bots.failed} failed"],
        ["frames", f"{traffic}, {frames.lost:,} lost, {frames.late:,} late"],
    ]
    if result.endings:
        rows.append(["drops", ", ".join(f"{n} {cause}" for cause, n in result.endings.items())])
    return _section("Swarm", shared_formatting.headline(result), _indented(_grid(rows)))


def _thresholds(result: Result) -> RenderableType | None:
    rows: list[list[Cell]] = [
        [safe_text(*status_label(each)), each.name, each.reason or number(each.value)]
        for each in sorted(result.thresholds, key=urgency)
    ]
    remark = shared_formatting.status_counts(result.thresholds)
    return _section("Thresholds", remark, _indented(_grid(rows))) if rows else None


def _checks(result: Result) -> RenderableType | None:
    rows: list[list[Cell]] = [
        [
            safe_text(*status_label(each)),
            each.name,
            safe_text(each.reason, "none" if each.findings else "dim"),
        ]
        for each in sorted(result.checks, key=urgency)
    ]
    return (
        _section("Checks", shared_formatting.status_counts(result.checks), _indented(_grid(rows)))
        if rows
        else None
    )


def _slow(result: Result) -> RenderableType | None:
    worst = sorted(result.slow, key=lambda each: -each.worst_ms)[:MAX_ROWS]
    lines = [
        f"{format_clock(each.at)}  {each.text}" for each in sorted(worst, key=lambda each: each.at)
    ]
    who = ", ".join(dict.fromkeys(shared_formatting.SLOW_PARTIES[each.who] for each in worst))
    return _section("Who was slow", who, *_lines(lines)) if lines else None


def _troubled_bots(result: Result) -> RenderableType | None:
    troubled = [bot for bot in result.roster if bot.errors or bot.health != "ok"]
    if not troubled:
        return None
    lines = [
        f"{bot.name} ({bot.kind}): {problem}"
        for bot in troubled[:MAX_ROWS]
        for problem in shared_formatting.bot_problems(bot)
    ]
    return _section("Bots in trouble", counted(len(troubled), "bot"), *_lines(lines))


def _notes(result: Result) -> RenderableType | None:
    return _section("Notes", "", *_lines(result.notes)) if result.notes else None


def _comparison(comparison: BaselineComparison | None) -> RenderableType | None:
    if comparison is None:
        return None
    rows: list[list[Cell]] = [
        [
            safe_text("worse", "bad") if change.worse else safe_text("better", "good"),
            change.name,
            f"{change.before} -> {change.after}",
        ]
        for change in (*comparison.worse, *comparison.better)
    ]
    worse = counted(len(comparison.worse), "thing") if comparison.worse else "nothing"
    body = _lines([comparison.caveat], "warn") if comparison.caveat else []
    if rows:
        body.append(_indented(_grid(rows)))
    return _section("Baseline", f"{worse} got worse since {comparison.against}", *body)


def _failures(result: Result) -> Iterator[RenderableType]:
    checks = failed_checks(result.checks)
    yield from map(_failed_check, checks)
    if checks and checks[0].definition.means_server_died:
        return  # the thresholds that broke with it are in their table
    for threshold in result.thresholds:
        if threshold.status == "fail":
            reason = threshold.reason or number(threshold.value)
            yield _section(f"FAIL {threshold.name}", reason, tone="bad")


def _failed_check(check: CheckResult) -> RenderableType:
    first, *others = (finding for finding in check.findings if finding.fails)
    body = _lines([shared_formatting.finding_place(first)])
    body += _lines(first.messages[-MAX_MESSAGES:], "dim")
    body += _lines(f"also: {finding.message}" for finding in others)
    times = f" (found {check.found:,} times)" if check.found > 1 else ""
    return _section(f"FAIL {check.name}", check.reason + times, *body, tone="bad")


def _files(result: Result, written: list[Path]) -> RenderableType | None:
    paths = [*map(str, written), *result.recordings]
    return _section("Written", "", *_lines(paths)) if paths else None
