"""The options and helpers that the `scenario` commands have in common."""

import signal
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import asyncclick as click

from vimp_tui.cli.path_conflicts import refuse_overwrites
from vimp_tui.cli.shared_options import Command
from vimp_tui.errors import UsageError
from vimp_tui.files.write import check_writable
from vimp_tui.text import sanitize
from vimp_tui.util.signals import on_signals

if TYPE_CHECKING:
    from vimp_tui.checks import UserCheck
    from vimp_tui.scenario.format import Scenario
    from vimp_tui.scenario.local_run import LocalRunner

PATH = click.Path(path_type=Path)
SHOWN_PROBLEMS = 5

file_argument = click.argument("file", type=PATH)
sim_option = click.option(
    "--sim",
    "program",
    type=PATH,
    metavar="FILE",
    help="The vimp-sim to run. [default: VIMP_SIM, the game's node_modules, PATH]",
)
check_option = click.option(
    "--check",
    "checks",
    multiple=True,
    metavar="FILE",
    help="A Python file of your own checks; repeatable.",
)
known_fault_option = click.option(
    "--known-fault",
    "known_faults",
    multiple=True,
    metavar="NAME",
    help="A check or a finding's id to report, not fail; repeatable.",
)
force_option = click.option("--force", is_flag=True, help="Replace a scenario that was edited.")
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="The room's seed, if you set it."
)


def game_option(purpose: str, required: bool = False) -> Callable[[Command], Command]:
    text = f"The built game, {purpose}" if purpose.endswith("]") else f"The built game, {purpose}."
    return click.option("--game", type=PATH, metavar="DIR", required=required, help=text)


def output_option(text: str, name: str = "output") -> Callable[[Command], Command]:
    return click.option("-o", "--output", name, type=PATH, metavar="FILE", help=text)


def for_people(*outputs: str | Path | None) -> TextIO:
    """Standard output, unless one of the command's outputs is `-`."""
    return sys.stderr if "-" in map(str, outputs) else sys.stdout


def claim(paths: list[Path], force: bool) -> None:
    """Raises `UsageError` if writing these scenarios would destroy anything."""
    from vimp_tui.scenario.format import refuse_if_edited

    refuse_overwrites(paths)
    for path in paths:
        check_writable(path)
        if not force:
            refuse_if_edited(path)


def notify(line: object) -> None:
    """Progress and warnings, which are no part of the result."""
    print(sanitize(line, 1000), file=sys.stderr, flush=True)


def read_json_of(file: Path) -> Any:
    from vimp_tui.scenario.format import read_scenario

    if file.suffix == ".mcap":
        raise UsageError(f"{file} is a capture; make its scenario with `vimp-tui scenario export`")
    return read_scenario(file)


def read_runnable(file: Path, strict: bool = False) -> "Scenario":
    """Refuses what the runner would, or if `strict` any mistake, and warns of the rest."""
    from vimp_tui.scenario.validate import find_problems

    scenario: Scenario = read_json_of(file)
    problems = [each for each in find_problems(scenario) if each.level != "warning"]
    if refused := [each for each in problems if strict or each.level == "fatal"]:
        more = f"; `vimp-tui scenario check` lists all {len(problems)}" if problems[1:] else ""
        raise UsageError(f"{file}: {refused[0]}{more}")
    for problem in problems[:SHOWN_PROBLEMS]:
        notify(f"warning: {file}: {problem}")
    return scenario


def blocking() -> AbstractContextManager[None]:
    """Lets a signal stop work that never returns to the event loop, which would wait for it."""
    return on_signals(lambda: signal.default_int_handler(signal.SIGINT, None))


@contextmanager
def local_runner(
    game: Path | None, user_checks: "Sequence[UserCheck]", scenarios: "Collection[Scenario]"
) -> "Iterator[LocalRunner | None]":
    """None for a game that only `vimp-sim` can run, such as one with no engine of its own."""
    from vimp_tui.local.open_game import open_game
    from vimp_tui.scenario.format import section
    from vimp_tui.scenario.local_run import LocalRunner
    from vimp_tui.scenario.suite import needs_local_match

    for scenario in scenarios:
        if game:
            expect_game(scenario, game)
        elif section(scenario, "meta").get("game") != "practice":
            raise UsageError("this scenario is not of the practice game; give --game its folder")
    try:
        opened = open_game(game)
    except UsageError as error:
        if user_checks or any(map(needs_local_match, scenarios)):
            raise
        notify(f"warning: our own checks are not run: {error}")
        yield None
    else:
        with opened:
            yield LocalRunner(opened, user_checks)


def expect_game(scenario: "Scenario", game: Path) -> None:
    """Another game's runner would blame the scenario, or crash on its model."""
    from vimp_tui.local.built_game import BuiltGame
    from vimp_tui.scenario.format import section

    if (recorded := section(scenario, "meta").get("game")) and BuiltGame.exists(game):
        BuiltGame(game).expect(recorded)
