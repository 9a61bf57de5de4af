"""Invariants over the events of many guests. docs/reference/checks.md says what each one means."""

from collections.abc import Callable, Iterable

from vimp_tui.checks.findings import Findings
from vimp_tui.checks.guest import DEATHS, GuestChecks
from vimp_tui.checks.prediction_drift import DRIFT_THRESHOLDS
from vimp_tui.checks.results import CHECK_NAMES, CheckResult, Finding, failed_checks, merge_results
from vimp_tui.checks.room import DOWN_TICKS, RoomChecks

__all__ = [
    "CHECK_NAMES",
    "DEATHS",
    "DOWN_TICKS",
    "DRIFT_THRESHOLDS",
    "CheckResult",
    "Checks",
    "Finding",
    "GuestChecks",
    "RoomChecks",
    "failed_checks",
    "merge_results",
]


class Checks:
    """All the checks of one process.

    What the `known` checks find does not fail, and even what is harmless fails the `strict` ones.
    `on_finding` is called with each finding that is kept.
    """

    def __init__(
        self,
        known: Iterable[str] = (),
        strict: Iterable[str] = (),
        on_finding: Callable[[Finding], object] = lambda finding: None,
    ) -> None:
        self._ledger = Findings(known, strict, on_finding)
        self._rooms: dict[str, RoomChecks] = {}

    @property
    def wants_core(self) -> bool:
        """Whether one bot of each room must have a `View(game, DIVERGENCE)` of its own."""
        return "predictionDrift" in self._ledger.strict

    def room(self, name: str, size: int | None = None) -> RoomChecks:
        if name not in self._rooms:
            self._rooms[name] = RoomChecks(name, size, self._ledger)
        return self._rooms[name]

    def tick(self) -> None:
        """Once a second. Ticks are counted, not timed, so a pause of ours raises no alarm."""
        for room in self._rooms.values():
            room.tick()

    def results(self) -> list[CheckResult]:
        return self._ledger.results()

    def finish(self) -> list[CheckResult]:
        """The results, with what can be judged only at the end."""
        for room in self._rooms.values():
            room.finish()
        self._rooms.clear()
        return self.results()
