"""Tells the rooms' recorders of the failures that only the coordinator can see."""

import re

from vimp_tui.swarm.crew import Crew
from vimp_tui.swarm.result import Result

# A threshold that hovers at its limit keeps its first capture, and does not make one each time.
RECOVERED_AFTER_S = 30


class FailureMarks:
    """Marks each failure when it first shows, since a flight recorder keeps only minutes.

    A threshold over the whole run can break and then hold again. Its mark is then withdrawn.
    """

    def __init__(self) -> None:
        self._checks: set[tuple[str, str]] = set()  # by room and name
        self._broken_at: dict[str, float] = {}  # when each threshold was last seen broken

    async def update(self, crew: Crew, result: Result) -> None:
        """Takes the result so far, and at last the one with the verdict."""
        final = result.verdict != "running"
        for finding in (each for check in result.checks for each in check.findings if each.fails):
            if (finding.room, finding.check) not in self._checks:
                self._checks.add((finding.room, finding.check))
                await crew.mark("check", [finding.room], finding.check, finding.message)
        for threshold in result.thresholds:
            name, last = threshold.name, self._broken_at.get(threshold.name)
            if threshold.status == "fail":
                self._broken_at[name] = result.seconds
                if last is None:
                    rooms = _rooms_named(result, threshold.reason)
                    await crew.mark("threshold", rooms, name, threshold.reason)
            elif last is not None and (final or result.seconds - last > RECOVERED_AFTER_S):
                del self._broken_at[name]
                await crew.mark("withdrawal", [room.name for room in result.rooms], name, "")
        if result.verdict == "failed":
            rooms = _rooms_named(result, result.reason)
            await crew.mark("verdict", rooms, "verdict", result.reason)


def _rooms_named(result: Result, reason: str) -> list[str]:
    """The room that `reason` is about; all of them if it names none."""
    rooms = [room.name for room in result.rooms]
    return [
        name for name in rooms if re.search(rf" in {re.escape(name)}(?![\w-])", reason)
    ] or rooms
