"""Takes one segment through the export's steps, and describes the result."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from vimp_tui.errors import CoreError
from vimp_tui.scenario.export import align_round_timers, unacknowledged_ticks
from vimp_tui.scenario.export.estimate_ticks import estimate
from vimp_tui.scenario.export.replay_comparison import ReplayComparison, compare
from vimp_tui.scenario.export.segment import Segment
from vimp_tui.scenario.export.simulate_on_client_core import ClientPhysics
from vimp_tui.scenario.export.simulate_on_host_core import HostPhysics
from vimp_tui.scenario.export.tick_search import SearchResult, search
from vimp_tui.scenario.export.to_scenario import to_scenario
from vimp_tui.scenario.format import Scenario
from vimp_tui.scenario.sim.core_trace import Trace, trace_every_tick
from vimp_tui.scenario.sim.vimp_sim import VimpSim
from vimp_tui.text import counted, sanitize

MAX_REPAIRS = 8
# How the summary words the short names that a scenario stores in `meta.unknown`.
_UNKNOWN_IN_WORDS = {"seed": "the room's random seed", "map": "the map's name"}


@dataclass
class ScenarioBuilder:
    """A scenario in the making. `notes` are sentences for the user."""

    segment: Segment
    seed: int | None = None
    part: int = 1  # its place among the capture's segments
    source: str = "estimate"
    fitted: SearchResult | None = None
    replay: ReplayComparison | None = None
    notes: list[str] = field(default_factory=list)
    round_ticks: int | None = None

    def fit(
        self, deadline: float = math.inf, progress: Callable[[float], object] = lambda _: None
    ) -> None:
        """Does steps 1 to 4 of the package's docstring. `progress` gets the share that is done."""
        segment = self.segment
        progress(0)
        estimate(segment)
        try:
            with closing(ClientPhysics(segment)) as physics:
                if physics.predicts:
                    self.fitted = search(segment, physics, 0, deadline, progress)
                    self.source = "fit"
                elif any(participant.states for participant in segment.participants):
                    self.notes.append("the core does not predict, so ticks are from send times")
        except CoreError as error:
            estimate(segment)
            self.notes.append(f"ticks are from send times, since {error}")
        if self.fitted and not self.fitted.finished:
            self.source = "partial fit"
            self.notes.append("the fit ran out of time; `vimp-tui scenario export` takes longer")
        segment.ticks = {seq: round(tick) for seq, tick in segment.ticks.items()}
        unacknowledged_ticks.place_ops(segment)
        progress(1)
        align_round_timers.start_at_zero(segment, self.seed is not None)
        self.round_ticks = align_round_timers.align_rounds(segment)

    def repair(
        self, runner: VimpSim, progress: Callable[[ReplayComparison], object] = lambda _: None
    ) -> None:
        """Does step 5. `progress` gets each replay that is the best so far.

        A kill that is mended restarts a round in the next run, which gives more to mend.
        """
        segment = self.segment
        trace = trace_every_tick(runner, self.scenario())
        self.replay = compare(segment, trace)
        if crash := trace.result.crash:
            self.replay = None
            self.notes.append(f"it crashes the runner: {crash}")
            return
        for _ in range(MAX_REPAIRS):
            progress(self.replay)
            if self.replay.parted_at is None:
                return
            frame_ticks, op_ticks = segment.ticks, {op: op.tick for op in segment.ops}
            mended = self._mend(runner, trace)
            replay = compare(segment, mended) if mended else None
            if not (mended and replay and _better(replay, self.replay)):
                segment.ticks = frame_ticks
                for op, tick in op_ticks.items():
                    op.tick = tick
                return
            trace, self.replay, self.source = mended, replay, "repair"

    def _mend(self, runner: VimpSim, trace: Trace) -> Trace | None:
        """Searches the ticks again, and gives the new run, unless that fails or crashes."""
        segment = self.segment
        first = int(next(iter(segment.ticks.values())))
        try:
            with closing(HostPhysics(segment, trace, first)) as physics:
                search(segment, physics, first)
        except CoreError as error:
            self.notes.append(f"nothing could be repaired, since {error}")
            return None
        unacknowledged_ticks.keep_order(segment)
        mended = trace_every_tick(runner, self.scenario())
        return None if mended.result.crash else mended

    def scenario(self) -> Scenario:
        return to_scenario(self.segment, self.seed, self.round_ticks)

    def meta(self) -> dict[str, Any]:
        segment, replay = self.segment, self.replay
        meta: dict[str, Any] = {"source": "vimp-tui", "game": segment.game.id}
        meta |= {"ticksFrom": self.source, "unknown": self._unknown(), "notes": self.notes}
        if segment.host_died:
            meta["hostDied"] = True
        if self.fitted:
            meta["fit"] = {"frames": self.fitted.compared, "matched": self.fitted.matched}
        if replay:
            errors = {"medianError": replay.median, "largestError": replay.largest}
            meta["replay"] = {"partsAtTick": replay.parted_at}
            meta["replay"] |= {name: round(error, 4) for name, error in errors.items()}
        return meta | {"frameTicks": _noted_ticks(segment)}

    def summary(self, scenario: Scenario | None = None) -> str:
        """One line for the user. A caller that already has the `scenario` may pass it."""
        segment, scenario = self.segment, scenario or self.scenario()
        players = counted(len(scenario["participants"]), "player")
        inputs = counted(len(scenario["timeline"]), "input")
        seconds = scenario["ticks"] * segment.step_ms / 1000
        place = f"the map {segment.map_name}" if segment.map_name else "an unknown map"
        parts = [f"{inputs} by {players} in {seconds:.1f} s on {place}"]
        if self.replay:
            parts.append(str(self.replay))
        elif self.fitted and self.fitted.compared:
            share = self.fitted.matched / self.fitted.compared
            parts.append(f"they reproduce the players' movement in {share:.0%} of the frames")
            parts.append("not checked with vimp-sim")
        if unknown := [_UNKNOWN_IN_WORDS.get(name, name) for name in self._unknown()]:
            parts.append(f"missing from the capture: {', '.join(unknown)}")
        return sanitize("; ".join([*parts, *self.notes]), 1000)

    def _unknown(self) -> list[str]:
        segment = self.segment
        gaps = {
            "seed": self.seed is None,
            "map": segment.map_name is None,
            f"other players ({', '.join(sorted(segment.others)[:8])})": segment.others,
            "the match before the capture began": segment.midway,
        }
        return [name for name, missing in gaps.items() if missing]


def _better(new: ReplayComparison, old: ReplayComparison) -> bool:
    def score(comparison: ReplayComparison) -> float:
        return sum(math.log(min(error, 1000) + 0.001) for error in comparison.errors.values())

    return score(new) < score(old) - 1


def _noted_ticks(segment: Segment) -> dict[str, Any]:
    """Which tick each recorded frame shows, from `seq` on, so that a replay can be compared."""
    first, last = min(segment.ticks, default=0), max(segment.ticks, default=-1)
    seqs = range(first, min(last + 1, first + 16 * len(segment.ticks)))
    return {"seq": first, "ticks": [segment.ticks.get(seq) for seq in seqs]}
