"""The way in which a scenario fails, which a smaller one must keep: in `vimp-sim`, or locally."""

from typing import NamedTuple

from vimp_tui.scenario.faults import Fault
from vimp_tui.scenario.format import Scenario
from vimp_tui.scenario.local_run import LocalRunner
from vimp_tui.scenario.sim.vimp_sim import Crash, SimResult, VimpSim


class SimFailure(NamedTuple):
    """A failure in `vimp-sim`: one crash, or else one invariant."""

    runner: VimpSim
    crash: Crash | None = None
    invariant: str | None = None

    def is_in(self, result: SimResult) -> bool:
        if self.crash:
            return result.crash is not None and result.crash.signature == self.crash.signature
        return self.invariant in result.failed

    def is_shown_by(self, scenario: Scenario) -> bool:
        return self.is_in(self.runner.run(scenario))

    def __str__(self) -> str:
        return f"crashes with {self.crash}" if self.crash else f"fails {self.invariant}"


class LocalFailure(NamedTuple):
    """A fault in a local match."""

    runner: LocalRunner
    fault: Fault

    @property
    def crash(self) -> Crash | None:
        fault = self.fault
        if fault.kind not in ("crash", "hang"):
            return None
        stack = [line for line in fault.details if line.startswith("at ")]
        return Crash(fault.message.removeprefix("the host threw "), stack)

    @property
    def invariant(self) -> str | None:
        return self.fault.check

    def is_shown_by(self, scenario: Scenario) -> bool:
        fault = self.fault
        return bool(self.runner.find(scenario, fault.kind, lambda each: each.id == fault.id))

    def __str__(self) -> str:
        if crash := self.crash:
            return f"crashes with {crash}"
        return f"fails {self.fault.check or self.fault.kind}: {self.fault.message}"


Failure = SimFailure | LocalFailure
