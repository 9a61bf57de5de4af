"""The `scenario export` command, which turns a capture into scenarios."""

from pathlib import Path
from typing import TYPE_CHECKING

import asyncclick as click

from vimp_tui.cli.scenario import shared
from vimp_tui.cli.shared_options import json_option
from vimp_tui.errors import UsageError
from vimp_tui.files.write import same_file, write_json

if TYPE_CHECKING:
    from vimp_tui.scenario.export.replay_comparison import ReplayComparison


@click.command()
@shared.file_argument
@shared.output_option("The first scenario; later ones get .2, .3… [default: beside the capture]")
@shared.force_option
@shared.seed_option
@shared.game_option("to replay the scenario and repair its ticks")
@shared.sim_option
@json_option
async def export(
    file: Path,
    output: Path | None,
    force: bool,
    seed: int | None,
    game: Path | None,
    program: Path | None,
    json_file: str | None,
) -> None:
    """Turn a capture into scenarios, one for each map and host."""
    from vimp_tui.capture import CaptureReader
    from vimp_tui.local.built_game import BuiltGame
    from vimp_tui.scenario.export.from_capture import CaptureExport, ExportProgress
    from vimp_tui.scenario.format import SUFFIX
    from vimp_tui.scenario.save_match import exact_scenario_beside
    from vimp_tui.scenario.sim.vimp_sim import VimpSim

    reader, first = CaptureReader(file), output or file.with_suffix(SUFFIX)
    if exact := exact_scenario_beside(file):
        return _copy_exact(exact, first, force, json_file)
    shared.claim([first], force)
    runner = VimpSim(game, program) if game else None
    if game:
        BuiltGame(game).expect(reader.game.id)
    written = []
    with shared.blocking():
        parts = CaptureExport(reader, seed, progress=ExportProgress(shared.notify))
        paths, out = parts.paths(first), shared.for_people(json_file, output)
        shared.claim(paths, force)
        for path, builder in zip(paths, parts.builders(), strict=True):
            if runner:
                builder.repair(runner, _progress)
            each = parts.save(builder, path)
            print(f"{each.path}: {each.summary}", file=out, flush=True)
            meta = {key: value for key, value in each.meta.items() if key != "frameTicks"}
            written.append({"path": str(each.path), **meta})
    if reader.warning:
        shared.notify(f"warning: {reader.warning}")
    if not written:
        raise UsageError(f"no guest got into the match in {file}, so it has no scenario")
    if json_file:
        write_json(json_file, {"version": 1, "scenarios": written})
    return None


def _copy_exact(exact: Path, output: Path, force: bool, json_file: str | None) -> None:
    """A local match has written its own scenario, which a fitted one must not replace."""
    from vimp_tui.scenario.format import read_scenario, write_scenario

    if not same_file(exact, output):
        shared.claim([output], force)
        write_scenario(output, read_scenario(exact))
    print(f"{output}: the local match's exact scenario", file=shared.for_people(json_file, output))
    if json_file:
        write_json(json_file, {"version": 1, "scenarios": [{"path": str(output), "exact": True}]})


def _progress(replay: "ReplayComparison") -> None:
    if replay.parted_at is not None:
        shared.notify(f"repairing: {replay}")
