"""Turns a capacity search into the `capacity` of a run's result, and into its verdict."""

from msgspec.structs import replace

from vimp_tui.checks import Check, failed_checks
from vimp_tui.swarm.capacity.search import CapacitySearch
from vimp_tui.swarm.result import Capacity, Limit, Result, Verdict
from vimp_tui.text import counted

_WHAT_GAVE_WAY: dict[Limit, str] = {
    "host_step": "the host's step time",
    "link": "the link",
    "room_size": "the room's size",
    "spawn_points": "the map's spawn points",
    "generator": "we ourselves",
    "memory": "the server's memory",
    "connections": "the bots' connections",
    "threshold": "a threshold",
}


def add_capacity(result: Result, search: CapacitySearch) -> None:
    """The run's thresholds become those of the last trial at the load that held."""
    holds, breaks_at, breakdown = search.holds, search.breaks_at, search.breakdown
    bots = counted(holds, "bot")
    if breakdown is None:
        text = f"holds at least {bots}: nothing gave way"
    else:
        least = "at least " if breakdown.limit == "generator" else ""
        what = _WHAT_GAVE_WAY[breakdown.limit]
        text = f"holds {least}{bots}; at {breaks_at}, {what} gave way: {breakdown.evidence}"
    limit = breakdown.limit if breakdown else None
    result.capacity = Capacity(holds, breaks_at, limit, search.is_confirmed, text)
    held = [each for each in result.stages if each.bots == holds and not each.broken_thresholds]
    if shown := held or result.stages:
        result.thresholds = shown[-1].thresholds
    unasked = "a capacity search asks for more bots than may fit"
    result.checks = [
        replace(each, status="skip", reason=unasked, found=0, tolerated=None, findings=[])
        if each.name == Check.botsPlaying.name
        else each
        for each in result.checks
    ]


def capacity_verdict(result: Result) -> tuple[Verdict, str]:
    """For a search that was not interrupted, and in which some bot got in."""
    capacity = result.capacity
    assert capacity
    if failed := failed_checks(result.checks):
        return "failed", f"{failed[0].name}: {failed[0].reason}"
    if capacity.limit == "generator":
        return "inconclusive", f"{capacity.text}; use more --workers, or a less busy machine"
    if not capacity.holds:
        return "failed", capacity.text
    if not capacity.confirmed:
        return "inconclusive", f"the trials did not agree; by most of them it {capacity.text}"
    outcomes = [each for stage in result.stages for each in stage.thresholds if not each.default]
    judged = {each.name for each in outcomes if each.value is not None}
    if unjudged := [each.name for each in outcomes if each.name not in judged]:
        return "failed", f"{unjudged[0]}: no samples"
    return "passed", capacity.text
