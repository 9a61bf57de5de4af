"""One stretch on its way to being a scenario: fitted, repaired and described."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from vimp_tui.errors import CoreError
from vimp_tui.recording.scenario import placing, timeline
from vimp_tui.recording.scenario.compare import Comparison, compare
from vimp_tui.recording.scenario.document import Scenario
from vimp_tui.recording.scenario.estimate import estimate
from vimp_tui.recording.scenario.host import Host
from vimp_tui.recording.scenario.predictor import Predictor
from vimp_tui.recording.scenario.runner import Runner
from vimp_tui.recording.scenario.search import Searched, search
from vimp_tui.recording.scenario.stretch import Stretch
from vimp_tui.recording.scenario.trace import trace_every_tick
from vimp_tui.text import plain

MAX_REPAIRS = 8


@dataclass
class Draft:
    """`notes` are sentences for the user."""

    stretch: Stretch
    seed: int | None = None
    source: str = "estimate"
    fitted: Searched | None = None
    replay: Comparison | None = None
    notes: list[str] = field(default_factory=list)
    round_ticks: int | None = None

    def fit(self, deadline: float = math.inf, progress: Callable[[float], object] = id) -> None:
        """`progress` gets the share that is done."""
        stretch = self.stretch
        progress(0)
        estimate(stretch)
        try:
            with closing(Predictor(stretch)) as predictor:
                if predictor.predicts:
                    self.fitted = search(stretch, predictor, 0, deadline, progress)
                    self.source = "fit"
                elif any(track.states for track in stretch.tracks):
                    self.notes.append("the core does not predict, so ticks are from send times")
        except CoreError as error:
            estimate(stretch)
            self.notes.append(f"ticks are from send times, since {error}")
        if self.fitted and not self.fitted.finished:
            self.source = "partial fit"
            self.notes.append("the fit ran out of time; `vimp-tui scenario export` takes longer")
        stretch.ticks = {seq: round(tick) for seq, tick in stretch.ticks.items()}
        placing.place_acts(stretch)
        progress(1)
        timeline.start_at_zero(stretch, self.seed is not None)
        self.round_ticks = timeline.align_rounds(stretch)

    def repair(self, runner: Runner, progress: Callable[[Comparison], object] = id) -> None:
        """Runs the scenario, mends its ticks on the host's own physics, and runs it again.

        A kill that is mended restarts a round in the next run, which gives more to mend.
        `progress` gets each replay that is the best so far.
        """
        stretch = self.stretch
        trace = trace_every_tick(runner, self.scenario())
        self.replay = compare(stretch, trace)
        if crash := trace.outcome.crash:
            self.replay = None
            self.notes.append(f"it crashes the runner: {crash}")
            return
        for _ in range(MAX_REPAIRS):
            progress(self.replay)
            if self.replay.parted_at is None:
                return
            frames, acts = stretch.ticks, [(act, act.tick) for act in stretch.acts]
            try:
                first = int(next(iter(frames.values())))
                with closing(Host(stretch, trace, first)) as host:
                    search(stretch, host, first)
                placing.keep_order(stretch)
                trace = trace_every_tick(runner, self.scenario())
            except CoreError as error:
                self.notes.append(f"nothing could be repaired, since {error}")
            else:
                if not trace.outcome.crash and _better(
                    found := compare(stretch, trace), self.replay
                ):
                    self.replay, self.source = found, "repair"
                    continue
            stretch.ticks = frames
            for act, tick in acts:
                act.tick = tick
            return

    def scenario(self) -> Scenario:
        return timeline.to_scenario(self.stretch, self.seed, self.round_ticks)

    def meta(self) -> dict[str, Any]:
        stretch, replay = self.stretch, self.replay
        meta: dict[str, Any] = {"source": "vimp-tui", "game": stretch.game.id}
        meta |= {"ticksFrom": self.source, "unknown": self._unknown(), "notes": self.notes}
        if stretch.died:
            meta["hostDied"] = True
        if self.fitted:
            meta["fit"] = {"frames": self.fitted.judged, "matched": self.fitted.matched}
        if replay:
            errors = {"medianError": replay.median, "largestError": replay.largest}
            meta["replay"] = {"partsAtTick": replay.parted_at}
            meta["replay"] |= {name: round(error, 4) for name, error in errors.items()}
        return meta | {"frameTicks": frame_ticks(stretch)}

    def summary(self, scenario: Scenario | None = None) -> str:
        """A caller that already has this draft's `scenario` may pass it."""
        stretch, scenario = self.stretch, scenario or self.scenario()
        parts = [
            f"{stretch.map_name or 'unknown map'}, {len(scenario['participants'])} guest(s), "
            f"{len(scenario['timeline'])} ops in {scenario['ticks'] * stretch.step_ms / 1000:.1f} s"
        ]
        if self.replay:
            parts.append(str(self.replay))
        elif self.fitted and self.fitted.judged:
            share = self.fitted.matched / self.fitted.judged
            parts.append(f"the core's fit matches {share:.0%} of its frames; not yet replayed")
        if unknown := self._unknown():
            parts.append(f"unknown: {', '.join(unknown)}")
        return plain("; ".join([*parts, *self.notes]), 1000)

    def _unknown(self) -> list[str]:
        stretch = self.stretch
        gaps = {
            "seed": self.seed is None,
            "map": stretch.map_name is None,
            f"other players ({', '.join(sorted(stretch.others)[:8])})": stretch.others,
            "the match before the capture began": stretch.midway,
        }
        return [name for name, missing in gaps.items() if missing]


def _better(new: Comparison, old: Comparison) -> bool:
    def score(comparison: Comparison) -> float:
        return sum(math.log(min(error, 1000) + 0.001) for error in comparison.errors.values())

    return score(new) < score(old) - 1


def frame_ticks(stretch: Stretch) -> dict[str, Any]:
    """Which tick each recorded frame shows, from `seq` on, so that a replay can be compared."""
    first, last = min(stretch.ticks, default=0), max(stretch.ticks, default=-1)
    seqs = range(first, min(last + 1, first + 16 * len(stretch.ticks)))
    return {"seq": first, "ticks": [stretch.ticks.get(seq) for seq in seqs]}
