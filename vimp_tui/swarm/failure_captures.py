"""Tells the rooms' recorders of the failures that only the coordinator can see."""

from vimp_tui.swarm.metrics.threshold_monitor import ThresholdOutcome
from vimp_tui.swarm.result import Result
from vimp_tui.swarm.result_builder import ResultBuilder
from vimp_tui.swarm.workers.shard_group import ShardGroup

# A threshold that hovers at its limit keeps its first capture, and does not make one each time.
RECOVERED_AFTER_S = 30


class FailureMarker:
    """The link from a run's failed checks and thresholds to its recorders.

    It marks each failure when it first shows, since a flight recorder keeps only minutes. A
    threshold over the whole run can break and then hold again, and its mark is then withdrawn.
    """

    def __init__(self, builder: ResultBuilder, shards: ShardGroup) -> None:
        self._builder, self._shards = builder, shards
        self._marked_checks: set[tuple[str, str]] = set()  # by room and name
        self._broken_at: dict[str, float] = {}  # when each threshold was last seen broken

    async def update(self, at: float) -> None:
        """Marks what has failed so far."""
        await self._mark_checks()
        outcomes = self._builder.threshold_outcomes(final=False)
        await self._mark_thresholds(outcomes, at, RECOVERED_AFTER_S)

    async def conclude(self, result: Result) -> None:
        """Makes sure that a failed verdict has a capture, and a threshold that held has none."""
        await self._mark_checks()
        outcomes = self._builder.threshold_outcomes(final=True)
        await self._mark_thresholds(outcomes, result.seconds, recovered_after=0)
        if result.verdict == "failed":
            rooms_with_findings = sorted({room for room, _ in self._marked_checks})
            room = next((each.room for each in outcomes if each.result.status == "fail"), None)
            rooms = rooms_with_findings or self._one_or_all_rooms(room)
            await self._shards.mark("verdict", rooms, "verdict", result.reason)

    async def _mark_checks(self) -> None:
        for check in self._builder.check_results():
            for finding in check.findings:
                if finding.fails and (finding.room, finding.check) not in self._marked_checks:
                    self._marked_checks.add((finding.room, finding.check))
                    await self._shards.mark("check", [finding.room], finding.check, finding.message)

    async def _mark_thresholds(
        self, outcomes: list[ThresholdOutcome], at: float, recovered_after: float
    ) -> None:
        for result, room in outcomes:
            broken_at = self._broken_at.get(result.name)
            if result.status == "fail":
                self._broken_at[result.name] = at
                if broken_at is None:
                    rooms = self._one_or_all_rooms(room)
                    await self._shards.mark("threshold", rooms, result.name, result.reason)
            elif broken_at is not None and at - broken_at >= recovered_after:
                del self._broken_at[result.name]
                await self._shards.mark("withdrawal", self._one_or_all_rooms(None), result.name, "")

    def _one_or_all_rooms(self, room: str | None) -> list[str]:
        return [room] if room else [each.name for each in self._builder.rooms]
