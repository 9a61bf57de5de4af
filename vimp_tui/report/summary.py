"""The text that ends a run. What went wrong, and the verdict, come last: they stay on screen."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from vimp_tui.checks import failed_checks
from vimp_tui.checks.results import CheckResult
from vimp_tui.report import shared_formatting
from vimp_tui.report.comparison import Comparison
from vimp_tui.report.comparison_summary import comparison_section
from vimp_tui.report.gameplay_summary import gameplay_section
from vimp_tui.report.shared_formatting import number, safe_text, status_label, urgency
from vimp_tui.report.stages import stages_section
from vimp_tui.report.text_layout import MAX_ROWS, Cell, Unwrapped, grid, indented, lines, section
from vimp_tui.swarm.metrics.definitions import METRICS
from vimp_tui.swarm.result import Result
from vimp_tui.text import counted
from vimp_tui.util.durations import format_clock

MAX_MESSAGES = 12


def summary(
    result: Result, comparison: Comparison | None, written: list[Path], brief: bool = False
) -> RenderableType:
    """A run's summary. A `brief` one has the comparison, the verdict, and what shows a failure."""
    sections: list[RenderableType | None] = []
    if not brief:
        sections += [_totals(result), _metrics(result), _thresholds(result), _checks(result)]
        sections += [
            gameplay_section(result.gameplay),
            stages_section(result),
            _slow(result),
            _troubled_bots(result),
            _notes(result),
        ]
    sections += [comparison_section(comparison) if comparison else None, *_failures(result)]
    if not brief or (result.recordings and not result.passed):
        sections.append(_files(result, written))
    tone = shared_formatting.VERDICT_TONES.get(result.verdict, "warn")
    verdict = Text.assemble(safe_text(result.verdict.upper(), tone), ": ", safe_text(result.reason))
    parts: list[RenderableType] = [] if brief else [""]
    for each in filter(None, sections):
        parts += [each, ""]
    return Group(*parts, Unwrapped(verdict))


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
    return grid([head, *rows], right=range(1, len(head))) if rows else None


def _totals(result: Result) -> RenderableType:
    bots, frames = result.bots, result.frames
    traffic = f"{frames.received:,} received ({number(frames.bytes / 1e6)} MB)"
    rows = [
        ["bots", f"{bots.joined} of {bots.started} joined, {bots.failed} failed"],
        ["frames", f"{traffic}, {frames.lost:,} lost, {frames.late:,} late"],
    ]
    if cpu := result.metrics.get("server_cpu"):
        rows.append(["server", f"{number(cpu.mean)}% of one CPU, {number(cpu.max)}% at most"])
    if memory := result.memory:
        sizes = f"{number(memory.first)} to {number(memory.last)} MiB {memory.kind}"
        rows.append(["memory", f"{sizes}, trend {memory.per_minute:+.2f} MiB a minute"])
    if result.endings:
        rows.append(["drops", ", ".join(f"{n} {cause}" for cause, n in result.endings.items())])
    return section("Swarm", shared_formatting.headline(result), indented(grid(rows)))


def _thresholds(result: Result) -> RenderableType | None:
    rows: list[list[Cell]] = [
        [safe_text(*status_label(each)), each.name, each.reason or number(each.value)]
        for each in sorted(result.thresholds, key=urgency)
    ]
    remark = shared_formatting.status_counts(result.thresholds)
    return section("Thresholds", remark, indented(grid(rows))) if rows else None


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
        section("Checks", shared_formatting.status_counts(result.checks), indented(grid(rows)))
        if rows
        else None
    )


def _slow(result: Result) -> RenderableType | None:
    worst = sorted(result.slow, key=lambda each: -each.worst_ms)[:MAX_ROWS]
    texts = [
        f"{format_clock(each.at)}  {each.text}" for each in sorted(worst, key=lambda each: each.at)
    ]
    who = ", ".join(dict.fromkeys(shared_formatting.SLOW_PARTIES[each.who] for each in worst))
    return section("Who was slow", who, *lines(texts)) if texts else None


def _troubled_bots(result: Result) -> RenderableType | None:
    troubled = [bot for bot in result.roster if bot.errors or bot.health != "ok"]
    if not troubled:
        return None
    texts = [
        f"{bot.name} ({bot.kind}): {problem}"
        for bot in troubled[:MAX_ROWS]
        for problem in shared_formatting.bot_problems(bot)
    ]
    return section("Bots in trouble", counted(len(troubled), "bot"), *lines(texts))


def _notes(result: Result) -> RenderableType | None:
    return section("Notes", "", *lines(result.notes)) if result.notes else None


def _failures(result: Result) -> Iterator[RenderableType]:
    checks = failed_checks(result.checks)
    yield from map(_failed_check, checks)
    if checks and checks[0].definition.means_server_died:
        return  # the thresholds that broke with it are in their table
    for threshold in result.thresholds:
        if threshold.status == "fail":
            reason = threshold.reason or number(threshold.value)
            yield section(f"FAIL {threshold.name}", reason, tone="bad")


def _failed_check(check: CheckResult) -> RenderableType:
    first, *others = (finding for finding in check.findings if finding.fails)
    body = lines([shared_formatting.finding_place(first)])
    body += lines(first.messages[-MAX_MESSAGES:], "dim")
    body += lines(f"also: {finding.message}" for finding in others)
    times = f" (found {check.found:,} times)" if check.found > 1 else ""
    return section(f"FAIL {check.name}", check.reason + times, *body, tone="bad")


def _files(result: Result, written: list[Path]) -> RenderableType | None:
    paths = [*map(str, written), *result.recordings]
    return section("Written", "", *lines(paths)) if paths else None
