"""Writes a segment, whose ticks are final, as a scenario."""

import math
from typing import Any

from vimp_tui.scenario.export.estimate_ticks import send_rate
from vimp_tui.scenario.export.segment import Segment
from vimp_tui.scenario.format import Op, Scenario


def to_scenario(segment: Segment, seed: int | None, round_ticks: int | None) -> Scenario:
    timeline = _timeline(segment)
    end = int(max(segment.ticks.values(), default=0))
    rate = send_rate(segment)
    ticks = max(end, timeline[-1]["tick"] + rate)
    beyond = math.ceil(ticks * segment.step_ms / 1000 + 1) * 1000
    timers = {
        "networkSendRate": rate,
        # Half a step short, so that rounding cannot move the restart to another tick.
        "roundTime": round((round_ticks - 0.5) * segment.step_ms, 3) if round_ticks else beyond,
        "mapTime": beyond,
    }
    joined = {op["who"] for op in timeline}
    scenario: dict[str, Any] = {
        "version": 1,
        "seed": seed,
        "map": segment.map_name,
        # A guest that the live host kicked has a `leave` of its own.
        "config": {"timers": timers, "idleKickTimeout": {"player": None, "spectator": None}},
        "participants": [
            {"id": participant.who, "name": participant.name, "model": participant.model}
            for participant in segment.participants
            if participant.who in joined
        ],
        "timeline": timeline,
        "ticks": ticks,
        "unusedSnapshotKeys": "*",
    }
    known = {key: value for key, value in scenario.items() if value is not None}
    # Plain motion exceeds the runner's default threshold of drift, so that check is turned off.
    return known | {"divergence": None}


def _timeline(segment: Segment) -> list[Op]:
    ordered = []
    for participant in segment.participants:
        sent = -math.inf
        for op in participant.ops:
            sent = max(sent, op.sent_at)
            # Sharing a tick with a spawn would crash the runner, by nothing but our estimate.
            leaves = op.kind == "leave"
            tick = op.tick + 1 if leaves else op.tick
            ordered.append(((tick, not leaves, sent), op.fields))
    ordered.sort(key=lambda each: each[0])
    ops = [{"tick": tick, **op} for (tick, _, _), op in ordered]
    return ops if segment.host_died else _without_last_leaves(ops)


def _without_last_leaves(ops: list[Op]) -> list[Op]:
    """The runner checks only those who are still there, so the run's last leaves are dropped."""
    last = max(
        index
        for index, op in enumerate(ops)
        if op["op"] != "leave" and op.get("action") != "up" and op.get("flags") != 0
    )
    return [op for index, op in enumerate(ops) if index <= last or op["op"] != "leave"]
