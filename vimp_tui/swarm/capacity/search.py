"""Chooses the number of bots for each trial of a capacity search. It does no I/O."""

from collections import defaultdict
from typing import NamedTuple

from vimp_tui.swarm.result import Limit

FIRST_BOTS = 2
# The search ends when the load that broke is at most this share above the load that held.
PRECISION = 0.05
# Each side of the edge needs this many trials that agree, so one hiccup decides nothing.
CONFIRMATIONS = 2
MAX_TRIALS = 60


class Breakdown(NamedTuple):
    """What gave way in a trial. If bots were turned away, `places` is how many were not."""

    limit: Limit
    evidence: str
    places: int | None = None


class CapacitySearch:
    """A search that doubles the load until it breaks, bisects, and then confirms the edge."""

    def __init__(self, most_bots: int) -> None:
        self._most_bots = most_bots
        self._trials: defaultdict[int, list[Breakdown | None]] = defaultdict(list)

    def add(self, bots: int, breakdown: Breakdown | None) -> None:
        self._trials[bots].append(breakdown)

    @property
    def breaks_at(self) -> int | None:
        """The lowest load that broke in most of its trials."""
        return min((bots for bots in self._trials if self._lead(bots) < 0), default=None)

    @property
    def holds(self) -> int:
        """The highest load below that which held in most of its trials."""
        top = self.breaks_at or self._most_bots + 1
        return max(
            (bots for bots in self._trials if bots < top and self._lead(bots) > 0), default=0
        )

    @property
    def breakdown(self) -> Breakdown | None:
        """That of the last trial that broke at `breaks_at`."""
        return self._breakdowns(self.breaks_at)[-1] if self.breaks_at else None

    @property
    def is_confirmed(self) -> bool:
        return self._wanted_next() is None

    def next_bots(self) -> int | None:
        """The load of the next trial, or None if the search is over."""
        is_endless = sum(map(len, self._trials.values())) >= MAX_TRIALS
        return None if is_endless else self._wanted_next()

    def _wanted_next(self) -> int | None:
        if tied := [bots for bots in self._trials if not self._lead(bots)]:
            return min(tied)
        low, high = self.holds, self.breaks_at
        if high is None:
            if low < self._most_bots:
                return min(max(2 * low, FIRST_BOTS), self._most_bots)
        elif high - low > 1:
            places = self._breakdowns(high)[-1].places
            if places is not None and low <= places < high:  # the edge is likely to be just there
                return places if places > low else low + 1
            if high - low > low * PRECISION:
                return (low + high) // 2
        if high and len(self._breakdowns(high)) < CONFIRMATIONS:
            return high
        return low if low and self._trials[low].count(None) < CONFIRMATIONS else None

    def _breakdowns(self, bots: int) -> list[Breakdown]:
        return [each for each in self._trials[bots] if each]

    def _lead(self, bots: int) -> int:
        """How many more trials of this load held than broke."""
        return self._trials[bots].count(None) - len(self._breakdowns(bots))
