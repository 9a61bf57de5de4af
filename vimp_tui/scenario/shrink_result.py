"""The outcome of `scenario shrink`, as a line and as JSON."""

from pathlib import Path
from typing import Self

import msgspec

from vimp_tui.scenario.failures import Failure, LocalFailure
from vimp_tui.scenario.format import Scenario
from vimp_tui.scenario.in_words import steps_in_words
from vimp_tui.scenario.shrink import Shrinker
from vimp_tui.scenario.sim.vimp_sim import Crash
from vimp_tui.text import counted


def describe_size(scenario: Scenario) -> str:
    return _size(len(scenario["participants"]), len(scenario["timeline"]), scenario["ticks"])


def _size(participants: int, ops: int, ticks: int) -> str:
    return f"{counted(participants, 'participant')}, {counted(ops, 'op')}, {counted(ticks, 'tick')}"


class ShrinkResult(msgspec.Struct, kw_only=True):
    """What a shrink has reached. `id` is that of the fault, if a local match showed it."""

    version: int = 1
    path: str
    finished: bool
    runs: int
    crash: Crash | None
    invariant: str | None
    id: str | None
    needs_its_tick: bool
    ticks: int
    participants: int
    ops: int
    steps: list[str]

    @classmethod
    def of(
        cls, path: Path, shrinker: Shrinker, failure: Failure, runs: int, needs_its_tick: bool
    ) -> Self:
        """Also after an interruption. `path` is where the best scenario is saved."""
        best = shrinker.best
        return cls(
            path=str(path),
            finished=shrinker.is_finished,
            runs=runs,
            crash=failure.crash,
            invariant=failure.invariant,
            id=failure.fault.id if isinstance(failure, LocalFailure) else None,
            needs_its_tick=needs_its_tick,
            ticks=best["ticks"],
            participants=len(best["participants"]),
            ops=len(best["timeline"]),
            steps=steps_in_words(best),
        )

    def describe(self, failure: object) -> str:
        size = _size(self.participants, self.ops, self.ticks)
        state = "" if self.finished else " so far"
        lines = [f"{self.path}: {size}{state}, after {self.runs} runs; it {failure}"]
        lines += [f"  {step}" for step in self.steps]
        if self.needs_its_tick:
            lines.append("With its last op one tick later, it does not.")
        return "\n".join(lines)
