"""Solves a segment's intervals in order, and so finds the tick of each frame and input."""

import bisect
import math
import statistics
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vimp_tui.scenario.export.interval_solver import (
    FrameInterval,
    IntervalFit,
    IntervalSolver,
    Physics,
)
from vimp_tui.scenario.export.segment import Participant, Segment, TimedOp

# An interval waits for this many frames for one that reached every playing guest.
MOST_FRAMES_WAITED = 6


class SearchResult(NamedTuple):
    """The counts of guests' frames that were compared and that matched exactly."""

    compared: int
    matched: int
    finished: bool


def search(
    segment: Segment,
    physics: Physics,
    first: int,
    deadline: float = math.inf,
    progress: Callable[[float], object] = lambda _: None,
) -> SearchResult:
    """Improves the ticks of frames and inputs. The first frame is put at tick `first`."""
    before, segment.ticks = segment.ticks, dict.fromkeys(segment.ticks, first)
    seqs = [*before]
    shifts = deque([first - before[seqs[0]]] if seqs else [], maxlen=9)
    compared = matched = 0
    finished = True
    for interval in _intervals(segment):
        progress(bisect.bisect_left(seqs, interval.start) / len(seqs))
        interval.base = base = int(segment.ticks[interval.start])
        finished = finished and time.thread_time() < deadline
        solver = IntervalSolver(interval, physics if finished else None, before[interval.start])
        expected = before[interval.end] + statistics.median(shifts) - base
        fit = solver.solve(expected, before[interval.end] - before[interval.start])
        if finished:
            fit = _revise(interval, physics, fit)
            physics.commit(interval, fit.steps)
        shifts.append(base + fit.steps - before[interval.end])
        compared += len(fit.costs)
        matched += sum(each == 0 for each in fit.costs.values())
        for seq in seqs[bisect.bisect(seqs, interval.start) : bisect.bisect(seqs, interval.end)]:
            share = (seq - interval.start) / (interval.end - interval.start)
            segment.ticks[seq] = base + round(fit.steps * share)
    return SearchResult(compared, matched, finished)


def _revise(interval: FrameInterval, physics: Physics, fit: IntervalFit) -> IntervalFit:
    """A miss may come from an input that showed no effect in its own interval, such as a bomb."""
    missed = {participant for participant in physics.exact if fit.costs.get(participant)}
    retried = fit

    def fewer_miss() -> bool:
        nonlocal retried
        retried = IntervalSolver(interval, physics, interval.base).retry(fit.steps)
        return {participant for participant, cost in retried.costs.items() if cost} < missed

    if missed and physics.revise(interval, fit.steps, fewer_miss):
        return IntervalSolver(interval, physics, interval.base).solve(retried.steps, retried.steps)
    return fit


def _intervals(segment: Segment) -> Iterator[FrameInterval]:
    acked: dict[int, list[tuple[Participant, TimedOp]]] = {}
    spawned: dict[int, set[Participant]] = {}
    playing: defaultdict[int, int] = defaultdict(int)  # a bit for each participant
    for number, participant in enumerate(segment.participants):
        for op in participant.ops:
            if op.acked_by is not None:
                acked.setdefault(op.acked_by, []).append((participant, op))
        for spawn in participant.spawns:
            spawned.setdefault(spawn.seq, set()).add(participant)
        for seq in participant.states:
            playing[seq] |= 1 << number
    seqs = [*segment.times]
    begun = 0
    for index, seq in enumerate(seqs[1:], 1):
        ahead = seqs[index + 1 : begun + MOST_FRAMES_WAITED + 1]
        lost = playing[seqs[begun]] & ~playing[seq]
        if seq not in spawned and any(lost & playing[later] for later in ahead):
            continue
        elapsed = (segment.times[seq] - segment.times[seqs[begun]]) / segment.step_ms
        interval = FrameInterval(seqs[begun], seq, 0, {}, spawned.get(seq, set()), elapsed)
        for passed in seqs[begun + 1 : index + 1]:
            for participant, op in acked.get(passed, ()):
                interval.inputs.setdefault(participant, []).append(op)
        yield interval
        begun = index
