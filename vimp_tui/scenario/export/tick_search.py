"""Finds the steps between frames, and the step of each input, by trying them on a core.

The host applies an input whenever it arrives, and its loop runs none, one or several steps a
pass. Frames tell only that an input came between two of them; the own actor's exact state in the
second tells the rest.
"""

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

# A window waits for this many frames for one that reached every playing guest.
PATIENCE = 6


class SearchResult(NamedTuple):
    """The guests' frames that were judged, and of those the ones that were matched exactly."""

    judged: int
    matched: int
    finished: bool


def search(
    segment: Segment,
    physics: Physics,
    first: int,
    deadline: float = math.inf,
    progress: Callable[[float], object] = id,
) -> SearchResult:
    """Improves the ticks of frames and inputs. The first frame is put at tick `first`."""
    before, segment.ticks = segment.ticks, dict.fromkeys(segment.ticks, first)
    seqs = [*before]
    shifts = deque([first - before[seqs[0]]] if seqs else [], maxlen=9)
    judged = matched = 0
    finished = True
    for window in _windows(segment):
        progress(bisect.bisect_left(seqs, window.start) / len(seqs))
        window.base = base = int(segment.ticks[window.start])
        finished = finished and time.thread_time() < deadline
        solver = IntervalSolver(window, physics if finished else None, before[window.start])
        expected = before[window.end] + statistics.median(shifts) - base
        choice = solver.solve(expected, before[window.end] - before[window.start])
        if finished:
            choice = _revise(window, physics, choice)
            physics.commit(window, choice.steps)
        shifts.append(base + choice.steps - before[window.end])
        judged += len(choice.costs)
        matched += sum(each == 0 for each in choice.costs.values())
        for seq in seqs[bisect.bisect(seqs, window.start) : bisect.bisect(seqs, window.end)]:
            share = (seq - window.start) / (window.end - window.start)
            segment.ticks[seq] = base + round(choice.steps * share)
    return SearchResult(judged, matched, finished)


def _revise(window: FrameInterval, physics: Physics, choice: IntervalFit) -> IntervalFit:
    """A miss may come from an input that showed no effect in its own window, such as a bomb."""
    if missed := {track for track in physics.exact if choice.costs.get(track)}:
        for _ in physics.revisions(window, choice.steps):
            again = IntervalSolver(window, physics, window.base).retry(choice.steps)
            if {track for track, found in again.costs.items() if found} < missed:
                return IntervalSolver(window, physics, window.base).solve(again.steps, again.steps)
    return choice


def _windows(segment: Segment) -> Iterator[FrameInterval]:
    acked: dict[int, list[tuple[Participant, TimedOp]]] = {}
    spawned: dict[int, set[Participant]] = {}
    playing: defaultdict[int, int] = defaultdict(int)  # a bit for each track
    for number, track in enumerate(segment.tracks):
        for act in track.acts:
            if act.seen is not None:
                acked.setdefault(act.seen, []).append((track, act))
        for spawn in track.spawns:
            spawned.setdefault(spawn.seq, set()).add(track)
        for seq in track.states:
            playing[seq] |= 1 << number
    seqs = [*segment.times]
    begun = 0
    for index, seq in enumerate(seqs[1:], 1):
        ahead = seqs[index + 1 : begun + PATIENCE + 1]
        lost = playing[seqs[begun]] & ~playing[seq]
        if seq not in spawned and any(lost & playing[later] for later in ahead):
            continue
        elapsed = (segment.times[seq] - segment.times[seqs[begun]]) / segment.step_ms
        window = FrameInterval(seqs[begun], seq, 0, {}, spawned.get(seq, set()), elapsed)
        for passed in seqs[begun + 1 : index + 1]:
            for track, act in acked.get(passed, ()):
                window.inputs.setdefault(track, []).append(act)
        yield window
        begun = index
