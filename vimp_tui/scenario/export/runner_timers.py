"""Makes a stretch's ticks agree with the runner's timers, and writes it as a scenario."""

import math
from typing import Any

from vimp_tui.protocol.votes import TEAM_VOTE
from vimp_tui.scenario.export.estimate_ticks import send_rate
from vimp_tui.scenario.export.segment import Segment
from vimp_tui.scenario.format import Op, Scenario

# A timed round is given this many steps more than it had, so that none of its frames is cut off.
ROUND_SLACK = 6
# Chance is spent from the room's start, but a long wait in an empty room adds nothing to it.
LONGEST_LEAD_MS = 30_000


def start_at_zero(segment: Segment, seeded: bool) -> None:
    """Puts the first join at tick 0 or, when the seed is known, at the age that the room had."""
    first = min(act.tick for act in segment.acts)
    lead = 0
    if seeded and segment.ticks:
        seq, tick = next(iter(segment.ticks.items()))
        age = seq * send_rate(segment) - (tick - first)
        lead = int(min(max(age, 0), LONGEST_LEAD_MS / segment.step_ms))
    for act in segment.acts:
        act.tick += lead - first
    segment.ticks = {seq: tick + lead - first for seq, tick in segment.ticks.items()}


def align_rounds(segment: Segment) -> int | None:
    """Stretches each round that ran out of time to one length, and gives that length in ticks.

    The live timer runs on the wall clock, and the runner's on steps. Keys that are pressed for a
    new actor are lost if they come even one tick before the runner has made it.
    """
    lengths = [_last_tick(segment, seq) - began for seq, began in _timed_rounds(segment)]
    if not lengths:
        return None
    length = max(lengths) + ROUND_SLACK
    for index in range(len(lengths)):
        seq, began = _timed_rounds(segment)[index]
        last = _last_tick(segment, seq)
        wait = began + length - last
        for act in segment.acts:
            act.tick += wait if (act.seen >= seq if act.seen else act.tick > last) else 0
        for later in segment.ticks:
            segment.ticks[later] += wait if later >= seq else 0
    return length


def _last_tick(segment: Segment, seq: int) -> int:
    """The tick of the frame before frame `seq`."""
    return int(max((tick for each, tick in segment.ticks.items() if each < seq), default=0))


def _timed_rounds(segment: Segment) -> list[tuple[int, int]]:
    """For each round that ran out: the next one's first frame, and the tick at which it began."""
    asked = [act.tick for act in segment.acts if _picks_team(act.op)]
    causes = [spawn for track in segment.tracks for spawn in track.spawns if spawn.cause]
    began = max(sorted(asked)[:2], default=0)  # each of the first two players restarts the round
    rounds = []
    for seq, timed in segment.rounds:
        if timed and began < _last_tick(segment, seq):
            rounds.append((seq, began))
        votes = sorted(each.cause.tick for each in causes if each.cause and each.seq == seq)
        began = max(votes[:2]) if votes and not timed else _last_tick(segment, seq)
    return rounds


def _picks_team(op: Op) -> bool:
    return "team" in op or (op["op"] == "vote" and op["data"][:1] == [TEAM_VOTE])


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
            {"id": track.who, "name": track.name, "model": track.model}
            for track in segment.tracks
            if track.who in joined
        ],
        "timeline": timeline,
        "ticks": ticks,
        "unusedSnapshotKeys": "*",
    }
    # The runner's default threshold of drift is passed by plain motion.
    return {key: value for key, value in scenario.items() if value is not None} | {
        "divergence": None
    }


def _timeline(segment: Segment) -> list[Op]:
    ordered = []
    for track in segment.tracks:
        sent = -math.inf
        for act in track.acts:
            sent = max(sent, act.sent)
            # Sharing a tick with a spawn would crash the runner, by nothing but our estimate.
            leaves = act.kind == "leave"
            ordered.append(((act.tick + leaves, not leaves, sent), act.op))
    ordered.sort(key=lambda each: each[0])
    ops = [{"tick": tick, **op} for (tick, _, _), op in ordered]
    return ops if segment.died else _without_goodbyes(ops)


def _without_goodbyes(ops: list[Op]) -> list[Op]:
    """The runner checks only those who are still there, so the run's last leaves are dropped."""
    last = max(
        index
        for index, op in enumerate(ops)
        if op["op"] != "leave" and op.get("action") != "up" and op.get("flags") != 0
    )
    return [op for index, op in enumerate(ops) if index <= last or op["op"] != "leave"]
