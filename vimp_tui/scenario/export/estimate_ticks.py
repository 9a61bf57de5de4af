"""Ticks from times alone: the start of every fit, and all there is for what no core can fit."""

import bisect
import itertools
import math
import statistics

import numpy as np

from vimp_tui.scenario.export.segment import Participant, Segment, TimedOp

DEFAULT_SEND_RATE = 4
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
    for track in segment.tracks:
        delay = _delay(segment, track)
        for act, before, seen in _bounded(segment, track):
            earliest, latest = (round(segment.ticks[seq]) + 1 for seq in (before, seen))
            act.tick = min(max(clock.tick(act, delay), earliest), latest)


class TickClock:
    """From the guests' clock to ticks, by the frames' ticks as they are now."""

    def __init__(self, segment: Segment) -> None:
        self._step = segment.step_ms
        self._times = np.maximum.accumulate([*segment.times.values()] or [0.0])
        self._ticks = np.array([*segment.ticks.values()] or [0.0])

    def tick(self, act: TimedOp, delay: float) -> int:
        time = act.sent + delay
        outside = time - min(max(time, self._times[0]), self._times[-1])
        steps = np.interp(time, self._times, self._ticks) + outside / self._step
        return math.floor(float(steps)) + 1


def room_delay(segment: Segment) -> float:
    """One delay for all guests, so that their joins and votes stay in the order of sending."""
    delays = [_delay(segment, track) for track in segment.tracks if track.states]
    return statistics.median(delays) if delays else segment.offset or 0


def _delay(segment: Segment, track: Participant) -> float:
    """What to add to the time of sending to get the `serverTime` of arrival."""
    bounds = [
        (segment.times[before] - act.sent, segment.times[seen] - act.sent)
        for act, before, seen in _bounded(segment, track)
    ]
    if not bounds:
        return segment.offset or 0
    at_least, at_most = zip(*bounds, strict=True)
    # Some inputs are held up on their way, so the highest lower bounds say nothing of the rest.
    return min(max(float(np.quantile(at_least, 0.9)), segment.offset or 0), float(min(at_most)))


def _bounded(segment: Segment, track: Participant) -> list[tuple[TimedOp, int, int]]:
    """Each acknowledged input, with the frames between which the host received it."""
    own = [*track.states]
    first = next(iter(segment.times), 0)
    acked = [(act, act.seen) for act in track.acts if act.seen is not None]
    places = [bisect.bisect_left(own, seen) for _, seen in acked]
    return [
        (act, own[place - 1] if place else first, seen)
        for (act, seen), place in zip(acked, places, strict=True)
    ]
