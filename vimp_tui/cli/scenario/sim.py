import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import asyncclick as click

from vimp_tui.cli.duration_option import DurationType
from vimp_tui.cli.options import json_option
from vimp_tui.cli.scenario import shared
from vimp_tui.errors import UsageError
from vimp_tui.files.write import write_json
from vimp_tui.text import sanitize

if TYPE_CHECKING:
    from vimp_tui.scenario.export.replay_error import ReplayComparison
    from vimp_tui.scenario.sim.vimp_sim import SimResult

SHOWN_LINES = 4  # of one invariant's violations, or of a stack
ERROR_ROWS = 20


@click.command()
@shared.file_argument
@shared.game_option("which vimp-sim runs", required=True)
@shared.sim_option
@shared.output_option("Keep the runner's report.json here.", "report")
@click.option("--determinism", is_flag=True, help="Run it twice, and compare the frames.")
@click.option(
    "--checkpoint-every",
    type=DurationType("ms"),
    help="Change the host this often, in milliseconds or like 5s (engine 0.36).",
)
@click.option(
    "--against", type=shared.PATH, metavar="CAPTURE", help="Compare with the recorded match."
)
@click.option("--watch", is_flag=True, help="Then play the simulated match on the map.")
@json_option
async def sim(
    file: Path,
    game: Path,
    program: Path | None,
    report: Path | None,
    determinism: bool,
    checkpoint_every: int | None,
    against: Path | None,
    watch: bool,
    json_file: str | None,
) -> int:
    """Run a scenario in vimp-sim, and show its invariants."""
    from vimp_tui.capture import CaptureReader
    from vimp_tui.scenario.built_game import BuiltGame
    from vimp_tui.scenario.export.replay_error import compare_with_capture
    from vimp_tui.scenario.sim.core_trace import run_traced
    from vimp_tui.scenario.sim.simulated_worlds import simulated_worlds
    from vimp_tui.scenario.sim.vimp_sim import VimpSim

    scenario = shared.read_runnable(file)
    if watch and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("--watch needs a terminal")
    flags = ["--determinism"] if determinism else []
    flags += ["--checkpoint-every", str(checkpoint_every)] if checkpoint_every else []
    runner = VimpSim(game, program, flags)
    shared.expect_game(scenario, game)
    with shared.blocking():
        replay = (
            compare_with_capture(VimpSim(game, program), scenario, CaptureReader(against))
            if against
            else None
        )
        trace = run_traced(runner, scenario, bodies=True) if watch else None
        outcome = trace.outcome if trace else runner.run(scenario)
        worlds = simulated_worlds(trace, BuiltGame(game)) if trace else []
    if worlds:
        from vimp_tui.tui.replay import watch_worlds

        await watch_worlds(worlds, file.name)
    elif watch:
        shared.tell("there is nothing to watch: no participant received a frame")
    for warning in _warnings(outcome):
        shared.tell(f"warning: {warning}")
    for line in (*_invariants(outcome), *(_errors(replay) if replay else ()), _verdict(outcome)):
        print(line, file=shared.for_people(json_file, report))
    try:
        if json_file:
            write_json(json_file, _result(outcome, replay))
    finally:
        if report and outcome.report:
            write_json(report, outcome.report)
    return int(outcome.verdict != "passed")


def _invariants(outcome: "SimResult") -> Iterator[str]:
    for each in outcome.invariants:
        status = "FAIL" if each.status == "fail" else each.status
        yield f"{status}  {each.id:2} {sanitize(each.name, 40):17} {sanitize(each.title, 100)}"
        yield from (f"         {sanitize(line, 300)}" for line in each.violations[:SHOWN_LINES])
        if more := each.violations[SHOWN_LINES:]:
            yield f"         and {len(more)} more"
    if crash := outcome.crash:
        yield crash.error
        yield from (f"    {line}" for line in crash.stack[:SHOWN_LINES])


def _verdict(outcome: "SimResult") -> str:
    if outcome.crash:
        return "crashed: the runner died before it could check any invariant"
    if outcome.failed:
        return sanitize(f"failed: {', '.join(outcome.failed)}")
    statuses = [each.status for each in outcome.invariants]
    counts = f"{statuses.count('pass')} invariants hold, {statuses.count('skip')} skipped"
    if (tick := outcome.map_changed_at) is not None:
        return f"passed up to the map change at tick {tick}: {counts}"
    return f"passed: {counts}"


def _warnings(outcome: "SimResult") -> list[str]:
    from vimp_tui.scenario.validate import AFTER_A_MAP_CHANGE

    tick = outcome.map_changed_at
    return [] if tick is None else [f"the map changed at tick {tick}; {AFTER_A_MAP_CHANGE}"]


def _errors(replay: "ReplayComparison") -> Iterator[str]:
    from vimp_tui.scenario.export.replay_error import distance

    seconds = replay.by_second()
    last = max(seconds, default=-1)
    width = last // ERROR_ROWS + 1
    yield "\nlargest distance from the recorded match"
    for start in range(0, last + 1, width):
        if errors := [seconds[each] for each in range(start, start + width) if each in seconds]:
            yield f"{start:5} s  {distance(max(errors))}"
    yield f"{replay}\n"


def _result(outcome: "SimResult", replay: "ReplayComparison | None") -> dict[str, Any]:
    result: dict[str, Any] = {
        "version": 1,
        "passed": outcome.verdict == "passed",
        "verdict": outcome.verdict,
        "invariants": outcome.invariants,
        "crash": outcome.crash,
        "warnings": _warnings(outcome),
    }
    if replay:
        result["against"] = {
            "parts_at_tick": replay.parted_at,
            "median_error": replay.median,
            "largest_error": replay.largest,
            "errors": [*replay.errors.items()],
        }
    return result
