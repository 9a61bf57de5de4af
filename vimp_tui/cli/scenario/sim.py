"""The `scenario sim` command, which runs scenarios in `vimp-sim` and in a local match."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import asyncclick as click

from vimp_tui.cli.duration_option import DurationType
from vimp_tui.cli.scenario import shared
from vimp_tui.cli.shared_options import json_option
from vimp_tui.errors import UsageError
from vimp_tui.files.write import write_json, write_text

if TYPE_CHECKING:
    from vimp_tui.scenario.format import Scenario
    from vimp_tui.scenario.sim.vimp_sim import SimResult, VimpSim
    from vimp_tui.scenario.suite import ScenarioOutcome
    from vimp_tui.world.state import World


@click.command()
@click.argument("files", metavar="FILE_OR_FOLDER...", nargs=-1, required=True, type=shared.PATH)
@shared.game_option("which runs them. [default: the practice game]")
@shared.check_option
@shared.known_fault_option
@shared.sim_option
@shared.output_option("Keep the runner's report.json here.")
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
@click.option("--junit", type=shared.PATH, metavar="FILE", help="Write JUnit XML.")
async def sim(
    files: tuple[Path, ...],
    game: Path | None,
    checks: tuple[str, ...],
    known_faults: tuple[str, ...],
    json_file: str | None,
    junit: Path | None,
    **options: Any,
) -> int:
    """Run scenarios in vimp-sim, and in a local match with checks."""
    from vimp_tui.checks import CHECK_NAMES, check_known_faults, load_checks
    from vimp_tui.scenario import sim_report
    from vimp_tui.scenario.export.replay_comparison import ReplayComparison
    from vimp_tui.scenario.format import ALSO_CHECK
    from vimp_tui.scenario.suite import run_scenario, scenario_files

    scenarios = {path: shared.read_runnable(path) for path in scenario_files(files)}
    is_suite = len(files) > 1 or files[0].is_dir()
    _refuse_unfit_options(options, game, is_suite)
    user_checks = load_checks(checks)
    check_known_faults(known_faults, [*CHECK_NAMES, *(check.name for check in user_checks)])
    runner = _runner(game, options) if game else None
    worlds: list[World] = []
    people = shared.for_people(json_file, options["output"], junit)

    def simulate(scenario: "Scenario") -> "SimResult":
        assert runner
        return _watched(runner, scenario, worlds) if options["watch"] else runner.run(scenario)

    outcomes: list[ScenarioOutcome] = []
    replay: ReplayComparison | None = None
    with shared.blocking(), shared.local_runner(game, user_checks, scenarios.values()) as local:
        for path, scenario in scenarios.items():
            if options["determinism"] and not runner:
                scenario = scenario | {ALSO_CHECK: "nondeterminism"}
            if game and options["against"]:
                replay = _compare(game, scenario, options)
            in_sim = simulate if runner else None
            outcomes.append(run_scenario(path, scenario, local, in_sim, known_faults))
            for line in sim_report.suite_lines(outcomes[-1]) if is_suite else ():
                print(line, file=people, flush=True)
    if options["watch"]:
        await _watch(worlds, files[0].name)
    if is_suite:
        print(sim_report.suite_verdict(outcomes), file=people)
    else:
        for warning in sim_report.warnings(outcomes[0]):
            shared.notify(f"warning: {warning}")
        print(*sim_report.lines(outcomes[0], replay), sep="\n", file=people)
    as_json = (
        sim_report.suite_json(outcomes) if is_suite else sim_report.as_json(outcomes[0], replay)
    )
    _write(outcomes, as_json, json_file, junit, options["output"])
    return 0 if all(each.verdict == "passed" for each in outcomes) else 1


def _refuse_unfit_options(options: dict[str, Any], game: Path | None, is_suite: bool) -> None:
    for name in "output", "against", "watch":
        if options[name] and is_suite:
            raise UsageError(f"--{name} is for one scenario; give one file")
    for name in "output", "against", "watch", "checkpoint_every", "program":
        if options[name] and game is None:
            flag = "sim" if name == "program" else name.replace("_", "-")
            raise UsageError(f"--{flag} needs --game, since vimp-sim cannot run the practice game")
    if options["watch"] and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("--watch needs a terminal")


def _runner(game: Path, options: dict[str, Any]) -> "VimpSim":
    from vimp_tui.scenario.sim.vimp_sim import VimpSim

    flags = ["--determinism"] if options["determinism"] else []
    if options["checkpoint_every"]:
        flags += ["--checkpoint-every", str(options["checkpoint_every"])]
    return VimpSim(game, options["program"], flags)


def _compare(game: Path, scenario: "Scenario", options: dict[str, Any]) -> Any:
    from vimp_tui.capture import CaptureReader
    from vimp_tui.scenario.export.replay_comparison import compare_with_capture
    from vimp_tui.scenario.sim.vimp_sim import VimpSim

    capture = CaptureReader(options["against"])
    return compare_with_capture(VimpSim(game, options["program"]), scenario, capture)


def _watched(runner: "VimpSim", scenario: "Scenario", worlds: "list[World]") -> "SimResult":
    """Runs it, and adds what it showed to `worlds`."""
    from vimp_tui.local.built_game import BuiltGame
    from vimp_tui.scenario.sim.core_trace import run_traced
    from vimp_tui.scenario.sim.simulated_worlds import simulated_worlds

    trace = run_traced(runner, scenario, bodies=True)
    worlds += simulated_worlds(trace, BuiltGame(runner.game))
    return trace.result


async def _watch(worlds: "list[World]", title: str) -> None:
    from vimp_tui.tui.replay import watch_worlds

    if worlds:
        await watch_worlds(worlds, title)
    else:
        shared.notify("there is nothing to watch: no participant received a frame")


def _write(
    outcomes: "list[ScenarioOutcome]",
    as_json: dict[str, Any],
    json_file: str | None,
    junit: Path | None,
    output: Path | None,
) -> None:
    """A file that cannot be written does not cost the others."""
    with ExitStack() as writes:
        if output and outcomes[0].sim and outcomes[0].sim.report:
            writes.callback(write_json, output, outcomes[0].sim.report)
        if junit:
            from vimp_tui.report.junit import scenarios_junit

            writes.callback(write_text, junit, scenarios_junit(outcomes))
        if json_file:
            writes.callback(write_json, json_file, as_json)
