"""`Checks`, which runs all the checks in all the rooms of one process."""

from collections.abc import Callable, Iterable, Sequence

from vimp_tui.checks.definitions import Check
from vimp_tui.checks.findings_store import Findings
from vimp_tui.checks.results import CheckResult, Finding
from vimp_tui.checks.room_checks import RoomChecks
from vimp_tui.checks.user_files import UserCheck


class Checks:
    """The suite of all checks, for the rooms of one process.

    A finding of a `known` check never fails the run. In a `strict` check, a harmless one fails too.
    `on_finding` is called with each finding that is kept. `user_checks` come from `load_checks`.

        checks = Checks(user_checks=load_checks(["checks.py"]))
        checks.room("name").watch(guest)  # for each guest, before it connects
        checks.tick()  # once a second
        results = checks.finish()
    """

    def __init__(
        self,
        known: Iterable[str] = (),
        strict: Iterable[str] = (),
        on_finding: Callable[[Finding], object] = lambda finding: None,
        user_checks: Sequence[UserCheck] = (),
    ) -> None:
        self._findings = Findings(known, strict, on_finding, user_checks)
        self._rooms: dict[str, RoomChecks] = {}

    @property
    def wants_core(self) -> bool:
        """Whether some bots of each room need a `View(game, DRIFT_THRESHOLDS)` of their own."""
        return Check.predictionDrift in self._findings.strict

    def room(self, name: str, size: int | None = None) -> RoomChecks:
        if name not in self._rooms:
            self._rooms[name] = RoomChecks(name, size, self._findings)
        return self._rooms[name]

    def tick(self) -> None:
        """Call it once a second. Ticks are counted, not timed, so our own pause raises no alarm."""
        for room in self._rooms.values():
            room.tick()

    def results(self) -> list[CheckResult]:
        return self._findings.results()

    def finish(self) -> list[CheckResult]:
        """The results, with what can be judged only at the end."""
        for room in self._rooms.values():
            room.finish()
        self._rooms.clear()
        return self.results()
