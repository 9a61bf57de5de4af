"""Tells whether a trial of a capacity search broke, and what gave way."""

from collections.abc import Sequence

from vimp_tui.swarm.capacity.search import Breakdown
from vimp_tui.swarm.metrics.definitions import IMPAIRED, METRICS
from vimp_tui.swarm.metrics.thresholds import metric_of
from vimp_tui.swarm.result import BotResult, Limit, StageResult
from vimp_tui.swarm.workers.shard import ShardLost
from vimp_tui.text import counted

# These metrics each measure one thing. The first of them that fails is named.
_LIMIT_OF_METRIC: dict[str, Limit] = {
    "host_step_ms": "host_step",
    "host_rate": "host_step",
    "host_lag_ms": "host_step",
    "server_cpu": "host_step",
    "server_memory": "memory",
    "own_lag_ms": "generator",
    "frames_lost": "link",
    "frames_lost_upstream": "link",
    "frame_bytes": "link",
}


def own_failure(bots: Sequence[BotResult]) -> Breakdown | None:
    """Why some of a trial's bots put no load on the host, if the cause is on our side."""
    for bot in bots:
        if bot.ending == ShardLost.cause:
            return Breakdown("generator", f"the worker for {bot.room} is lost")
        if bot.health != "ok":
            return Breakdown("generator", f"{bot.name} was stopped, as its code {bot.health}")
    return None


def refusal(bots: Sequence[BotResult]) -> Breakdown | None:
    """Why some of a trial's bots have no place in the game, if the host has turned any away."""
    outside = [bot for bot in bots if bot.state == "failed" and bot.ending == "room_full"]
    teamless = [bot for bot in bots if bot.is_in_room and bot.team_refusal]
    places = len(bots) - len(outside) - len(teamless)
    if teamless:
        return Breakdown("spawn_points", str(teamless[0].team_refusal), places)
    if outside:
        room = outside[0].room
        inside = sum(bot.is_in_room for bot in bots if bot.room == room)
        return Breakdown("room_size", f"{room} was full with {counted(inside, 'bot')}", places)
    return None


def find_breakdown(stage: StageResult, bots: Sequence[BotResult]) -> Breakdown | None:
    """For a trial with no refusal: None if it held. `bots` are as they were at its end."""
    failed = {
        metric_of(each.name).removeprefix(IMPAIRED): f"{each.name} failed, as {each.reason}"
        for each in stage.thresholds
        if each.status == "fail"
    }
    for metric, limit in _LIMIT_OF_METRIC.items():
        if metric in failed:
            return Breakdown(limit, failed[metric])
    for metric, evidence in failed.items():
        definition = METRICS[metric]
        if definition.spoiled_by_lag_ms is not None:  # so it measures timing
            return Breakdown(_slowest_party(stage), evidence)
    if lost := [bot for bot in bots if bot.state == "failed"]:
        evidence = f"{counted(len(lost), 'bot')} failed, the first with {lost[0].ending}"
        return Breakdown("connections", evidence)
    if failed:
        return Breakdown("threshold", next(iter(failed.values())))
    if unsure := [each for each in stage.thresholds if each.inconclusive]:
        return Breakdown("generator", unsure[0].reason)
    return None


def _slowest_party(stage: StageResult) -> Limit:
    """Who added the most time, when a time that all of them add to was too long."""

    def p95(name: str) -> float:
        return stage.metrics[name].p95 if name in stage.metrics else 0

    own = p95("own_lag_ms")
    times: dict[Limit, float] = {
        "host_step": max(p95("host_lag_ms"), p95("host_step_ms")),
        "link": max(p95(prefix + "frame_delay_ms") for prefix in (IMPAIRED, "")) - own,
        # We wait for each step of a host that we run.
        "generator": own - p95("host_step_ms"),
    }
    return max(times, key=lambda party: times[party])
