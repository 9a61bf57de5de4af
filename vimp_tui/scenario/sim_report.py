"""Describes what scenarios have shown, as lines for a person and as JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

from vimp_tui.scenario.export.replay_comparison import ReplayComparison, distance
from vimp_tui.scenario.sim.vimp_sim import SimResult
from vimp_tui.scenario.suite import ScenarioOutcome
from vimp_tui.scenario.validate import AFTER_A_MAP_CHANGE
from vimp_tui.text import counted, sanitize

SHOWN_LINES = 4  # of one invariant's violations, or of a stack
ERROR_ROWS = 20


def lines(outcome: ScenarioOutcome, replay: ReplayComparison | None) -> Iterator[str]:
    if outcome.sim:
        yield from _invariants(outcome.sim, outcome, failed_only=False)
    yield from _faults(outcome)
    if replay:
        yield from _errors(replay)
    yield _verdict(outcome)


def suite_lines(outcome: ScenarioOutcome) -> Iterator[str]:
    """One line for a scenario among many, and what is wrong with it."""
    status = "pass" if outcome.verdict == "passed" else "FAIL"
    yield f"{status}  {sanitize(outcome.path)}"
    yield from (f"      {line}" for line in problem_lines(outcome))
    yield from (f"      warning: {warning}" for warning in warnings(outcome))


def problem_lines(outcome: ScenarioOutcome) -> Iterator[str]:
    if outcome.sim:
        yield from _invariants(outcome.sim, outcome, failed_only=True)
    yield from _faults(outcome)


def suite_verdict(outcomes: Sequence[ScenarioOutcome]) -> str:
    failed = sum(each.verdict != "passed" for each in outcomes)
    if failed:
        return f"failed: {failed} of {counted(len(outcomes), 'scenario')}"
    return f"passed: {counted(len(outcomes), 'scenario')}"


def _invariants(result: SimResult, outcome: ScenarioOutcome, failed_only: bool) -> Iterator[str]:
    for each in result.invariants:
        status: str = each.status
        if status == "fail":
            status = "note" if each.name in outcome.tolerated else "FAIL"
        if failed_only and status != "FAIL":
            continue
        yield f"{status}  {each.id:2} {sanitize(each.name, 40):17} {sanitize(each.title, 100)}"
        yield from (f"         {sanitize(line, 300)}" for line in each.violations[:SHOWN_LINES])
        if more := each.violations[SHOWN_LINES:]:
            yield f"         and {len(more)} more"
    if (crash := result.crash) and not any(each.kind == "crash" for each in outcome.faults):
        yield crash.error
        yield from (f"    {line}" for line in crash.stack[:SHOWN_LINES])


def _faults(outcome: ScenarioOutcome) -> Iterator[str]:
    for fault in outcome.faults:
        status = "known" if fault.id in outcome.tolerated else "FAIL"
        yield f"{status}  {fault.id}, at tick {fault.tick}: {sanitize(fault.message)}"
        if status == "FAIL":
            yield from (f"      {sanitize(line)}" for line in fault.details)


def _verdict(outcome: ScenarioOutcome) -> str:
    result = outcome.sim
    if outcome.verdict == "crashed":
        if result and result.crash:
            return "crashed: the runner died before it could check any invariant"
        return "crashed: the host died in a local match"
    if outcome.failed_names:
        return sanitize(f"failed: {', '.join(outcome.failed_names)}")
    statuses = [each.status for each in result.invariants] if result else []
    parts = (
        [f"{statuses.count('pass')} invariants hold, {statuses.count('skip')} skipped"]
        if statuses
        else []
    )
    if outcome.checks:
        held = sum(each.status == "pass" for each in outcome.checks)
        parts.append(f"{held} of our checks hold")
    if outcome.faults:
        parts.append(counted(len(outcome.faults), "known fault"))
    if (tick := _unplayed_from(outcome)) is not None:
        return f"passed up to the map change at tick {tick}: {'; '.join(parts)}"
    return f"passed: {'; '.join(parts)}"


def _unplayed_from(outcome: ScenarioOutcome) -> int | None:
    """The tick of a map change, after which only a local match goes on."""
    return outcome.sim.map_changed_at if outcome.sim and not outcome.checks else None


def warnings(outcome: ScenarioOutcome) -> list[str]:
    if (tick := _unplayed_from(outcome)) is None:
        return outcome.warnings
    return [*outcome.warnings, f"the map changed at tick {tick}; {AFTER_A_MAP_CHANGE}"]


def _errors(replay: ReplayComparison) -> Iterator[str]:
    seconds = replay.by_second()
    last = max(seconds, default=-1)
    width = last // ERROR_ROWS + 1
    yield "\nlargest distance from the recorded match"
    for start in range(0, last + 1, width):
        if errors := [seconds[each] for each in range(start, start + width) if each in seconds]:
            yield f"{start:5} s  {distance(max(errors))}"
    yield f"{replay}\n"


def suite_json(outcomes: Sequence[ScenarioOutcome]) -> dict[str, Any]:
    return {
        "version": 1,
        "passed": all(each.verdict == "passed" for each in outcomes),
        "scenarios": [{"path": str(each.path)} | as_json(each, None) for each in outcomes],
    }


def as_json(outcome: ScenarioOutcome, replay: ReplayComparison | None) -> dict[str, Any]:
    result = outcome.sim or SimResult()
    fields: dict[str, Any] = {
        "version": 1,
        "passed": outcome.verdict == "passed",
        "verdict": outcome.verdict,
        "invariants": result.invariants,
        "crash": result.crash,
        "warnings": warnings(outcome),
        "faults": outcome.faults,
        "checks": outcome.checks,
    }
    if replay:
        fields["against"] = {
            "parts_at_tick": replay.parted_at,
            "median_error": replay.median,
            "largest_error": replay.largest,
            "errors": [*replay.errors.items()],
        }
    return fields
