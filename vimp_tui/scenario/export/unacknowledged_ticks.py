"""Finds ticks for the ops that the host never acknowledges: joins, votes, chat and leaves."""

import bisect
import itertools
import math
from collections import defaultdict

from vimp_tui.scenario.export.estimate_ticks import TickClock, room_delay
from vimp_tui.scenario.export.segment import ActorSpawn, Participant, Segment, TimedOp

OLDEST_SPAWN = 24  # steps before its first frame


def place_ops(segment: Segment) -> None:
    """Gives a tick to all that the host does not acknowledge."""
    clock, delay, seqs = TickClock(segment), room_delay(segment), [*segment.ticks]
    for participant in segment.participants:
        for op in participant.ops:
            if op.acked_by is None:
                op.tick = clock.tick(op, delay)
        for spawn in participant.spawns:
            if spawn.cause:
                before = seqs[bisect.bisect_left(seqs, spawn.seq) - 1]
                _place_spawn(segment, participant, spawn, spawn.cause, before)
    _order_votes(segment)
    keep_order(segment)
    _order_joins(segment)


def _place_spawn(
    segment: Segment, participant: Participant, spawn: ActorSpawn, op: TimedOp, before: int
) -> None:
    latest = int(segment.ticks[spawn.seq])
    if age := _age(segment, participant, spawn):
        op.tick = latest - age + 1
    elif before < spawn.seq:
        op.tick = max(op.tick, int(segment.ticks[before]) + 1)
    op.tick = min(op.tick, latest)


def _age(segment: Segment, participant: Participant, spawn: ActorSpawn) -> int | None:
    """The steps that an actor had moved by its first frame, if it moves by itself."""
    second = participant.states.after(spawn.seq + 1)
    if second is None or participant.states[second].input_seq:
        return None
    start, end = (segment.position(participant.states[seq]) for seq in (spawn.seq, second))
    steps = segment.ticks[second] - segment.ticks[spawn.seq]
    if not (moved := math.dist(start, end)) > 0:
        return None
    age = _spawn_point(segment, start)[0] * steps / moved
    return round(age) if age <= OLDEST_SPAWN and abs(age - round(age)) < 0.1 else None


def _spawn_point(segment: Segment, position: tuple[float, float]) -> tuple[float, int]:
    """The distance to the nearest one, and its place among its team's."""
    scale = segment.map.scale
    points = (each for team in segment.map.respawns.values() for each in enumerate(team))
    found = ((math.dist(position, (x * scale, y * scale)), slot) for slot, (x, y, *_) in points)
    return min(found, default=(math.inf, 0))


def _order_votes(segment: Segment) -> None:
    """Votes that were sent together reach the host in any order. Spawn points tell which."""
    together: dict[int, dict[TimedOp, int]] = defaultdict(dict)
    for participant in segment.participants:
        for seq, cause in participant.spawns:
            if cause and cause.kind == "vote":
                _, slot = _spawn_point(segment, segment.position(participant.states[seq]))
                together[seq][cause] = slot
    for slots in together.values():
        _reorder(slots)


def _reorder(ranks: dict[TimedOp, int]) -> None:
    """Has the ops change places, so that they come in the order of their ranks."""
    ops = sorted(ranks, key=lambda op: (op.tick, op.sent_at))
    moments = [(op.tick, op.sent_at) for op in ops]
    for op, moment in zip(sorted(ops, key=ranks.__getitem__), moments, strict=True):
        op.tick, op.sent_at = moment


def keep_order(segment: Segment) -> None:
    """A guest's ops stay in their order: an estimate gives way to what the frames have shown."""
    for participant in segment.participants:
        shown = {spawn.cause for spawn in participant.spawns}
        for op, following in reversed([*itertools.pairwise(participant.ops)]):
            if op.acked_by is None and (op not in shown or following.acked_by is not None):
                op.tick = min(op.tick, following.tick)
        for earlier, op in itertools.pairwise(participant.ops):
            op.tick = max(op.tick, earlier.tick)


def _order_joins(segment: Segment) -> None:
    """Spawn points go by the order of joining. For guests that came together, ids tell it."""
    ops = sorted(segment.ops, key=lambda op: (op.tick, op.sent_at))
    ids = {participant.who: participant.game_id or 0 for participant in segment.participants}
    for joining, run in itertools.groupby(
        ops, lambda op: op.kind == "join" and len(op.fields) == 2
    ):
        if joining:
            _reorder({op: ids[op.fields["who"]] for op in [*run]})
