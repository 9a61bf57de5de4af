"""The `scenario sim` command, which runs a scenario in `vimp-sim`."""

import sys
from pathlib import Path

import asyncclick as click

from vimp_tui.cli.duration_option import DurationType
from vimp_tui.cli.scenario import shared
from vimp_tui.cli.shared_options import json_option
from vimp_tui.errors import UsageError
from vimp_tui.files.write import write_json


@click.command()
@shared.file_argument
@shared.game_option("which vimp-sim runs", required=True)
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
async def sim(
    file: Path,
    game: Path,
    program: Path | None,
    output: Path | None,
    determinism: bool,
    checkpoint_every: int | None,
    against: Path | None,
    watch: bool,
    json_file: str | None,
) -> int:
    """Run a scenario in vimp-sim, and show its invariants."""
    from vimp_tui.capture import CaptureReader
    from vimp_tui.local.built_game import BuiltGame
    from vimp_tui.scenario import sim_report
    from vimp_tui.scenario.export.replay_comparison import compare_with_capture
    from vimp_tui.scenario.sim.core_trace import run_traced
    from vimp_tui.scenario.sim.simulated_worlds import simulated_worlds
    from vimp_tui.scenario.sim.vimp_sim import VimpSim

    scenario = shared.read_runnable(file)
    if watch and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("--watch needs a terminal")
    flags = ["--determinism"] if determinism else []
    if checkpoint_every:
        flags += ["--checkpoint-every", str(checkpoint_every)]
    runner = VimpSim(game, program, flags)
    shared.expect_game(scenario, game)
    with shared.blocking():
        replay = (
            compare_with_capture(VimpSim(game, program), scenario, CaptureReader(against))
            if against
            else None
        )
        trace = run_traced(runner, scenario, bodies=True) if watch else None
        result = trace.result if trace else runner.run(scenario)
        worlds = simulated_worlds(trace, BuiltGame(game)) if trace else []
    if worlds:
        from vimp_tui.tui.replay import watch_worlds

        await watch_worlds(worlds, file.name)
    elif watch:
        shared.notify("there is nothing to watch: no participant received a frame")
    for warning in sim_report.warnings(result):
        shared.notify(f"warning: {warning}")
    for line in sim_report.lines(result, replay):
        print(line, file=shared.for_people(json_file, output))
    try:
        if json_file:
            write_json(json_file, sim_report.as_json(result, replay))
    finally:
        if output and result.report:
            write_json(output, result.report)
    return 0 if result.verdict == "passed" else 1
