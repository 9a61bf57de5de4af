"""Finds the steps between frames, and the step of each input, by trying them on a core.

The host applies an input whenever it arrives, and its loop runs none, one or several steps a
pass. Frames tell only that an input came between two of them; the own actor's exact state in the
second tells the rest.
"""

import bisect
import math
import statistics
import time
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from vimp_tui.recording.scenario.stretch import Act, Stretch, Track

# A window waits for this many frames for one that reached every playing guest.
PATIENCE = 6
LONGEST_WINDOW = 150  # steps
SHORTLIST = 3  # step counts for which the inputs' steps are searched
MAX_TRIALS = 120  # for each of those
MISSING = 1000.0  # the cost of having no actor, or one that is not finite

Placement = tuple[int, ...]  # for each of a guest's inputs, its step in the window, from 1


@dataclass
class Window:
    """The time from frame `start`, at tick `base`, to frame `end`."""

    start: int
    end: int
    base: int
    inputs: dict[Track, list[Act]]
    spawned: set[Track]


class Physics(Protocol):
    """Runs a window with the inputs at their `tick`, as often as asked."""

    def judges(self, window: Window) -> list[Track]:
        """The guests whose state at the end of the window it can give."""

    def earliest(self, window: Window, steps: int) -> int:
        """The first step of the window that an input may have."""

    def trial(self, window: Window, steps: int, asked: Collection[Track]) -> dict[Track, float]:
        """How far each of those guests ends from its recorded state, by `cost`."""

    def commit(self, window: Window, steps: int) -> None: ...


def cost(deltas: Iterable[float], noise: float) -> float:
    """0 for a match. Logarithms let the numbers that do match outvote those of a collision."""
    total = sum(math.log1p(abs(delta) / noise) for delta in deltas if not abs(delta) < noise)
    return total if total < MISSING else MISSING


class Searched(NamedTuple):
    """The guests' frames that were judged, and of those the ones that were matched exactly."""

    judged: int
    matched: int
    finished: bool


class _Choice(NamedTuple):
    total: float
    steps: int
    costs: dict[Track, float]
    placements: dict[Track, Placement]


def search(stretch: Stretch, physics: Physics, first: int, deadline: float = math.inf) -> Searched:
    """Improves the ticks of frames and inputs. The first frame is put at tick `first`."""
    before, stretch.ticks = stretch.ticks, dict.fromkeys(stretch.ticks, first)
    seqs = [*before]
    shifts = deque([first - before[seqs[0]]] if seqs else [], maxlen=9)
    judged = matched = 0
    finished = True
    for window in _windows(stretch):
        window.base = base = int(stretch.ticks[window.start])
        finished = finished and time.monotonic() < deadline
        solver = _Solver(window, physics if finished else None, before[window.start])
        expected = before[window.end] + statistics.median(shifts) - base
        choice = solver.solve(expected, before[window.end] - before[window.start])
        if finished:
            physics.commit(window, choice.steps)
        shifts.append(base + choice.steps - before[window.end])
        judged += len(choice.costs)
        matched += sum(each == 0 for each in choice.costs.values())
        for seq in seqs[bisect.bisect(seqs, window.start) : bisect.bisect(seqs, window.end)]:
            share = (seq - window.start) / (window.end - window.start)
            stretch.ticks[seq] = base + round(choice.steps * share)
    return Searched(judged, matched, finished)


def _windows(stretch: Stretch) -> Iterator[Window]:
    acked: dict[int, list[tuple[Track, Act]]] = {}
    spawned: dict[int, set[Track]] = {}
    playing: dict[int, set[Track]] = {}
    for track in stretch.tracks:
        for act in track.acts:
            if act.seen is not None:
                acked.setdefault(act.seen, []).append((track, act))
        for spawn in track.spawns:
            spawned.setdefault(spawn.seq, set()).add(track)
        for seq in track.states:
            playing.setdefault(seq, set()).add(track)
    seqs = [*stretch.times]
    begun = 0
    for index, seq in enumerate(seqs[1:], 1):
        ahead = seqs[index + 1 : begun + PATIENCE + 1]
        lost = playing.get(seqs[begun], set()) - playing.get(seq, set())
        if seq not in spawned and any(lost & playing.get(later, set()) for later in ahead):
            continue
        window = Window(seqs[begun], seq, 0, {}, spawned.get(seq, set()))
        for passed in seqs[begun + 1 : index + 1]:
            for track, act in acked.get(passed, ()):
                window.inputs.setdefault(track, []).append(act)
        yield window
        begun = index


class _Solver:
    """One window. Guests hardly touch within it, so each trial tries a change for all at once."""

    def __init__(self, window: Window, physics: Physics | None, old_base: float) -> None:
        self._window = window
        self._physics = physics
        self._judged = physics.judges(window) if physics else []
        self._wished = {
            track: [act.tick - round(old_base) for act in acts]
            for track, acts in window.inputs.items()
        }

    def solve(self, expected: float, span: float) -> _Choice:
        """`expected` steps keep to the clock's phase; `span` is right after a jump in it."""

        def prior(steps: int) -> float:
            return min(0.7 * (steps - expected) ** 2, 2 + 0.7 * (steps - span) ** 2, 6)

        most = math.ceil(max(expected, span)) + (16 if self._window.spawned else 3)
        if not self._judged or most > LONGEST_WINDOW:
            self._judged = []
            counts = [max(0, round(expected if abs(expected - span) < 3 else span))]
        else:
            counts = sorted(range(most + 1), key=lambda steps: (prior(steps), abs(steps - span)))
        best = self._best(counts, {steps: prior(steps) for steps in counts})
        self._place(best.placements)
        return best

    def _best(self, counts: list[int], priors: dict[int, float]) -> _Choice:
        tried = []
        for steps in counts:
            placements = {
                track: self._clip(wished, steps) for track, wished in self._wished.items()
            }
            costs = self._trial(steps, placements, self._judged)
            tried.append(_Choice(sum(costs.values()) + priors[steps], steps, costs, placements))
            if not any(costs.values()):
                return tried[-1]
        tried.sort(key=lambda choice: choice.total)
        refined = []
        for choice in tried[:SHORTLIST] if self._wished else tried[:1]:
            refined.append(self._refine(choice))
            if not any(refined[-1].costs.values()):
                return refined[-1]
        return min(refined, key=lambda choice: choice.total)

    def _refine(self, choice: _Choice) -> _Choice:
        """Climbs from each guest's placement to ever better neighbours."""
        steps, costs, best = choice.steps, dict(choice.costs), dict(choice.placements)
        seen = {track: {placement} for track, placement in best.items()}
        queues = {track: self._neighbours(track, best[track], steps) for track in best}
        for _ in range(MAX_TRIALS):
            moves = {}
            for track, queue in queues.items():
                fresh = (each for each in queue if each not in seen[track])
                if costs.get(track) and (move := next(fresh, None)):
                    seen[track].add(move)
                    moves[track] = move
            if not moves:
                break
            for track, found in self._trial(steps, best | moves, moves).items():
                now = costs[track] + self._oddness(track, best[track])
                if found == 0 or found + self._oddness(track, moves[track]) < now:
                    costs[track], best[track] = found, moves[track]
                    queues[track] = self._neighbours(track, best[track], steps)
        gain = sum(choice.costs.values()) - sum(costs.values())
        oddness = sum(self._oddness(track, placement) for track, placement in best.items())
        return _Choice(choice.total - gain + oddness, steps, costs, best)

    def _neighbours(self, track: Track, placement: Placement, steps: int) -> Iterator[Placement]:
        """Any run of inputs moved to one step, pushing the others aside; the likeliest first."""
        count, found = len(placement), set()
        runs = [(first, last) for first in range(count) for last in range(first + 1, count + 1)]
        if count > 6:
            runs = [(first, last) for first, last in runs if first == 0 or last == count]
        for step in range(self._first(steps), steps + 2):
            for first, last in runs:
                head = [min(each, step) for each in placement[:first]]
                tail = [max(each, step) for each in placement[last:]]
                found.add((*head, *[step] * (last - first), *tail))
        yield from sorted(found, key=lambda each: (self._oddness(track, each), each))

    def _oddness(self, track: Track, placement: Placement) -> float:
        """A small cost for leaving the estimate, and for parting what was sent together."""
        acts, wished = self._window.inputs[track], self._wished[track]
        moved = sum(abs(step - wish) for step, wish in zip(placement, wished, strict=True))
        parted = sum(
            placement[index] != placement[index - 1] and act.sent - acts[index - 1].sent < 2
            for index, act in enumerate(acts)
            if index
        )
        return 0.1 * moved / len(acts) + 0.5 * parted

    def _first(self, steps: int) -> int:
        return min(self._physics.earliest(self._window, steps), steps + 1) if self._physics else 1

    def _clip(self, wished: Sequence[int], steps: int) -> Placement:
        """An input may be acknowledged by a frame that no step has yet followed: hence the +1."""
        first = self._first(steps)
        return tuple(sorted(min(max(step, first), steps + 1) for step in wished))

    def _place(self, placements: dict[Track, Placement]) -> None:
        for track, placement in placements.items():
            for act, step in zip(self._window.inputs[track], placement, strict=True):
                act.tick = self._window.base + step

    def _trial(
        self, steps: int, placements: dict[Track, Placement], asked: Collection[Track]
    ) -> dict[Track, float]:
        if not asked or not self._physics:
            return {}
        self._place(placements)
        return self._physics.trial(self._window, steps, asked)
