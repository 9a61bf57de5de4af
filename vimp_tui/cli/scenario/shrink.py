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
@shared.game_option("which runs it. [default: the practice game]")
@shared.check_option
@shared.sim_option
@shared.output_option("The shrunk scenario. [default: NAME.min.scenario.json]")
@shared.force_option
@click.option(
    "--invariant", metavar="NAME", help="Keep this invariant or check failing. [default: the first]"
)
@click.option("--error", metavar="TEXT", help="Keep a crash whose error holds this text.")
@shared.seed_option
@json_option
async def shrink(
    files: tuple[Path, ...],
    game: Path | None,
    checks: tuple[str, ...],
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
    from vimp_tui.checks import load_checks
    from vimp_tui.scenario.format import SUFFIX, section, write_scenario
    from vimp_tui.scenario.reproduce_failure import find_failure
    from vimp_tui.scenario.shrink import Shrinker
    from vimp_tui.scenario.shrink_result import ShrinkResult, describe_size
    from vimp_tui.scenario.sim.vimp_sim import VimpSim

    if invariant and error:
        raise UsageError("give --invariant or --error, not both")
    file = newest_capture(files)
    stem = file.name.removesuffix(SUFFIX) if file.name.endswith(SUFFIX) else file.stem
    path = output or file.with_name(f"{stem}.min{SUFFIX}")
    shared.claim([path], force)
    flags = ["--determinism"] if invariant == "determinism" else []
    runner = VimpSim(game, program, flags) if game else None
    user_checks = load_checks(checks)

    with shared.blocking(), contextlib.ExitStack() as stack:
        scenarios = _scenarios(file, seed)
        local = stack.enter_context(shared.local_runner(game, user_checks, scenarios))
        failing, failure = find_failure(local, runner, scenarios, invariant, error, shared.notify)
        shared.notify(f"it {failure}")
        about = section(scenarios[0], "meta")
        meta = {"meta": {key: about[key] for key in ("game", "finding") if key in about}}

        def runs() -> int:
            return sum(each.runs for each in (local, runner) if each)

        def keep(better: "Scenario") -> None:
            if not is_stream(path):
                write_scenario(path, better | meta)
            shared.notify(f"run {runs()}: {describe_size(better)}")

        shrinker, needs_its_tick = Shrinker(failing, failure.is_shown_by, keep), False
        with contextlib.suppress(KeyboardInterrupt):
            keep(shrinker.best)
            shrinker.run()
            needs_its_tick = failure.crash is not None and shrinker.needs_its_tick()
        write_scenario(path, shrinker.best | meta)
    result = ShrinkResult.of(path, shrinker, failure, runs(), needs_its_tick)
    print(result.describe(failure), file=shared.for_people(json_file, output))
    if json_file:
        write_json(json_file, result)
    return 0 if result.finished else INTERRUPTED


def _scenarios(file: Path, seed: int | None) -> "list[Scenario]":
    """A capture's, from the last on, since that is where a run ends badly."""
    from vimp_tui.capture import CaptureReader
    from vimp_tui.scenario.export.from_capture import CaptureExport, ExportProgress
    from vimp_tui.scenario.save_match import exact_scenario_beside

    if file.suffix == ".mcap":
        file = exact_scenario_beside(file) or file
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
