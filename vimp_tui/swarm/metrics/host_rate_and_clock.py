"""Works out a host's timing from its frames: how often it means to send, and its true clock."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from vimp_tui.protocol.config import Config

log = logging.getLogger(__name__)

# Unless a game says otherwise, the engine sends every fourth of its 120 steps a second.
USUAL_STEPS = 4
USUAL_FRAME_MS = 1000 / 30
# A player is shown the past by the game's interpolation delay, so no game means its frames to be
# further apart than that. These bound what we believe of that delay.
SLOWEST_FRAME_MS = (100, 200)
# Each frame is compared with those so many before it. The near one needs only a short calm, and
# the far one forgives a busy machine's jitter.
LOOK_BACK = (16, 64)
# How far from the schedule a frame may be: a share of the span, or a tick of the host's clock.
ON_TIME_ERROR, ON_TIME_MS = 0.002, 1.4
# A busy machine keeps this share of its frames on time, and a starved one does not by chance.
ON_TIME_SHARE = 0.2
ON_TIME_FRAMES = 12
# Until there are this many frames, the commonest spacing stands in for a schedule.
GUESSING_FRAMES = 48
KEPT_FRAMES = 512
SMALLEST_CLOCK_JUMP_MS = 20


class Arrival(NamedTuple):
    """One frame: its number, the host's clock as it was made, and ours as it came."""

    seq: float
    made: float
    at: float


class SendRate:
    """An estimate of the time that a host means to leave between frames, which it never announces.

    The engine sends a frame every so many steps of a fixed length, and makes up for a late step.
    So a healthy host stays on a schedule of a whole number of steps a frame. A starved host drifts
    off any such schedule, and is held to the engine's usual one.
    """

    def __init__(self) -> None:
        self.frame_ms = USUAL_FRAME_MS
        self._made: dict[float, float] = {}  # by `seq`
        self._spacings: Counter[int] = Counter()  # frames, by the steps since the frame before
        self._on_time: Counter[int] = Counter()  # comparisons, by the schedule that they fit
        self._schedules_kept: set[int] = set()
        self._compared = 0

    def learn(self, frames: Sequence[Arrival], config: Config) -> None:
        """Takes one guest's frames, in order. Those that another guest has brought are skipped."""
        known, step = self._made, config.prediction.time_step
        if known.get(frames[-1].seq) == frames[-1].made:
            return
        for before, (seq, made, _) in pairwise(frames):
            if seq > before.seq and known.get(seq) != made:
                known[seq] = made
                self._compare(seq, made, (made - before.made) / (seq - before.seq), step)
        while len(known) > KEPT_FRAMES:
            del known[next(iter(known))]
        least, most = SLOWEST_FRAME_MS
        slowest = min(max(least, config.interpolation.delay), most)
        if round(frame_ms := self._steps() * step) > slowest:
            frame_ms = min(USUAL_STEPS * step, slowest)
        if not math.isclose(frame_ms, self.frame_ms):
            log.debug("the host seems to mean %.1f frames a second", 1000 / frame_ms)
        self.frame_ms = frame_ms

    def _compare(self, seq: float, made: float, spacing: float, step: float) -> None:
        if 0 < (steps := round(spacing / step)) < KEPT_FRAMES:
            self._spacings[steps] += 1
        for back in LOOK_BACK:
            if (earlier := self._made.get(seq - back)) is not None:
                self._compared += 1
                steps = round((made - earlier) / back / step)
                due = back * steps * step
                is_on_time = abs(made - earlier - due) <= max(ON_TIME_MS, ON_TIME_ERROR * due)
                if is_on_time and abs(spacing - steps * step) < steps * step / 2:
                    self._on_time[steps] += 1

    def _steps(self) -> int:
        """The fastest schedule that the host has kept: one that slows down later is starved."""
        enough = max(self._compared * ON_TIME_SHARE, ON_TIME_FRAMES)
        self._schedules_kept.update(
            steps for steps, count in self._on_time.items() if count >= enough
        )
        if self._schedules_kept:
            return min(self._schedules_kept)
        if 0 < self._spacings.total() < GUESSING_FRAMES:
            return self._spacings.most_common(1)[0][0]
        return USUAL_STEPS


class HostClock:
    """The wall clock by which a host stamps one guest's frames, with its jumps taken out.

    A stall moves the stamps and the arrivals alike. After a jump forward, frames seem to come
    sooner than the fastest one ever did. After a jump back, the stamps run backwards.
    """

    def __init__(self) -> None:
        self._shift = 0.0
        self._jumped_at = -math.inf  # the `seq` after the last jump

    def corrected(
        self, frames: list[Arrival], before: Arrival | None, fastest: float, frame_ms: float
    ) -> list[Arrival]:
        """Gives the frames, which are in order, as a clock with no jumps would have stamped them.

        `before` is the newest frame given so far, and `fastest` the least `at - made` of late.
        """
        chain = [before, *frames] if before else frames
        if self._jumped_at == -math.inf and _is_steady(chain, frame_ms):
            return frames
        # A delay may hide a jump in one frame, and then a later one shows it.
        soonest = [*accumulate((each.at - each.made for each in reversed(frames)), min)]
        result = []
        for seq, stamp, at in frames:
            offset = soonest.pop() + self._shift
            if before and seq > before.seq:
                spacing = stamp - self._shift - before.made
                excess = spacing - (seq - before.seq) * frame_ms
                jump = excess if spacing < 0 else min(excess, fastest - offset)
                if spacing < 0 or jump >= SMALLEST_CLOCK_JUMP_MS:
                    log.debug("the host's clock jumped by %.0f ms at frame %d", jump, seq)
                    self._shift, self._jumped_at = self._shift + jump, seq
            # A frame from before the last jump that comes after it is taken to be on time.
            made = stamp - self._shift if seq >= self._jumped_at else at - fastest
            result.append(frame := Arrival(seq, made, at))
            if before is None or seq > before.seq:
                before = frame
            if at - made < fastest:
                fastest = at - made
        return result


def _is_steady(frames: list[Arrival], frame_ms: float) -> bool:
    """Whether each frame was stamped so soon after the one before that no jump lies between."""
    most = frame_ms + SMALLEST_CLOCK_JUMP_MS
    return all(b.seq > a.seq and 0 <= b.made - a.made < most for a, b in pairwise(frames))
