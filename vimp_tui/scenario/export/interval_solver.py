"""Searches one interval between frames for its number of steps, and the step of each input."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from vimp_tui.scenario.export.segment import Participant, TimedOp

LONGEST_INTERVAL = 150  # steps
SHORTLIST = 3  # step counts for which the inputs' steps are searched
MAX_TRIALS = 80  # for each of those
MISSING = 1000.0  # the cost of having no actor, or one that is not finite

Placement = tuple[int, ...]  # for each of a guest's inputs, its step in the interval, from 1


@dataclass
class FrameInterval:
    """The time from frame `start`, at tick `base`, to frame `end`, with the inputs sent in it."""

    start: int
    end: int
    base: int
    inputs: dict[Participant, list[TimedOp]]
    spawned: set[Participant]
    elapsed: float  # by the host's clock, in steps


class Physics(Protocol):
    """A simulation that can run an interval many times, with the inputs at their `tick`."""

    exact: set[Participant]  # those for whom some choice of steps must give a match

    def comparable(self, interval: FrameInterval) -> list[Participant]:
        """The guests whose state at the end of the interval it can give."""

    def earliest(self, interval: FrameInterval, steps: int) -> int:
        """The first step of the interval that an input may have."""

    def trial(
        self, interval: FrameInterval, steps: int, asked: Collection[Participant]
    ) -> dict[Participant, float]:
        """How far each of those guests ends from its recorded state, by `cost`."""

    def revise(self, interval: FrameInterval, steps: int, accept: Callable[[], bool]) -> bool:
        """Tries other ticks for earlier inputs, and keeps the first for which `accept` is true.

        If there is none, it puts everything back and returns False.
        """

    def commit(self, interval: FrameInterval, steps: int) -> None:
        """Takes the interval as solved, and moves on to its end."""


def cost(deltas: Iterable[float], noise: float, slope: float) -> float:
    """0 for a match. Each number that is off costs 2, and `slope` more for each factor of e."""
    misses = (abs(delta) / noise for delta in deltas if not abs(delta) < noise)
    total = sum(2 + slope * math.log(miss) for miss in misses)
    return total if total < MISSING else MISSING


def moved(placement: Placement, first: int, last: int, step: int) -> Placement:
    """With the inputs from `first` up to `last` on one step, and the others pushed aside."""
    head = [min(each, step) for each in placement[:first]]
    tail = [max(each, step) for each in placement[last:]]
    return (*head, *[step] * (last - first), *tail)


class IntervalFit(NamedTuple):
    """One guess at an interval. Each guest's cost is 0 if it matches, and `total` ranks guesses."""

    total: float
    steps: int
    costs: dict[Participant, float]
    placements: dict[Participant, Placement]


class IntervalSolver:
    """The search of one interval.

    Guests seldom touch within so short a time, so one trial tests a change for each of them.
    """

    def __init__(self, interval: FrameInterval, physics: Physics | None, old_base: float) -> None:
        self._interval = interval
        self._physics = physics
        self._compared = physics.comparable(interval) if physics else []
        self._exact = physics.exact.intersection(self._compared) if physics else set()
        self._estimated = {
            participant: [op.tick - round(old_base) for op in ops]
            for participant, ops in interval.inputs.items()
        }

    def solve(self, expected: float, span: float) -> IntervalFit:
        """Gives the best guess, and sets the inputs' ticks to it.

        `expected` is the count of steps if the host kept its rhythm, and `span` is the count that
        the two frames' own times suggest, which is right after the host has stalled.
        """
        interval = self._interval

        def prior(steps: int) -> float:
            otherwise = min(abs(steps - span), abs(steps - interval.elapsed))
            return min(0.7 * (steps - expected) ** 2, 2 + 0.7 * otherwise**2, 6)

        if not self._compared or span > LONGEST_INTERVAL:
            self._compared = []
            counts = [max(0, round(expected if abs(expected - span) < 3 else span))]
        else:
            longest = min(max(expected, span, interval.elapsed), LONGEST_INTERVAL)
            most = math.ceil(longest) + self._slack()
            least = 1 if interval.elapsed >= 2 else 0  # an actor at rest would match with no step
            counts = sorted(range(least, most + 1), key=lambda n: (prior(n), abs(n - span)))
        best = self._best({steps: prior(steps) for steps in counts})
        self._place(best.placements)
        return best

    def retry(self, steps: int) -> IntervalFit:
        """A quick look near `steps`, at only those who must match."""
        self._compared, self._exact = [*self._exact], set()
        best = self._best({count: 0 for count in (steps, steps + 1, steps - 1) if count >= 0})
        self._place(best.placements)
        return best

    def _slack(self) -> int:
        """How many steps more than the clocks suggest are tried."""
        if self._interval.spawned:
            return 16
        return 8 if self._exact else 3

    def _best(self, priors: dict[int, float]) -> IntervalFit:
        """Tries each count of steps with the estimated inputs, then moves the inputs of the best.

        `priors` has the counts, the likeliest first, each with a cost for being unlikely.
        """
        tried = []
        for steps, prior in priors.items():
            placements = {
                participant: self._clip(estimated, steps)
                for participant, estimated in self._estimated.items()
            }
            costs = self._trial(steps, placements, self._compared)
            tried.append(IntervalFit(sum(costs.values()) + prior, steps, costs, placements))
            if not any(costs.values()):
                return tried[-1]
            pinned = [each for each in tried if self._is_pinned(each, tried)]
            if pinned and len(tried) >= SHORTLIST:
                return self._refine(min(pinned, key=lambda fit: fit.total), thorough=True)
        tried.sort(key=lambda fit: fit.total)
        best = None
        for rank, fit in enumerate(tried):
            if best and rank >= SHORTLIST and not self._misses(best):
                break
            refined = self._refine(fit, thorough=rank == 0)
            if not any(refined.costs.values()):
                return refined
            best = refined if best is None or refined.total < best.total else best
        assert best
        return best

    def _misses(self, fit: IntervalFit) -> bool:
        return any(fit.costs.get(participant) for participant in self._exact)

    def _is_pinned(self, fit: IntervalFit, tried: list[IntervalFit]) -> bool:
        """Whether some guest that did nothing matches with this many steps, and with no other."""
        idle = (
            participant
            for participant, found in fit.costs.items()
            if not found and participant not in self._estimated
        )
        return any(sum(not each.costs[participant] for each in tried) == 1 for participant in idle)

    def _refine(self, fit: IntervalFit, thorough: bool) -> IntervalFit:
        """Climbs from each guest's placement to ever better neighbors."""
        steps, costs, best = fit.steps, dict(fit.costs), dict(fit.placements)
        seen = {participant: {placement} for participant, placement in best.items()}
        queues = {
            participant: self._neighbors(participant, best[participant], steps)
            for participant in best
        }
        for _ in range(MAX_TRIALS * (8 if thorough and self._exact else 1)):
            moves = {}
            for participant, queue in queues.items():
                fresh = (each for each in queue if each not in seen[participant])
                if costs.get(participant) and (move := next(fresh, None)):
                    seen[participant].add(move)
                    moves[participant] = move
            if not moves:
                break
            for participant, found in self._trial(steps, best | moves, moves).items():
                now = costs[participant] + self._penalty(participant, best[participant])
                if found == 0 or found + self._penalty(participant, moves[participant]) < now:
                    costs[participant], best[participant] = found, moves[participant]
                    queues[participant] = self._neighbors(participant, best[participant], steps)
        gain = sum(fit.costs.values()) - sum(costs.values())
        penalty = sum(
            self._penalty(participant, placement) for participant, placement in best.items()
        )
        return IntervalFit(fit.total - gain + penalty, steps, costs, best)

    def _neighbors(
        self, participant: Participant, placement: Placement, steps: int
    ) -> Iterator[Placement]:
        """Any run of inputs moved to one step, the likeliest first; then all, where that pays."""
        count, allowed = len(placement), range(self._first(steps), steps + 2)
        runs = [(first, last) for first in range(count) for last in range(first + 1, count + 1)]
        if count > 6:
            runs = [(first, last) for first, last in runs if first == 0 or last == count]
        near = {moved(placement, *run, step) for run in runs for step in allowed}
        yield from sorted(near, key=lambda each: (self._penalty(participant, each), each))
        # A short tap turns an actor as far whenever it comes, so no neighbor leads to its place.
        if count <= 3 or participant in self._exact:
            yield from itertools.combinations_with_replacement(allowed, count)

    def _penalty(self, participant: Participant, placement: Placement) -> float:
        """A small cost for leaving the estimate, and for parting what was sent together."""
        ops, estimated = self._interval.inputs[participant], self._estimated[participant]
        away = sum(
            abs(step - estimate) for step, estimate in zip(placement, estimated, strict=True)
        )
        parted = sum(
            placement[index] != placement[index - 1] and op.sent_at - ops[index - 1].sent_at < 2
            for index, op in enumerate(ops)
            if index
        )
        return 0.1 * away / len(ops) + 0.5 * parted

    def _first(self, steps: int) -> int:
        return min(self._physics.earliest(self._interval, steps), steps + 1) if self._physics else 1

    def _clip(self, estimated: Sequence[int], steps: int) -> Placement:
        """An input may be acknowledged by a frame that no step has yet followed: hence the +1."""
        first = self._first(steps)
        return tuple(sorted(min(max(step, first), steps + 1) for step in estimated))

    def _place(self, placements: dict[Participant, Placement]) -> None:
        for participant, placement in placements.items():
            for op, step in zip(self._interval.inputs[participant], placement, strict=True):
                op.tick = self._interval.base + step

    def _trial(
        self, steps: int, placements: dict[Participant, Placement], asked: Collection[Participant]
    ) -> dict[Participant, float]:
        if not asked or not self._physics:
            return {}
        self._place(placements)
        return self._physics.trial(self._interval, steps, asked)
