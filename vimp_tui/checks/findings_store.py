"""Counts what was checked and keeps the first findings of each check."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from vimp_tui.checks.definitions import CHECK_NAMES, Check
from vimp_tui.checks.message_log import MessageLog
from vimp_tui.checks.results import MAX_FINDINGS, CheckResult, Finding, make_result
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.text import sanitize
from vimp_tui.util.monotonic_time import steady_time


class Findings:
    """The record of one process: how much each check has checked, and what it has found."""

    def __init__(
        self, known: Iterable[str], strict: Iterable[str], on_finding: Callable[[Finding], object]
    ) -> None:
        self.known = _checks_named(known)
        self.strict = _checks_named(strict)
        self.checked: Counter[Check] = Counter()
        self._on_finding = on_finding
        self._found: Counter[Check] = Counter()
        self._kept: dict[Check, list[Finding]] = {check: [] for check in Check}

    def add(
        self,
        room: str,
        check: Check,
        message: str,
        seen_by: MessageLog | str | None,
        *,
        seq: int | None = None,
        value: object = None,
        harmless: bool = False,
        count: int = 1,
        traceback: Sequence[str] = (),
    ) -> None:
        """Records a finding. `seen_by` is a guest's message log, or only a bot's name."""
        self._found[check] += count
        fails = check not in self.known and (not harmless or check in self.strict)
        # A fault that repeats in every frame must not crowd out another, nor a harmless one
        # a failure.
        alike = [each for each in self._kept[check] if each.fails == fails]
        room, message = sanitize(room), sanitize(message)
        if len(alike) >= MAX_FINDINGS or any((f.room, f.message) == (room, message) for f in alike):
            return
        messages = list(traceback)
        if isinstance(seen_by, MessageLog):
            seq = seen_by.seq if seq is None else seq
            messages = seen_by.last_messages()
            seen_by = seen_by.guest.name
        bot = None if seen_by is None else sanitize(seen_by, 40)
        shown = None if value is None else sanitize(value, 200)
        finding = Finding(
            check.name, message, room, bot, seq, shown, steady_time(), fails, messages
        )
        self._kept[check].append(finding)
        self._on_finding(finding)

    def results(self) -> list[CheckResult]:
        return [
            make_result(
                check.name, self.checked[check], self._found[check], findings, check in self.known
            )
            for check, findings in self._kept.items()
        ]


class RoomFindings:
    """The same record, with the room's name filled in for the checks of one room."""

    def __init__(self, findings: Findings, room: str) -> None:
        self.checked = findings.checked
        self.add = partial(findings.add, room)


def _checks_named(names: Iterable[str]) -> frozenset[Check]:
    chosen = set()
    for name in names:
        if name not in CHECK_NAMES:
            raise UsageError(unknown_name("check", name, CHECK_NAMES))
        chosen.add(Check[name])
    return frozenset(chosen)
