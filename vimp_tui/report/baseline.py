"""What got worse, or better, since an earlier run. It informs; thresholds decide."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_json
from vimp_tui.report.format import headline, number, share
from vimp_tui.swarm.metrics.definitions import METRICS
from vimp_tui.swarm.result import VERSION, Distribution, Result

MAX_BYTES = 64 << 20

# Two healthy runs differ too. A change must pass both a ratio and a floor.
SLOWER, SLOWER_MS = 1.25, 10
FEWER = 1.05
MORE, MORE_POINTS = 1.5, 0.5
# A percentile of fewer samples than this is only their largest few.
SAMPLES = {"p50": 5, "p95": 100, "p99": 500}


class BaselineChange(NamedTuple):
    name: str
    before: str
    after: str
    worse: bool


class BaselineComparison(NamedTuple):
    """`caveat` says how the two runs were unlike, if they were."""

    against: str
    caveat: str
    worse: list[BaselineChange]
    better: list[BaselineChange]


class _Versioned(msgspec.Struct):
    version: int


def read_baseline(path: Path) -> Result:
    try:
        if (version := read_json(path, _Versioned, MAX_BYTES).version) <= VERSION:
            return read_json(path, Result, MAX_BYTES)
    except UsageError as error:
        raise UsageError(f"{error}; a baseline is a file written by `swarm --json`") from error
    raise UsageError(f"{path} is a result of version {version}; update vimp-tui to read it")


def compare(old: Result, new: Result) -> BaselineComparison:
    changes = [*_statuses(old, new), *_shares(old, new)]
    for name, after in new.metrics.items():
        if before := old.metrics.get(name):
            changes += _distribution(name, before, after)
    alike = all(facts(old) == facts(new) for facts in (_games, lambda run: run.bots.started))
    return BaselineComparison(
        f"the run of {old.started}",
        "" if alike else f"That run was different: {headline(old)}.",
        [change for change in changes if change.worse],
        [change for change in changes if not change.worse],
    )


def _games(result: Result) -> list[str]:
    return sorted(room.game for room in result.rooms)


def _statuses(old: Result, new: Result) -> Iterator[BaselineChange]:
    before, after = (
        {each.name: each.status for each in run.checks}
        | {each.name: each.status for each in run.thresholds}
        for run in (old, new)
    )
    for name, status in after.items():
        was = before.get(name, status)
        if (status == "fail" and was != "fail") or (was, status) == ("fail", "pass"):
            yield BaselineChange(name, was, status, status == "fail")


def _shares(old: Result, new: Result) -> Iterator[BaselineChange]:
    for name in METRICS:
        before, after = share(old, name), share(new, name)
        if before is not None and after is not None and _apart(before, after, MORE, MORE_POINTS):
            yield BaselineChange(name, f"{number(before)}%", f"{number(after)}%", after > before)
    errors = [run.counters.get("bot_errors", 0) for run in (old, new)]
    if _apart(errors[0], errors[1], MORE, 0):
        yield BaselineChange("bot_errors", str(errors[0]), str(errors[1]), errors[1] > errors[0])


def _distribution(name: str, old: Distribution, new: Distribution) -> Iterator[BaselineChange]:
    is_rate = name.endswith("_rate")
    if is_rate:
        figures, ratio, floor = ["mean"], FEWER, 0
    else:
        figures = [each for each, least in SAMPLES.items() if min(old.count, new.count) >= least]
        ratio, floor = SLOWER, SLOWER_MS
    for figure in figures:
        before, after = getattr(old, figure), getattr(new, figure)
        if _apart(before, after, ratio, floor):
            growth = f" ({after / before - 1:+.0%})" if before else ""
            worse = (after < before) == is_rate
            yield BaselineChange(f"{name}.{figure}", number(before), number(after) + growth, worse)


def _apart(a: float, b: float, ratio: float, floor: float) -> bool:
    return max(a, b) > min(a, b) * ratio and abs(a - b) > floor
