"""Compares a run with an earlier one. The comparison is reported, and never changes the verdict."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from vimp_tui.checks.results import CheckResult
from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_json
from vimp_tui.report.comparison import Change, Comparison
from vimp_tui.report.gameplay_comparison import compare_gameplay
from vimp_tui.report.shared_formatting import headline, number, percent
from vimp_tui.swarm.metrics.definitions import METRICS
from vimp_tui.swarm.result import (
    VERSION,
    Capacity,
    Distribution,
    Result,
    StageResult,
    ThresholdResult,
)
from vimp_tui.text import counted

MAX_BYTES = 64 << 20

Outcome = CheckResult | ThresholdResult


class _Margin(NamedTuple):
    """How far two healthy runs may differ. A change must pass both the ratio and the floor."""

    ratio: float
    floor: float = 0

    def is_passed(self, a: float, b: float) -> bool:
        return max(a, b) > min(a, b) * self.ratio and abs(a - b) > self.floor


TIME, FRAME_RATE, CAPACITY = _Margin(1.25, 10), _Margin(1.05), _Margin(1.1)
PERCENT, ERRORS = _Margin(1.5, 0.5), _Margin(1.5)
BY_MEAN = {
    # Frames come in a few sizes, and chance decides at which of them a percentile lies.
    "frame_bytes": _Margin(1.25, 10),
    # CPU time varies much with what else a machine does.
    "host_step_ms": _Margin(2, 0.5),
    "server_cpu": _Margin(2, 10),
    "server_memory": _Margin(1.5, 10),
}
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
    changes = [
        *_capacity_changes(old.capacity, new.capacity),
        *_status_changes([*old.checks, *old.thresholds], [*new.checks, *new.thresholds]),
        *_measured_changes(old, new),
    ]
    notes = []
    for one, other in _stage_pairs(old.stages, new.stages):
        changes += _stage_changes(one, other)
    if missing := _unmatched_stages(old.stages, new.stages):
        notes.append(f"Stages that only one run had were not compared: those of {missing} bots.")
    of_gameplay, gameplay_notes = compare_gameplay(old.gameplay, new.gameplay)
    changes += of_gameplay
    if old.passed and not new.passed and not any(each.direction == "worse" for each in changes):
        # Such as a run that measured nothing, or one that failed a check that is new.
        changes.append(Change("worse", "verdict", old.verdict, new.verdict))
    changes.sort(key=lambda change: ("worse", "changed", "better").index(change.direction))
    alike = _games(old) == _games(new) and old.bots.started == new.bots.started
    caveats = [] if alike else [f"That run was different: {headline(old)}."]
    return Comparison(f"the run of {old.started}", changes, caveats, notes + gameplay_notes)


def _change(name: str, before: str, after: str, is_worse: bool) -> Change:
    return Change("worse" if is_worse else "better", name, before, after)


def _games(result: Result) -> list[str]:
    return sorted(room.game for room in result.rooms)


def _capacity_changes(old: Capacity | None, new: Capacity | None) -> Iterator[Change]:
    """Only a load that one server held and the other did not is evidence."""
    if old is None or new is None or not CAPACITY.is_passed(old.holds, new.holds):
        return
    less, more = sorted((old, new), key=lambda each: each.holds)
    if less.breaks_at is not None and less.breaks_at <= more.holds and less.limit != "generator":
        yield _change("capacity", str(old.holds), counted(new.holds, "bot"), less is new)


def _stage_pairs(
    old: Sequence[StageResult], new: Sequence[StageResult]
) -> Iterator[tuple[StageResult, StageResult]]:
    """Each stage with the earlier run's stage of as many bots, in turn if there are several."""
    if len(old) == len(new) == 1:
        return  # it is the whole run
    unpaired = list(old)
    for stage in new:
        if match := next((each for each in unpaired if each.bots == stage.bots), None):
            unpaired.remove(match)
            yield match, stage


def _unmatched_stages(old: Sequence[StageResult], new: Sequence[StageResult]) -> str:
    if max(len(old), len(new)) < 2:
        return ""
    return ", ".join(map(str, sorted({each.bots for each in old} ^ {each.bots for each in new})))


def _stage_changes(old: StageResult, new: StageResult) -> Iterator[Change]:
    # A stage's own thresholds are named after it, and are among the run's.
    of_run = [each for each in new.thresholds if not each.name.endswith(f"stage {new.number}")]
    for change in (*_status_changes(old.thresholds, of_run), *_measured_changes(old, new)):
        yield replace(
            change, name=f"stage {new.number} ({counted(new.bots, 'bot')}): {change.name}"
        )


def _status_changes(old: Iterable[Outcome], new: Iterable[Outcome]) -> Iterator[Change]:
    before = {each.name: each.status for each in old}
    for each in new:
        was = before.get(each.name, each.status)
        if (each.status == "fail" and was != "fail") or (was, each.status) == ("fail", "pass"):
            yield _change(each.name, was, each.status, each.status == "fail")


def _measured_changes(old: Result | StageResult, new: Result | StageResult) -> Iterator[Change]:
    """Leaves out gameplay, which has tests of its own, and the metrics of a later release."""
    for name in METRICS:
        before, after = percent(old, name), percent(new, name)
        if before is not None and after is not None and PERCENT.is_passed(before, after):
            yield _change(name, f"{number(before)}%", f"{number(after)}%", after > before)
    errors = [run.counters.get("bot_errors", 0) for run in (old, new)]
    if ERRORS.is_passed(*errors):
        yield _change("bot_errors", str(errors[0]), str(errors[1]), errors[1] > errors[0])
    for name, distribution in new.metrics.items():
        if name in METRICS and name in old.metrics and not METRICS[name].of_gameplay:
            yield from _distribution_changes(name, old.metrics[name], distribution)


def _distribution_changes(name: str, old: Distribution, new: Distribution) -> Iterator[Change]:
    is_rate = METRICS[name].unit == "frames/s"
    if is_rate or name in BY_MEAN:
        figures, margin = ["mean"], BY_MEAN.get(name, FRAME_RATE)
    else:
        samples = min(old.count, new.count)
        figures, margin = [each for each, least in MIN_SAMPLES.items() if samples >= least], TIME
    for figure in figures:
        before, after = getattr(old, figure), getattr(new, figure)
        if margin.is_passed(before, after):
            growth = f" ({after / before - 1:+.0%})" if before else ""
            worse = (after < before) == is_rate
            yield _change(f"{name}.{figure}", number(before), number(after) + growth, worse)
