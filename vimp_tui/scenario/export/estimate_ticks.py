"""Estimates ticks from times alone. Every fit starts from these."""

import bisect
import itertools
import math
import statistics

import numpy as np

from vimp_tui.scenario.export.segment import Participant, Segment, TimedOp
from vimp_tui.scenario.format import DEFAULT_SEND_RATE

# The host steps through at most this much of a stall; the rest of it never happens.
LONGEST_TICK_MS = 100


def send_rate(segment: Segment) -> int:
    """`networkSendRate`, which the host does not send."""
    pairs = itertools.pairwise(segment.times.items())
    gaps = [(later - time) / (end - start) for (start, time), (end, later) in pairs]
    if len(gaps) < 30:
        return DEFAULT_SEND_RATE
    return max(1, round(statistics.median(gaps) / segment.step_ms))


def estimate(segment: Segment) -> None:
    """Gives each frame and each acknowledged input a tick. A frame's is not yet whole."""
    step, rate = segment.step_ms, send_rate(segment)
    segment.ticks = dict.fromkeys(segment.times, 0.0)
    for (start, time), (end, later) in itertools.pairwise(segment.times.items()):
        longest = LONGEST_TICK_MS / step + (end - start) * rate - 1
        segment.ticks[end] = segment.ticks[start] + min(max(later - time, 0) / step, longest)
    clock = TickClock(segment)
    for participant in segment.participants:
        delay = _delay(segment, participant)
        for op, before, seen in _bounded(segment, participant):
            earliest, latest = (round(segment.ticks[seq]) + 1 for seq in (before, seen))
            op.tick = min(max(clock.tick(op, delay), earliest), latest)


class TickClock:
    """A converter from the guests' clock to ticks, by the frames' ticks when it was made."""

    def __init__(self, segment: Segment) -> None:
        self._step = segment.step_ms
        self._times = np.maximum.accumulate([*segment.times.values()] or [0.0])
        self._ticks = np.array([*segment.ticks.values()] or [0.0])

    def tick(self, op: TimedOp, delay: float) -> int:
        time = op.sent_at + delay
        outside = time - min(max(time, self._times[0]), self._times[-1])
        steps = np.interp(time, self._times, self._ticks) + outside / self._step
        return math.floor(float(steps)) + 1


def room_delay(segment: Segment) -> float:
    """One delay for all guests, so that their joins and votes stay in the order of sending."""
    delays = [
        _delay(segment, participant) for participant in segment.participants if participant.states
    ]
    return statistics.median(delays) if delays else segment.offset or 0


def _delay(segment: Segment, participant: Participant) -> float:
    """What to add to the time of sending to get the `serverTime` of arrival."""
    bounds = [
        (segment.times[before] - op.sent_at, segment.times[seen] - op.sent_at)
        for op, before, seen in _bounded(segment, participant)
    ]
    if not bounds:
        return segment.offset or 0
    at_least, at_most = zip(*bounds, strict=True)
    # Some inputs are held up on their way, so the highest lower bounds say nothing of the rest.
    return min(max(float(np.quantile(at_least, 0.9)), segment.offset or 0), float(min(at_most)))


def _bounded(segment: Segment, participant: Participant) -> list[tuple[TimedOp, int, int]]:
    """Each acknowledged input, with the frames between which the host received it."""
    own = [*participant.states]
    first = next(iter(segment.times), 0)
    acked = [(op, op.acked_by) for op in participant.ops if op.acked_by is not None]
    places = [bisect.bisect_left(own, seen) for _, seen in acked]
    return [
        (op, own[place - 1] if place else first, seen)
        for (op, seen), place in zip(acked, places, strict=True)
    ]
