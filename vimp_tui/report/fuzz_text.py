"""Prints a search's progress, its findings as they come, and its summary."""

import itertools
import shlex
from collections.abc import Iterator
from typing import TextIO

from rich.console import Group
from rich.text import Text

from vimp_tui.fuzz.result import FixedFinding, FuzzFinding, FuzzResult, Reach
from vimp_tui.fuzz.search import Search, SearchEvent
from vimp_tui.report.safe_print import notify, print_rich
from vimp_tui.report.shared_formatting import safe_text
from vimp_tui.scenario.faults import Fault
from vimp_tui.text import counted, sanitize
from vimp_tui.util.durations import format_clock

SHOWN_CHARACTERS = 70  # of the names that were never reached
SHOWN_STACK_LINES = 5


def replay_command(finding: FuzzFinding, game_options: list[str]) -> str | None:
    """`game_options` name the game and the user's checks, as they were given to `fuzz`."""
    if finding.scenario is None:
        return None
    return shlex.join(["vimp-tui", "scenario", "sim", finding.scenario, *game_options])


def watch_command(finding: FuzzFinding) -> str | None:
    return finding.capture and shlex.join(["vimp-tui", "replay", finding.capture])


def labels(finding: FuzzFinding) -> str:
    """Such as `crash in the game, hostile, known`."""
    marks = {
        "only from a modified client": finding.hostile,
        "known": finding.known,
        "not confirmed": not finding.confirmed,
    }
    what = f"{finding.check} fails" if finding.check else finding.kind
    return ", ".join([f"{what} in the {finding.where.owner}", *(k for k in marks if marks[k])])


def finding_lines(finding: FuzzFinding, game_options: list[str]) -> Iterator[str]:
    """All but its heading."""
    yield finding.message
    shown = finding.details[:SHOWN_STACK_LINES]
    advice = [
        line for line in finding.details[SHOWN_STACK_LINES:] if not line.startswith(("at ", " "))
    ]
    yield from (f"  {line}" for line in [*shown, *advice])
    yield f"steps:  {'; '.join(finding.steps)}"
    for name, command in (
        ("replay", replay_command(finding, game_options)),
        ("watch", watch_command(finding)),
    ):
        if command:
            yield f"{name + ':':7} {command}"


def headline(result: FuzzResult) -> str:
    played = f"{counted(result.matches, 'match')} ({format_clock(result.game_seconds)} of play)"
    return f"{result.game}: {played} in {format_clock(result.seconds)}, seed {result.seed}"


def verdict(result: FuzzResult) -> str:
    new = len(result.new_findings)
    parts = [counted(new, "new finding") if new else "no new finding"]
    if known := len(result.findings) - new:
        parts.append(f"{known} known")
    if result.fixed:
        parts.append(f"{len(result.fixed)} fixed")
    word = "INTERRUPTED" if result.interrupted else "PASSED" if result.passed else "FAILED"
    return f"{word}: {', '.join(parts)}" + (f"; {result.error}" if result.error else "")


def missing_text(reach: Reach) -> str:
    lengths = itertools.accumulate(len(name) + 2 for name in reach.missing)
    count = max(sum(length <= SHOWN_CHARACTERS for length in lengths), 1)
    shown, more = ", ".join(reach.missing[:count]), len(reach.missing) - count
    return f"{shown} and {more} more" if more > 0 else shown


class FuzzPrinter:
    """The printer of one search. Findings go to `file`, and progress to standard error."""

    def __init__(self, file: TextIO, game_options: list[str], quiet: bool) -> None:
        self._file, self._game_options, self._quiet = file, game_options, quiet
        self._printed: dict[str, list[str]] = {}  # each finding's steps, as they were shown

    def event(self, event: SearchEvent) -> None:
        match event:
            case FuzzFinding():
                self._print_finding(event)
            case FixedFinding():
                print_rich(safe_text(f"fixed: {event.id}, {event.message}", "good"), self._file)
            case Fault() if not self._quiet:
                notify(f"found {event.id}; confirming and shrinking it")
            case str():
                notify(event)

    def progress(self, search: Search) -> None:
        if not self._quiet:
            played = (
                f"{counted(search.matches, 'match')}, {format_clock(search.game_seconds)} of play"
            )
            found = counted(len(search.findings), "finding")
            notify(f"{format_clock(search.elapsed):>6}  {played}, {found}")

    def summary(self, result: FuzzResult) -> None:
        for finding in result.findings:
            if self._printed.get(finding.id) != finding.steps:
                self._print_finding(finding)
        lines = [Text(), safe_text(f"Fuzzed {headline(result)}")]
        if gaps := {name: each for name, each in result.coverage.items() if each.reached < each.of}:
            lines.append(Text("Never reached", "bold"))
        for subject, reach in gaps.items():
            count = f"{reach.of - reach.reached} of {reach.of} {subject}"
            lines.append(safe_text(f"  {count}: {missing_text(reach)}", "dim"))
        if result.findings:
            lines.append(Text("Findings", "bold"))
        for each in result.findings:
            about = f"{counted(each.ops, 'op')}, in {counted(each.count, 'match')}"
            lines.append(safe_text(f"  {each.id}  {labels(each)}; {about}"))
        lines += (safe_text(f"note: {note}", "dim") for note in result.notes)
        lines.append(safe_text(verdict(result), "good" if result.passed else "bad"))
        self._print(lines)

    def _print_finding(self, finding: FuzzFinding) -> None:
        self._printed[finding.id] = finding.steps
        heading = safe_text(f"{finding.id}: {labels(finding)}", "warn" if finding.known else "bad")
        body = finding_lines(finding, self._game_options)
        lines = [Text("  " + _indent(line) + sanitize(line.lstrip(), 2000)) for line in body]
        self._print([heading] if finding.known else [Text(), heading, *lines, Text()])

    def _print(self, lines: list[Text]) -> None:
        for line in lines:  # a command must stay on one line, to be copied
            line.no_wrap, line.overflow = True, "ignore"
        print_rich(Group(*lines), self._file)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
