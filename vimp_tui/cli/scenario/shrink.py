"""The `scenario shrink` command, which cuts a failing scenario down."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

import asyncclick as click

from vimp_tui.cli.path_conflicts import newest_capture
from vimp_tui.cli.scenario import shared
from vimp_tui.cli.shared_options import json_option
from vimp_tui.errors import UsageError
from vimp_tui.files.write import is_stream, write_json
from vimp_tui.util.signals import INTERRUPTED

if TYPE_CHECKING:
    from vimp_tui.scenario.format import Scenario


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=shared.PATH)
@shared.game_option("which vimp-sim runs", required=True)
@shared.sim_option
@shared.output_option("The shrunk scenario. [default: NAME.min.scenario.json]")
@shared.force_option
@click.option("--invariant", metavar="NAME", help="Keep this one failing. [default: the first]")
@click.option("--error", metavar="TEXT", help="Keep a crash whose error holds this text.")
@shared.seed_option
@json_option
async def shrink(
    files: tuple[Path, ...],
    game: Path,
    program: Path | None,
    output: Path | None,
    force: bool,
    invariant: str | None,
    error: str | None,
    seed: int | None,
    json_file: str | None,
) -> int:
    """Cut a failing scenario, or a capture, down to what makes it fail.

    If the recorded host died, this first looks for the timing that crashes the runner too.
    Of several captures, it takes the newest.
    """
    from vimp_tui.scenario.format import SUFFIX, write_scenario
    from vimp_tui.scenario.reproduce_failure import reproduce
    from vimp_tui.scenario.shrink import Shrinker, describe_size
    from vimp_tui.scenario.sim.vimp_sim import VimpSim

    if invariant and error:
        raise UsageError("give --invariant or --error, not both")
    file = newest_capture(files)
    stem = file.name.removesuffix(SUFFIX) if file.name.endswith(SUFFIX) else file.stem
    path = output or file.with_name(f"{stem}.min{SUFFIX}")
    shared.claim([path], force)
    runner = VimpSim(game, program, ["--determinism"] if invariant == "determinism" else [])

    def keep(better: "Scenario") -> None:
        if not is_stream(path):
            write_scenario(path, better)
        shared.notify(f"run {runner.runs}: {describe_size(better)}")

    with shared.blocking():
        scenarios = _scenarios(file, seed)
        shared.expect_game(scenarios[0], game)
        failing, failure = reproduce(runner, scenarios, invariant, error, shared.notify)
        shared.notify(f"it {failure}")
        shrinker = Shrinker(runner, failing, failure, keep)
        with contextlib.suppress(KeyboardInterrupt):
            keep(shrinker.best)
            shrinker.run()
        write_scenario(path, shrinker.best)
    result = shrinker.result(path)
    print(result, file=shared.for_people(json_file, output))
    if json_file:
        write_json(json_file, result)
    return 0 if result.finished else INTERRUPTED


def _scenarios(file: Path, seed: int | None) -> "list[Scenario]":
    """A capture's, from the last on, since that is where a run ends badly."""
    from vimp_tui.capture import CaptureReader
    from vimp_tui.scenario.export.from_capture import CaptureExport, ExportProgress

    if file.suffix != ".mcap":
        scenario = shared.read_runnable(file)
        return [scenario if seed is None else scenario | {"seed": seed}]
    builders = CaptureExport(
        CaptureReader(file), seed, progress=ExportProgress(shared.notify)
    ).builders()
    found = [builder.scenario() | {"meta": builder.meta()} for builder in builders]
    if not found:
        raise UsageError(f"no guest got into the match in {file}, so it has no scenario")
    return found[::-1]
