"""The doctor's report: its JSON structure, its exit code and its printed form."""

from collections import Counter
from typing import Literal

import msgspec
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from vimp_tui.errors import JoinError
from vimp_tui.text import counted
from vimp_tui.util.check_status import Status

VERSION = 1
SHOWN_VIOLATIONS = 10

Level = Literal["error", "warn"]

_WIDTH = 25
_STYLES = {"pass": "green", "FAIL": "bold red", "WARN": "bold yellow", "skip": "dim"}


class Diagnosis(msgspec.Struct, frozen=True):
    """The result for one feature of the terminal, a step of joining, a rule or a map check."""

    id: str
    name: str
    status: Status
    reason: str
    level: Level = "error"
    violations: list[str] = []
    ms: float | None = None
    cause: str | None = None

    @property
    def label(self) -> str:
        if self.status != "fail":
            return self.status
        return "FAIL" if self.level == "error" else "WARN"


class Report(msgspec.Struct, kw_only=True):
    """All that one run of doctor found. `warnings` are what the guest had to do without."""

    version: int = VERSION
    passed: bool = False
    exit_code: int = 1
    summary: str = ""
    target: str | None = None
    game: str | None = None
    terminal: list[Diagnosis] = []
    steps: list[Diagnosis] = []
    rules: list[Diagnosis] = []
    maps: list[Diagnosis] = []
    warnings: list[str] = []

    def conclude(self, strict: bool) -> None:
        checked = self.terminal or self.rules
        count = Counter(each.label for each in checked)
        self.summary = (
            f"{'Terminal' if self.terminal else 'Rules'}: {count['pass']} passed, "
            f"{count['FAIL']} failed, {count['WARN']} warned, {count['skip']} skipped."
        )
        if faulty := [each for each in self.maps if each.status == "fail"]:
            faults = sum(len(each.violations) for each in faulty)
            self.summary += f" Maps: {counted(faults, 'fault')}."
        if broken := next((each for each in self.steps if each.status == "fail"), None):
            self.exit_code = JoinError.exit_code
            self.summary += f"\nThe first step that fails is {broken.name}: {broken.reason}."
        elif count["skip"] == len(checked):
            self.exit_code = 1
            self.summary += " Nothing could be checked, which is a failure."
        else:
            count.update(each.label for each in self.maps)
            warned = count["WARN"] or self.warnings
            self.exit_code = 1 if count["FAIL"] or (strict and warned) else 0
        self.passed = self.exit_code == 0


def show(report: Report, console: Console, quiet: bool) -> None:
    """`quiet` keeps only the failures and the summary."""
    sections = [report.terminal, report.steps, report.rules, report.maps]
    if quiet:
        sections = [[each for each in section if each.status == "fail"] for section in sections]
    elif report.steps and all(each.status == "skip" for each in report.rules + report.maps):
        del sections[2:]  # they would push the step that failed off the screen
    for section in filter(None, sections):
        for diagnosis in section:
            _show_diagnosis(diagnosis, console)
        console.print()
    for warning in report.warnings:
        console.print(Text.assemble(("WARN", _STYLES["WARN"]), f"  {warning}"), soft_wrap=True)
    console.print(Text(report.summary), soft_wrap=True)


def _show_diagnosis(diagnosis: Diagnosis, console: Console) -> None:
    lines = [diagnosis.reason, *(f"- {each}" for each in diagnosis.violations[:SHOWN_VIOLATIONS])]
    if more := diagnosis.violations[SHOWN_VIOLATIONS:]:
        lines.append(f"and {len(more)} more")
    name = f"{diagnosis.id:<4}{diagnosis.name}" if diagnosis.id[0].isupper() else diagnosis.name
    time = "" if diagnosis.ms is None else f"{diagnosis.ms:.0f} ms"
    label = Text.assemble(
        (diagnosis.label, _STYLES[diagnosis.label]), f"  {name}{time.rjust(_WIDTH - len(name))}  "
    )
    if console.is_terminal:
        row = Table.grid(Column(no_wrap=True), Column(overflow="fold"))
        row.add_row(label, Text("\n".join(lines)))
        console.print(row)
    else:  # unwrapped, so that a log can be searched
        new_line = "\n".ljust(1 + len(label))
        console.print(label + Text(new_line.join(lines)), soft_wrap=True)
