"""The `scenario check` command, which finds a scenario's errors."""

from pathlib import Path
from typing import TYPE_CHECKING

import asyncclick as click

from vimp_tui.cli.scenario import shared
from vimp_tui.cli.shared_options import json_option
from vimp_tui.errors import UsageError
from vimp_tui.files.write import write_json

if TYPE_CHECKING:
    from vimp_tui.scenario.validate import Names

MAX_LINES = 100


@click.command()
@shared.file_argument
@shared.game_option("to check the names of keys, teams, models and maps")
@shared.sim_option
@json_option
async def check(file: Path, game: Path | None, program: Path | None, json_file: str | None) -> None:
    """Find a scenario's mistakes, also those that vimp-sim passes over."""
    from vimp_tui.scenario.validate import Names, find_problems

    scenario = shared.read_json_of(file)
    with shared.blocking():
        problems = find_problems(scenario, _names(game, program) if game else Names())
    mistakes = [each for each in problems if each.level != "warning"]
    out = shared.for_people(json_file)
    for problem in problems[:MAX_LINES]:
        print(f"warning: {problem}" if problem.level == "warning" else problem, file=out)
    if json_file:
        write_json(json_file, {"version": 1, "passed": not mistakes, "problems": problems})
    if mistakes:
        rest = "; --json lists them all" if len(problems) > MAX_LINES else ""
        raise UsageError(f"{file} has {len(mistakes)} mistake(s), from {mistakes[0].path} on{rest}")
    unchecked = "" if game else " (--game also checks its names)"
    print(f"{file}: no mistakes{unchecked}", file=out)


def _names(game: Path, program: Path | None) -> "Names":
    from vimp_tui.local.built_game import BuiltGame
    from vimp_tui.scenario.sim.core_trace import game_names
    from vimp_tui.scenario.sim.vimp_sim import VimpSim
    from vimp_tui.scenario.validate import Names

    maps = BuiltGame(game).maps
    try:
        return game_names(VimpSim(game, program))
    except UsageError as error:
        shared.notify(f"warning: of the names, only maps are checked: {error}")
        return Names(maps=maps)
