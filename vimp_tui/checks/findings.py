"""Counts what was checked and keeps the first findings of each check."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from vimp_tui.checks.message_log import MessageLog
from vimp_tui.checks.results import CHECK_NAMES, MAX_FINDINGS, CheckResult, Finding, make_result
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.text import sanitize
from vimp_tui.util.clock import steady_time


class Findings:
    def __init__(
        self, known: Iterable[str], strict: Iterable[str], on_finding: Callable[[Finding], object]
    ) -> None:
        self.known = _names(known)
        self.strict = _names(strict)
        self.checked: Counter[str] = Counter()
        self._on_finding = on_finding
        self._found: Counter[str] = Counter()
        self._findings: dict[str, list[Finding]] = {name: [] for name in CHECK_NAMES}

    def add(
        self,
        room: str,
        check: str,
        message: str,
        witness: MessageLog | str | None,
        *,
        seq: int | None = None,
        value: object = None,
        harmless: bool = False,
        count: int = 1,
        traceback: Sequence[str] = (),
    ) -> None:
        self._found[check] += count
        fails = check not in self.known and (not harmless or check in self.strict)
        # A fault that repeats in every frame must not crowd out another, nor a harmless one
        # a failure.
        alike = [each for each in self._findings[check] if each.fails == fails]
        room, message = sanitize(room), sanitize(message)
        if len(alike) >= MAX_FINDINGS or any((f.room, f.message) == (room, message) for f in alike):
            return
        messages = list(traceback)
        if isinstance(witness, MessageLog):
            seq = witness.seq if seq is None else seq
            messages = witness.last_messages()
            witness = witness.guest.name
        bot = witness and sanitize(witness, 40)
        shown = None if value is None else sanitize(value, 200)
        finding = Finding(check, message, room, bot, seq, shown, steady_time(), fails, messages)
        self._findings[check].append(finding)
        self._on_finding(finding)

    def results(self) -> list[CheckResult]:
        return [
            make_result(name, self.checked[name], self._found[name], findings, name in self.known)
            for name, findings in self._findings.items()
        ]


class RoomFindings:
    """The ledger as the checks of one room write in it."""

    def __init__(self, ledger: Findings, room: str) -> None:
        self.checked = ledger.checked
        self.add = partial(ledger.add, room)


def _names(names: Iterable[str]) -> frozenset[str]:
    chosen = frozenset(names)
    for name in sorted(chosen.difference(CHECK_NAMES)):
        raise UsageError(unknown_name("check", name, CHECK_NAMES))
    return chosen
