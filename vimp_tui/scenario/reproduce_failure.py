"""Makes a scenario fail as the match did, if need be by finding the timing that killed the host.

A dead host acknowledges nothing, so the ticks of the last ops are estimates, and a race needs two
of them on the very same tick.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vimp_tui.checks import CHECK_NAMES
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.scenario.failures import Failure, LocalFailure, SimFailure
from vimp_tui.scenario.faults import Fault
from vimp_tui.scenario.format import ALSO_CHECK, Op, Scenario, section
from vimp_tui.scenario.local_run import LocalRunner, NotPlayable
from vimp_tui.scenario.shrink import normalized
from vimp_tui.scenario.sim.vimp_sim import SimResult, VimpSim

NEAR = 60  # ticks: how far an estimate may be off when a host is about to die
MAX_RETIMINGS = 40


class Retiming(NamedTuple):
    """A scenario in which `op` has been moved to `tick`."""

    scenario: Scenario
    op: Op
    tick: int

    def __str__(self) -> str:
        return f"the {self.op['op']} of {self.op['who']} at tick {self.tick}, not {self.op['tick']}"


def find_failure(
    local: LocalRunner | None,
    runner: VimpSim | None,
    scenarios: list[Scenario],
    invariant: str | None,
    error: str | None,
    notify: Callable[[str], object],
) -> tuple[Scenario, Failure]:
    """The scenario to shrink, and how it fails. A local match is the quicker, where it can show it.

    What fails an invariant of `vimp-sim` is left to that, so that the result fails there too.
    """
    if invariant == "determinism" and runner is None:
        scenarios, invariant = [each | {ALSO_CHECK: "nondeterminism"} for each in scenarios], None
    found = _local_failure(local, scenarios, invariant, error) if local else None
    if found and (runner is None or not _is_also_invariant(found[1].fault)):
        return found
    if runner is None:
        raise UsageError("it does not fail in that way in a local match; nothing can be shrunk")
    try:
        scenario, failure = reproduce(runner, scenarios, invariant, error, notify)
    except UsageError:
        if found is None:
            raise
        return found
    if local and failure.crash:  # perhaps only with another timing, which was not tried locally
        return _local_failure(local, [scenario], None, error or "") or (scenario, failure)
    return scenario, failure


def _local_failure(
    local: LocalRunner, scenarios: list[Scenario], invariant: str | None, error: str | None
) -> tuple[Scenario, LocalFailure] | None:
    for scenario in scenarios:
        try:
            faults = local.run(scenario).faults
        except NotPlayable:
            continue
        died = not invariant and bool(section(scenario, "meta").get("hostDied"))
        crashes = [each for each in faults if each.kind in ("crash", "hang")]
        if invariant:
            faults = [each for each in faults if invariant in (each.check, each.kind, each.id)]
        elif error is not None or died:
            faults = [
                each for each in crashes if (error or "") in " ".join([each.message, *each.details])
            ]
        else:  # the finding that it was saved for, a crash, or a check of the user's, in that order
            id = section(scenario, "meta", "finding").get("id")
            faults.sort(
                key=lambda each: (each.id != id, each not in crashes, each.check in CHECK_NAMES)
            )
        if faults:
            return scenario, LocalFailure(local, faults[0])
    return None


def _is_also_invariant(fault: Fault) -> bool:
    return fault.check in CHECK_NAMES[: CHECK_NAMES.index("determinism")]


def reproduce(
    runner: VimpSim,
    scenarios: list[Scenario],
    invariant: str | None,
    error: str | None,
    notify: Callable[[str], object],
) -> tuple[Scenario, SimFailure]:
    """The first of `scenarios` that fails as wanted. A host that died makes that a crash."""
    for scenario in scenarios:
        died = not invariant and bool(section(scenario, "meta").get("hostDied"))
        wanted = error or ("" if died else None)
        result = runner.run(scenario)
        if failure := _failure(runner, result, invariant, wanted):
            return scenario, failure
        if wanted is not None:
            notify("with its ticks as they are the runner survives; trying others for the last ops")
            for retiming in retimings(scenario):
                if failure := _failure(runner, runner.run(retiming.scenario), None, wanted):
                    notify(f"found it: {retiming}")
                    return retiming.scenario, failure
            hint = (
                f"; --invariant {result.failed[0]} shrinks what does fail" if result.failed else ""
            )
            crash = f"a crash with {error!r}" if error else "a crash like the host's"
            raise UsageError(f"no timing of the last ops gives {crash}{hint}")
    problem = f"{invariant} does not fail" if invariant else "no invariant fails"
    raise UsageError(f"{problem} in vimp-sim, so there is nothing to shrink")


def _failure(
    runner: VimpSim, result: SimResult, invariant: str | None, error: str | None
) -> SimFailure | None:
    if invariant:
        names = [each.name for each in result.invariants]
        if names and invariant not in (*names, *CHECK_NAMES):
            raise UsageError(
                unknown_name("invariant", invariant, dict.fromkeys((*names, *CHECK_NAMES)))
            )
        return SimFailure(runner, invariant=invariant) if invariant in result.failed else None
    if crash := result.crash:
        return (
            SimFailure(runner, crash)
            if (error or "") in " ".join([crash.error, *crash.stack])
            else None
        )
    return (
        SimFailure(runner, invariant=result.failed[0]) if result.failed and error is None else None
    )


def retimings(scenario: Scenario) -> Iterator[Retiming]:
    """Each has one op moved to directly follow another; the likeliest come first."""
    frames = section(scenario, "meta", "frameTicks").get("ticks")
    scenario = normalized(scenario)
    ops: list[Op] = scenario["timeline"]
    shown = [tick for tick in frames if isinstance(tick, int)] if isinstance(frames, list) else []
    death = max(shown, default=ops[-1]["tick"] if ops else 0)
    last = [
        index
        for index, op in enumerate(ops)
        if abs(op["tick"] - death) <= NEAR and op["op"] in ("join", "leave", "vote", "chat")
    ]

    def unlikelihood(pair: tuple[int, int]) -> tuple[bool, int]:
        moved, anchor = (ops[index] for index in pair)
        distance = abs(moved["tick"] - anchor["tick"]) + abs(anchor["tick"] - death)
        return moved["op"] != "leave" or anchor["op"] == "leave", distance

    pairs = sorted(itertools.permutations(last, 2), key=unlikelihood)
    found = (_moved(scenario, *pair) for pair in pairs)
    return itertools.islice(filter(None, found), MAX_RETIMINGS)


def _moved(scenario: Scenario, index: int, anchor: int) -> Retiming | None:
    """None if that would change the order of what one participant did."""
    ops: list[Op] = scenario["timeline"]
    op, tick = ops[index], ops[anchor]["tick"]
    passed = ops[index + 1 : anchor + 1] if index < anchor else ops[anchor + 1 : index]
    own = [each for each in passed if each.get("who") == op["who"]]
    if any(each["op"] not in ("key", "aim") for each in own) or (own and op["op"] == "join"):
        return None
    timeline = []
    for place, each in enumerate(ops):
        if place != index and not (op["op"] == "leave" and any(each is late for late in own)):
            timeline.append(each)
        if place == anchor:
            timeline.append(op | {"tick": tick})
    return Retiming(scenario | {"timeline": timeline}, op, tick) if timeline != ops else None
