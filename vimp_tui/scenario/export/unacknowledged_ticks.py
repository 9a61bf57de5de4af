"""Ticks for what the host never acknowledges: joins, votes, chat and leaves."""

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
    for track in segment.tracks:
        for act in track.acts:
            if act.seen is None:
                act.tick = clock.tick(act, delay)
        for spawn in track.spawns:
            if spawn.cause:
                before = seqs[bisect.bisect_left(seqs, spawn.seq) - 1]
                _place_spawn(segment, track, spawn, spawn.cause, before)
    _order_votes(segment)
    keep_order(segment)
    _order_joins(segment)


def _place_spawn(
    segment: Segment, track: Participant, spawn: ActorSpawn, act: TimedOp, before: int
) -> None:
    latest = int(segment.ticks[spawn.seq])
    if age := _age(segment, track, spawn):
        act.tick = latest - age + 1
    elif before < spawn.seq:
        act.tick = max(act.tick, int(segment.ticks[before]) + 1)
    act.tick = min(act.tick, latest)


def _age(segment: Segment, track: Participant, spawn: ActorSpawn) -> int | None:
    """The steps that an actor had moved by its first frame, if it moves by itself."""
    second = track.states.after(spawn.seq + 1)
    if second is None or track.states[second].input_seq:
        return None
    start, end = (segment.position(track.states[seq]) for seq in (spawn.seq, second))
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
    for track in segment.tracks:
        for seq, cause in track.spawns:
            if cause and cause.kind == "vote":
                _, slot = _spawn_point(segment, segment.position(track.states[seq]))
                together[seq][cause] = slot
    for slots in together.values():
        _reorder(slots)


def _reorder(ranks: dict[TimedOp, int]) -> None:
    """Has the acts change places, so that they come in the order of their ranks."""
    acts = sorted(ranks, key=lambda act: (act.tick, act.sent))
    moments = [(act.tick, act.sent) for act in acts]
    for act, moment in zip(sorted(acts, key=ranks.__getitem__), moments, strict=True):
        act.tick, act.sent = moment


def keep_order(segment: Segment) -> None:
    """A guest's ops stay in their order: an estimate gives way to what the frames have shown."""
    for track in segment.tracks:
        shown = {spawn.cause for spawn in track.spawns}
        for act, following in reversed([*itertools.pairwise(track.acts)]):
            if act.seen is None and (act not in shown or following.seen is not None):
                act.tick = min(act.tick, following.tick)
        for earlier, act in itertools.pairwise(track.acts):
            act.tick = max(act.tick, earlier.tick)


def _order_joins(segment: Segment) -> None:
    """Spawn points go by the order of joining. For guests that came together, ids tell it."""
    acts = sorted(segment.acts, key=lambda act: (act.tick, act.sent))
    ids = {track.who: track.game_id or 0 for track in segment.tracks}
    for joining, run in itertools.groupby(
        acts, lambda act: act.kind == "join" and len(act.op) == 2
    ):
        if joining:
            _reorder({act: ids[act.op["who"]] for act in [*run]})
