"""Compares a run with an earlier one. The comparison is reported, and never changes the verdict."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_json
from vimp_tui.report.comparison import Change, Comparison
from vimp_tui.report.gameplay_comparison import compare_gameplay
from vimp_tui.report.shared_formatting import headline, number, percent
from vimp_tui.swarm.metrics.definitions import METRICS
from vimp_tui.swarm.result import VERSION, Distribution, Result

MAX_BYTES = 64 << 20

# Two healthy runs differ too. A change must pass both a ratio and a floor.
TIME_RATIO, TIME_FLOOR_MS = 1.25, 10
RATE_RATIO = 1.05
SIZE_RATIO, SIZE_FLOOR_BYTES = 1.25, 10
STEP_RATIO, STEP_FLOOR_MS = 2, 0.5  # CPU time varies much with what else a machine does
COUNT_RATIO, PERCENT_FLOOR = 1.5, 0.5
# A percentile of fewer samples than this is only their largest few.
MIN_SAMPLES = {"p50": 5, "p95": 100, "p99": 500}


class _ResultVersion(msgspec.Struct):
    """The version of a result, which can be read whatever its other fields are."""

    version: int


def read_baseline(path: Path) -> Result:
    try:
        if (version := read_json(path, _ResultVersion, MAX_BYTES).version) <= VERSION:
            return read_json(path, Result, MAX_BYTES)
    except UsageError as error:
        raise UsageError(f"{error}; give a file written by `swarm --json`") from error
    raise UsageError(f"{path} is a result of version {version}; update vimp-tui to read it")


def compare(old: Result, new: Result) -> Comparison:
    changes = [*_status_changes(old, new), *_counter_changes(old, new)]
    changes += _metric_changes(old.metrics, new.metrics)
    of_gameplay, notes = compare_gameplay(old.gameplay, new.gameplay)
    changes += of_gameplay
    changes.sort(key=lambda change: ("worse", "changed", "better").index(change.direction))
    alike = _games(old) == _games(new) and old.bots.started == new.bots.started
    caveats = [] if alike else [f"That run was different: {headline(old)}."]
    return Comparison(f"the run of {old.started}", changes, caveats, notes)


def _change(name: str, before: str, after: str, is_worse: bool) -> Change:
    return Change("worse" if is_worse else "better", name, before, after)


def _metric_changes(
    old: Mapping[str, Distribution], new: Mapping[str, Distribution]
) -> Iterator[Change]:
    """Leaves out gameplay, which has tests of its own, and the metrics of a later release."""
    for name, after in new.items():
        if name in METRICS and not METRICS[name].of_gameplay and (before := old.get(name)):
            yield from _distribution_changes(name, before, after)


def _games(result: Result) -> list[str]:
    return sorted(room.game for room in result.rooms)


def _status_changes(old: Result, new: Result) -> Iterator[Change]:
    before, after = (
        {each.name: each.status for each in run.checks}
        | {each.name: each.status for each in run.thresholds}
        for run in (old, new)
    )
    for name, status in after.items():
        was = before.get(name, status)
        if (status == "fail" and was != "fail") or (was, status) == ("fail", "pass"):
            yield _change(name, was, status, status == "fail")


def _counter_changes(old: Result, new: Result) -> Iterator[Change]:
    for name in METRICS:
        before, after = percent(old, name), percent(new, name)
        if before is None or after is None:
            continue
        if _differ(before, after, COUNT_RATIO, PERCENT_FLOOR):
            yield _change(name, f"{number(before)}%", f"{number(after)}%", after > before)
    errors = [run.counters.get("bot_errors", 0) for run in (old, new)]
    if _differ(errors[0], errors[1], COUNT_RATIO, 0):
        yield _change("bot_errors", str(errors[0]), str(errors[1]), errors[1] > errors[0])


def _distribution_changes(name: str, old: Distribution, new: Distribution) -> Iterator[Change]:
    is_rate = METRICS[name].unit == "frames/s"
    if is_rate:
        figures, ratio, floor = ["mean"], RATE_RATIO, 0.0
    elif METRICS[name].unit == "bytes":
        # Frames come in a few sizes, and chance decides at which of them a percentile lies.
        figures, ratio, floor = ["mean"], SIZE_RATIO, SIZE_FLOOR_BYTES
    elif name == "host_step_ms":
        figures, ratio, floor = ["mean"], STEP_RATIO, STEP_FLOOR_MS
    else:
        figures = [
            each for each, least in MIN_SAMPLES.items() if min(old.count, new.count) >= least
        ]
        ratio, floor = TIME_RATIO, TIME_FLOOR_MS
    for figure in figures:
        before, after = getattr(old, figure), getattr(new, figure)
        if _differ(before, after, ratio, floor):
            growth = f" ({after / before - 1:+.0%})" if before else ""
            worse = (after < before) == is_rate
            yield _change(f"{name}.{figure}", number(before), number(after) + growth, worse)


def _differ(a: float, b: float, ratio: float, floor: float) -> bool:
    return max(a, b) > min(a, b) * ratio and abs(a - b) > floor
