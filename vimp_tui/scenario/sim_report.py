"""Describes a run of `vimp-sim`, as lines for a person and as JSON."""

from collections.abc import Iterator
from typing import Any

from vimp_tui.scenario.export.replay_comparison import ReplayComparison, distance
from vimp_tui.scenario.sim.vimp_sim import SimResult
from vimp_tui.scenario.validate import AFTER_A_MAP_CHANGE
from vimp_tui.text import sanitize

SHOWN_LINES = 4  # of one invariant's violations, or of a stack
ERROR_ROWS = 20


def lines(result: SimResult, replay: ReplayComparison | None) -> Iterator[str]:
    yield from _invariants(result)
    if replay:
        yield from _errors(replay)
    yield _verdict(result)


def _invariants(result: SimResult) -> Iterator[str]:
    for each in result.invariants:
        status = "FAIL" if each.status == "fail" else each.status
        yield f"{status}  {each.id:2} {sanitize(each.name, 40):17} {sanitize(each.title, 100)}"
        yield from (f"         {sanitize(line, 300)}" for line in each.violations[:SHOWN_LINES])
        if more := each.violations[SHOWN_LINES:]:
            yield f"         and {len(more)} more"
    if crash := result.crash:
        yield crash.error
        yield from (f"    {line}" for line in crash.stack[:SHOWN_LINES])


def _verdict(result: SimResult) -> str:
    if result.crash:
        return "crashed: the runner died before it could check any invariant"
    if result.failed:
        return sanitize(f"failed: {', '.join(result.failed)}")
    statuses = [each.status for each in result.invariants]
    counts = f"{statuses.count('pass')} invariants hold, {statuses.count('skip')} skipped"
    if (tick := result.map_changed_at) is not None:
        return f"passed up to the map change at tick {tick}: {counts}"
    return f"passed: {counts}"


def warnings(result: SimResult) -> list[str]:
    tick = result.map_changed_at
    return [] if tick is None else [f"the map changed at tick {tick}; {AFTER_A_MAP_CHANGE}"]


def _errors(replay: ReplayComparison) -> Iterator[str]:
    seconds = replay.by_second()
    last = max(seconds, default=-1)
    width = last // ERROR_ROWS + 1
    yield "\nlargest distance from the recorded match"
    for start in range(0, last + 1, width):
        if errors := [seconds[each] for each in range(start, start + width) if each in seconds]:
            yield f"{start:5} s  {distance(max(errors))}"
    yield f"{replay}\n"


def as_json(result: SimResult, replay: ReplayComparison | None) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "version": 1,
        "passed": result.verdict == "passed",
        "verdict": result.verdict,
        "invariants": result.invariants,
        "crash": result.crash,
        "warnings": warnings(result),
    }
    if replay:
        fields["against"] = {
            "parts_at_tick": replay.parted_at,
            "median_error": replay.median,
            "largest_error": replay.largest,
            "errors": [*replay.errors.items()],
        }
    return fields
