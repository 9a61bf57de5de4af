"""Estimates with honest errors, from observations that need not be independent.

What happens in a room depends on what happened just before, and each room may have a character of
its own. So a room's observations are added up in a few long batches, which are nearly independent,
and a figure's error comes from how much the batches differ. This is the method of batch means. If
the rooms differ by more than their batches explain, the rooms themselves are the batches.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist

from vimp_tui.swarm.gameplay_result import Estimate

MAX_BATCHES = 20
ROOMS_DIFFER_P = 0.05
NORMAL_FROM = 200  # degrees of freedom


class Batches:
    """Named sums over one room's run, in at most `MAX_BATCHES` consecutive parts."""

    def __init__(self) -> None:
        self.sums: list[Counter[str]] = []
        self._size = 1
        self._added = 0

    def add(self, observation: Mapping[str, float]) -> None:
        if self._added % self._size == 0:
            if len(self.sums) == MAX_BATCHES:
                for first, second in zip(self.sums[::2], self.sums[1::2], strict=True):
                    first.update(second)
                self.sums, self._size = self.sums[::2], self._size * 2
            self.sums.append(Counter())
        self.sums[-1].update(observation)
        self._added += 1


def total(rooms: Iterable[Batches], name: str) -> float:
    return sum(batch[name] for room in rooms for batch in room.sums)


def ratio(rooms: Iterable[Batches], top: str, bottom: str) -> Estimate | None:
    """The sum of `top` over the sum of `bottom`, which is its `count`. None if that is 0."""
    parts = [[(b[top], b[bottom]) for b in room.sums if b[top] or b[bottom]] for room in rooms]
    parts = [room for room in parts if room]
    batches = [batch for room in parts for batch in room]
    whole = sum(bottom for _, bottom in batches)
    if whole <= 0:
        return None
    value = sum(top for top, _ in batches) / whole
    error, freedom = _error(batches, value, whole), len(batches) - 1
    if 1 < len(parts) < len(batches):
        by_room = [(sum(top for top, _ in room), sum(b for _, b in room)) for room in parts]
        between = _error(by_room, value, whole)
        if _rooms_differ(parts, by_room, between, whole):
            error, freedom = max(between, error), len(parts) - 1
        else:
            error = max(between, error)
    return Estimate(value, error, freedom, round(whole))


def share_interval(share: Estimate, independent: float, confidence: float) -> tuple[float, float]:
    """Wilson's interval, for as many independent trials as the share's error is worth.

    They are never taken for more than `independent`.
    """
    if share.freedom < 1 or independent <= 0:
        return 0, 1
    p, trials = share.value, independent
    if share.error > 0 and 0 < p < 1:
        trials = min(trials, p * (1 - p) / share.error**2)
    spread = t_quantile(1 - confidence, share.freedom) ** 2 / trials
    half = math.sqrt(spread * p * (1 - p) + spread**2 / 4)
    middle = p + spread / 2
    return max((middle - half) / (1 + spread), 0), min((middle + half) / (1 + spread), 1)


def difference_p(one: Estimate, other: Estimate) -> float:
    """Welch's test: the chance of so large a difference between two estimates of one thing."""
    if one.value >= 0 and other.value >= 0:
        one, other = _square_root(one), _square_root(other)
    error = math.hypot(one.error, other.error)
    if error == 0:
        return 1 if one.value == other.value else 0
    freedom = 1 / sum((each.error / error) ** 4 / max(each.freedom, 1) for each in (one, other))
    return t_tail(abs(one.value - other.value) / error, max(int(freedom), 1))


def holm(p_values: Sequence[float], alpha: float) -> list[bool]:
    """Which tests are significant, so that the chance of any false one is at most `alpha`."""
    significant = [False] * len(p_values)
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if not p_values[index] <= alpha / (len(p_values) - rank):
            break
        significant[index] = True
    return significant


def t_tail(t: float, freedom: int) -> float:
    """The chance that Student's t is further than `t` from 0, by its finite series."""
    if freedom >= NORMAL_FROM:
        return 2 * NormalDist().cdf(-t)
    angle = math.atan(t / math.sqrt(freedom))
    odd = freedom % 2
    term, series = math.cos(angle) ** odd, 0.0
    for power in range(odd, freedom - 1, 2):
        series += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    inside = math.sin(angle) * series
    return max(1 - ((angle + inside) * 2 / math.pi if odd else inside), 0)


def t_quantile(tail: float, freedom: int) -> float:
    """The inverse of `t_tail`."""
    low, high = 0.0, 1e6
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if t_tail(middle, freedom) > tail else (low, middle)
    return high


def _error(batches: Sequence[tuple[float, float]], value: float, whole: float) -> float:
    if len(batches) < 2:
        return 0
    squares = sum((top - value * bottom) ** 2 for top, bottom in batches)
    return math.sqrt(squares * len(batches) / (len(batches) - 1)) / whole


def _rooms_differ(
    parts: Sequence[Sequence[tuple[float, float]]],
    by_room: Sequence[tuple[float, float]],
    between: float,
    whole: float,
) -> bool:
    """Whether the error `between` rooms is more than the batches within each room explain."""
    within = math.hypot(
        *(
            _error(room, top / bottom, whole)
            for room, (top, bottom) in zip(parts, by_room, strict=True)
            if bottom
        )
    )
    # The 95th percentile of chi-squared over its degrees of freedom, after Wilson and Hilferty.
    width = 2 / (9 * (len(parts) - 1))
    limit = (1 - width + NormalDist().inv_cdf(1 - ROOMS_DIFFER_P) * math.sqrt(width)) ** 3
    return between**2 > limit * within**2


def _square_root(estimate: Estimate) -> Estimate:
    """On this scale a count's error hardly depends on its size, as the test assumes."""
    slope = 2 * math.sqrt(max(estimate.value, estimate.error))
    error = estimate.error / slope if slope else 0
    return Estimate(math.sqrt(estimate.value), error, estimate.freedom, estimate.count)
