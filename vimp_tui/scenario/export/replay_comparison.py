"""Measures how far a replay is from the match that it was recorded from."""

import math
import statistics
from collections import defaultdict

import msgspec

from vimp_tui.capture.reader import CaptureReader
from vimp_tui.errors import UsageError
from vimp_tui.scenario.export.segment import Segment
from vimp_tui.scenario.export.split_capture import CaptureSplitter
from vimp_tui.scenario.format import Scenario, section
from vimp_tui.scenario.sim.core_trace import Trace, trace_every_tick
from vimp_tui.scenario.sim.vimp_sim import VimpSim

EXACT = 0.01  # world units


class ReplayComparison(msgspec.Struct, frozen=True):
    """The distances between a replay and its recorded match.

    `errors` has, for each tick that a frame was recorded at, the worst guest's distance. An actor
    that the match had and the replay lacks is infinitely far.
    """

    step_ms: float
    errors: dict[int, float]
    parted_at: int | None = None
    parted_who: str | None = None

    @property
    def median(self) -> float:
        return statistics.median(self.errors.values()) if self.errors else 0

    @property
    def largest(self) -> float:
        return max(self.errors.values(), default=0)

    def by_second(self) -> dict[int, float]:
        seconds: dict[int, float] = defaultdict(float)
        for tick, error in self.errors.items():
            second = int(tick * self.step_ms / 1000)
            seconds[second] = max(seconds[second], error)
        return seconds

    def __str__(self) -> str:
        if not self.errors:
            return "no guest had an actor, so there is nothing to compare"
        if self.parted_at is None:
            return f"the replay stays within {EXACT} units of the match"
        return (
            f"the replay parts from the match at tick {self.parted_at} "
            f"({self.parted_at * self.step_ms / 1000:.1f} s, {self.parted_who}); "
            f"median error {distance(self.median)}, largest {distance(self.largest)}"
        )


def distance(error: float) -> str:
    return f"{error:.2f} units" if math.isfinite(error) else "an actor missing"


def compare(segment: Segment, trace: Trace) -> ReplayComparison:
    """`trace` has a frame for every tick."""
    replayed = trace.frames()
    errors: dict[int, float] = defaultdict(float)
    partings = []
    for participant in segment.participants:
        for seq, recorded in participant.states.items():
            tick = int(segment.ticks.get(seq, -1))
            if not 0 < tick <= trace.ticks:
                continue
            frame = replayed[participant.who].get(tick)
            error = math.inf
            if frame and frame.player:
                ours, theirs = segment.position(frame.player), segment.position(recorded)
                error = math.dist(ours, theirs)
            elif not frame and _has_left(trace, participant.who, tick):
                continue
            errors[tick] = max(errors[tick], error if error >= 0 else math.inf)  # NaN too
            if not error <= EXACT:
                partings.append((tick, participant.who))
    return ReplayComparison(
        segment.step_ms, dict(sorted(errors.items())), *min(partings, default=())
    )


def _has_left(trace: Trace, who: str, tick: int) -> bool:
    """A frame may still be on its way to a guest whose `leave` we estimate as done."""
    return tick >= trace.leaves.get(who, math.inf)


def compare_with_capture(
    runner: VimpSim, scenario: Scenario, reader: CaptureReader
) -> ReplayComparison:
    """By the ticks that `export` noted for the frames, so an edited scenario can be judged too."""
    noted = section(scenario, "meta", "frameTicks")
    try:
        first, ticks = msgspec.convert([noted.get("seq"), noted.get("ticks")], _FrameTicks)
    except msgspec.ValidationError:
        raise UsageError(
            "the scenario has no meta.frameTicks to compare by; make it with `scenario export`"
        ) from None
    by_seq = {seq: float(tick) for seq, tick in enumerate(ticks, first) if tick is not None}
    for segment in CaptureSplitter(reader).segments:
        if by_seq and segment.times.keys() >= by_seq.keys():
            segment.ticks = by_seq
            return compare(segment, trace_every_tick(runner, scenario))
    raise UsageError(f"the scenario was not exported from {reader.path}; its frames are not there")


_FrameTicks = tuple[int, list[int | None]]
