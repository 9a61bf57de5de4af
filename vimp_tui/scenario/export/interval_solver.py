"""The search within one window: how many steps it had, and on which of them each input fell."""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from vimp_tui.scenario.export.segment import Participant, TimedOp

LONGEST_WINDOW = 150  # steps
SHORTLIST = 3  # step counts for which the inputs' steps are searched
MAX_TRIALS = 80  # for each of those
MISSING = 1000.0  # the cost of having no actor, or one that is not finite

Placement = tuple[int, ...]  # for each of a guest's inputs, its step in the window, from 1


@dataclass
class FrameInterval:
    """The time from frame `start`, at tick `base`, to frame `end`."""

    start: int
    end: int
    base: int
    inputs: dict[Participant, list[TimedOp]]
    spawned: set[Participant]
    elapsed: float  # by the host's clock, in steps


class Physics(Protocol):
    """Runs a window with the inputs at their `tick`, as often as asked."""

    exact: set[Participant]  # those for whom some choice of steps must give a match

    def judges(self, window: FrameInterval) -> list[Participant]:
        """The guests whose state at the end of the window it can give."""

    def earliest(self, window: FrameInterval, steps: int) -> int:
        """The first step of the window that an input may have."""

    def trial(
        self, window: FrameInterval, steps: int, asked: Collection[Participant]
    ) -> dict[Participant, float]:
        """How far each of those guests ends from its recorded state, by `cost`."""

    def revisions(self, window: FrameInterval, steps: int) -> Iterator[None]:
        """Other pasts that the frames so far allow. The one at which the caller stops is kept."""

    def commit(self, window: FrameInterval, steps: int) -> None: ...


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
    total: float
    steps: int
    costs: dict[Participant, float]
    placements: dict[Participant, Placement]


class IntervalSolver:
    """One window. Guests hardly touch within it, so each trial tries a change for all at once."""

    def __init__(self, window: FrameInterval, physics: Physics | None, old_base: float) -> None:
        self._window = window
        self._physics = physics
        self._judged = physics.judges(window) if physics else []
        self._exact = physics.exact.intersection(self._judged) if physics else set()
        self._wished = {
            track: [act.tick - round(old_base) for act in acts]
            for track, acts in window.inputs.items()
        }

    def solve(self, expected: float, span: float) -> IntervalFit:
        """`expected` steps keep to the clock's phase; `span` is right after a jump in it."""
        window = self._window

        def prior(steps: int) -> float:
            otherwise = min(abs(steps - span), abs(steps - window.elapsed))
            return min(0.7 * (steps - expected) ** 2, 2 + 0.7 * otherwise**2, 6)

        if not self._judged or span > LONGEST_WINDOW:
            self._judged = []
            counts = [max(0, round(expected if abs(expected - span) < 3 else span))]
        else:
            slack = 16 if window.spawned else 8 if self._exact else 3
            most = math.ceil(min(max(expected, span, window.elapsed), LONGEST_WINDOW)) + slack
            least = int(window.elapsed >= 2)  # an actor at rest would match with no step at all
            counts = sorted(range(least, most + 1), key=lambda n: (prior(n), abs(n - span)))
        best = self._best({steps: prior(steps) for steps in counts})
        self._place(best.placements)
        return best

    def retry(self, steps: int) -> IntervalFit:
        """A quick look near `steps`, at only those who must match."""
        self._judged, self._exact = [*self._exact], set()
        best = self._best({count: 0 for count in (steps, steps + 1, steps - 1) if count >= 0})
        self._place(best.placements)
        return best

    def _best(self, priors: dict[int, float]) -> IntervalFit:
        tried = []
        for steps, prior in priors.items():
            placements = {
                track: self._clip(wished, steps) for track, wished in self._wished.items()
            }
            costs = self._trial(steps, placements, self._judged)
            tried.append(IntervalFit(sum(costs.values()) + prior, steps, costs, placements))
            if not any(costs.values()):
                return tried[-1]
            if len(tried) >= SHORTLIST and (pinned := [c for c in tried if self._pins(c, tried)]):
                return self._refine(min(pinned, key=lambda choice: choice.total), thorough=True)
        tried.sort(key=lambda choice: choice.total)
        best = None
        for rank, choice in enumerate(tried):
            if best and rank >= SHORTLIST and not self._misses(best):
                break
            refined = self._refine(choice, thorough=rank == 0)
            if not any(refined.costs.values()):
                return refined
            best = refined if best is None or refined.total < best.total else best
        assert best
        return best

    def _misses(self, choice: IntervalFit) -> bool:
        return any(choice.costs.get(track) for track in self._exact)

    def _pins(self, choice: IntervalFit, tried: list[IntervalFit]) -> bool:
        """Whether some guest that did nothing matches with this many steps, and with no other."""
        idle = (
            track
            for track, found in choice.costs.items()
            if not found and track not in self._wished
        )
        return any(sum(not each.costs[track] for each in tried) == 1 for track in idle)

    def _refine(self, choice: IntervalFit, thorough: bool) -> IntervalFit:
        """Climbs from each guest's placement to ever better neighbours."""
        steps, costs, best = choice.steps, dict(choice.costs), dict(choice.placements)
        seen = {track: {placement} for track, placement in best.items()}
        queues = {track: self._neighbours(track, best[track], steps) for track in best}
        for _ in range(MAX_TRIALS * (8 if thorough and self._exact else 1)):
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
        return IntervalFit(choice.total - gain + oddness, steps, costs, best)

    def _neighbours(
        self, track: Participant, placement: Placement, steps: int
    ) -> Iterator[Placement]:
        """Any run of inputs moved to one step, the likeliest first; then all, where that pays."""
        count, allowed = len(placement), range(self._first(steps), steps + 2)
        runs = [(first, last) for first in range(count) for last in range(first + 1, count + 1)]
        if count > 6:
            runs = [(first, last) for first, last in runs if first == 0 or last == count]
        near = {moved(placement, *run, step) for run in runs for step in allowed}
        yield from sorted(near, key=lambda each: (self._oddness(track, each), each))
        # A short tap turns an actor as far whenever it comes, so no neighbour leads to its place.
        if count <= 3 or track in self._exact:
            yield from itertools.combinations_with_replacement(allowed, count)

    def _oddness(self, track: Participant, placement: Placement) -> float:
        """A small cost for leaving the estimate, and for parting what was sent together."""
        acts, wished = self._window.inputs[track], self._wished[track]
        away = sum(abs(step - wish) for step, wish in zip(placement, wished, strict=True))
        parted = sum(
            placement[index] != placement[index - 1] and act.sent - acts[index - 1].sent < 2
            for index, act in enumerate(acts)
            if index
        )
        return 0.1 * away / len(acts) + 0.5 * parted

    def _first(self, steps: int) -> int:
        return min(self._physics.earliest(self._window, steps), steps + 1) if self._physics else 1

    def _clip(self, wished: Sequence[int], steps: int) -> Placement:
        """An input may be acknowledged by a frame that no step has yet followed: hence the +1."""
        first = self._first(steps)
        return tuple(sorted(min(max(step, first), steps + 1) for step in wished))

    def _place(self, placements: dict[Participant, Placement]) -> None:
        for track, placement in placements.items():
            for act, step in zip(self._window.inputs[track], placement, strict=True):
                act.tick = self._window.base + step

    def _trial(
        self, steps: int, placements: dict[Participant, Placement], asked: Collection[Participant]
    ) -> dict[Participant, float]:
        if not asked or not self._physics:
            return {}
        self._place(placements)
        return self._physics.trial(self._window, steps, asked)
