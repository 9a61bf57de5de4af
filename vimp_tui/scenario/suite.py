"""Runs scenarios as a regression suite: in a local match with our checks, and in `vimp-sim`."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from vimp_tui.checks import CheckResult
from vimp_tui.errors import UsageError
from vimp_tui.local.exact_scenario import ALL_TICKS
from vimp_tui.scenario.faults import Fault
from vimp_tui.scenario.format import ALSO_CHECK, SUFFIX, Scenario, read_scenario, section
from vimp_tui.scenario.local_run import LocalRunner, NotPlayable
from vimp_tui.scenario.sim.vimp_sim import SimResult


@dataclass
class ScenarioOutcome:
    """What one scenario has shown. `sim` is None if `vimp-sim` did not run it.

    `tolerated` has the ids of faults, and the names of invariants, that do not fail it.
    """

    path: Path
    sim: SimResult | None = None
    faults: list[Fault] = field(default_factory=list)
    checks: list[CheckResult] = field(default_factory=list)
    tolerated: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)

    @property
    def new_faults(self) -> list[Fault]:
        return [fault for fault in self.faults if fault.id not in self.tolerated]

    @property
    def failed_names(self) -> list[str]:
        """The runner's invariants, and then what only a local match has shown."""
        invariants = self.sim.failed if self.sim else []
        names = [name for name in invariants if name not in self.tolerated]
        return [*dict.fromkeys(names + [each.check or each.kind for each in self.new_faults])]

    @property
    def verdict(self) -> Literal["passed", "failed", "crashed"]:
        crashes = [fault for fault in self.faults if fault.kind in ("crash", "hang")]
        if any(fault.id not in self.tolerated for fault in crashes):
            return "crashed"
        if self.sim and self.sim.crash and not crashes:
            return "crashed"
        return "failed" if self.failed_names else "passed"


def scenario_files(paths: Iterable[Path]) -> list[Path]:
    """The files, and the scenarios in the folders at any depth."""
    files: list[Path] = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
        elif found := [*_scenarios_in(path)]:
            files += found
        else:
            raise UsageError(f"{path} holds no scenario; `vimp-tui fuzz` and --record make them")
    return [*dict.fromkeys(files)]


def needs_local_match(scenario: Scenario) -> bool:
    """Whether a pass in `vimp-sim` alone would say too little."""
    return ALL_TICKS in scenario or ALSO_CHECK in scenario or "finding" in section(scenario, "meta")


def run_scenario(
    path: Path,
    scenario: Scenario,
    local: LocalRunner | None,
    simulate: Callable[[Scenario], SimResult] | None,
    known: Collection[str],
) -> ScenarioOutcome:
    """One of `local` and `simulate` may be None."""
    outcome = ScenarioOutcome(path)
    try:
        if local:
            outcome.faults, outcome.checks = local.run(scenario)
    except NotPlayable as error:
        if simulate is None or needs_local_match(scenario) or (local and local.user_checks):
            raise UsageError(f"{path} cannot be played in a local match: {error}") from None
        outcome.warnings.append(f"our own checks were not run: {error}")
    if simulate and not any(fault.kind == "hang" for fault in outcome.faults):
        outcome.sim = simulate(scenario)
    accepted = [fault for fault in outcome.faults if fault.is_among(known)]
    outcome.tolerated = {*known, *(each.id for each in accepted)}
    outcome.tolerated |= {each.check for each in accepted if each.check}
    if any(fault.kind == "nondeterminism" for fault in accepted):
        outcome.tolerated.add("determinism")
    if outcome.sim and (finding := section(scenario, "meta", "finding")):
        # A finding ends at its fault, which can fail other invariants of the runner by accident.
        outcome.tolerated |= {*outcome.sim.failed} - {finding.get("check"), "determinism"}
    return outcome


def _scenarios_in(folder: Path) -> Iterator[Path]:
    """Other JSON is passed over. A file that is not JSON is not, since it may be a broken test."""
    for path in sorted(folder.rglob("*.json")):
        if "node_modules" in path.relative_to(folder).parts or not path.is_file():
            continue
        if path.name.endswith(SUFFIX) or _is_scenario(read_scenario(path)):
            yield path


def _is_scenario(content: object) -> bool:
    """The runner's report has participants too."""
    return isinstance(content, dict) and "participants" in content and "invariants" not in content
