"""Tells the rooms' recorders of the failures that only the coordinator can see."""

import re

from vimp_tui.swarm.result import Result, ThresholdResult
from vimp_tui.swarm.result_builder import ResultBuilder
from vimp_tui.swarm.workers.shard_group import ShardGroup

# A threshold that hovers at its limit keeps its first capture, and does not make one each time.
RECOVERED_AFTER_S = 30


class FailureMarker:
    """Marks each failure when it first shows, since a flight recorder keeps only minutes.

    A threshold over the whole run can break and then hold again. Its mark is then withdrawn.
    """

    def __init__(self, result_builder: ResultBuilder, shard_group: ShardGroup) -> None:
        self._result_builder, self._shard_group = result_builder, shard_group
        self._checks: set[tuple[str, str]] = set()  # by room and name
        self._broken_at: dict[str, float] = {}  # when each threshold was last seen broken

    async def update(self, at: float) -> None:
        """Looks at the run so far."""
        await self._mark_checks()
        await self._mark_thresholds(
            self._result_builder.threshold_results(False), at, RECOVERED_AFTER_S
        )

    async def conclude(self, result: Result) -> None:
        """Sees to it that a failed verdict has a capture, and a threshold that held has none."""
        await self._mark_checks()
        await self._mark_thresholds(result.thresholds, result.seconds, 0)
        if result.verdict == "failed":
            rooms = sorted({room for room, _ in self._checks}) or self._rooms_named(result.reason)
            await self._shard_group.mark("verdict", rooms, "verdict", result.reason)

    async def _mark_checks(self) -> None:
        for check in self._result_builder.check_results():
            for finding in check.findings:
                if finding.fails and (finding.room, finding.check) not in self._checks:
                    self._checks.add((finding.room, finding.check))
                    await self._shard_group.mark(
                        "check", [finding.room], finding.check, finding.message
                    )

    async def _mark_thresholds(
        self, results: list[ThresholdResult], at: float, wait: float
    ) -> None:
        for result in results:
            name, last = result.name, self._broken_at.get(result.name)
            if result.status == "fail":
                self._broken_at[name] = at
                if last is None:
                    rooms = self._rooms_named(result.reason)
                    await self._shard_group.mark("threshold", rooms, name, result.reason)
            elif last is not None and at - last >= wait:
                del self._broken_at[name]
                await self._shard_group.mark("withdrawal", self._rooms_named(""), name, "")

    def _rooms_named(self, reason: str) -> list[str]:
        """The room that `reason` is about; all of them if it names none."""
        rooms = [room.name for room in self._result_builder.rooms]
        named = [name for name in rooms if re.search(rf" in {re.escape(name)}(?![\w-])", reason)]
        return named or rooms
