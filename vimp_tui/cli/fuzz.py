"""The `fuzz` command, which searches a game for faults and gives each as a small scenario."""

import asyncio
import contextlib
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import asyncclick as click

from vimp_tui.cli.duration_option import DurationType
from vimp_tui.cli.scenario.shared import PATH, check_option, for_people, known_fault_option, notify
from vimp_tui.cli.shared_options import json_option
from vimp_tui.errors import UsageError
from vimp_tui.files.write import WriteError, json_text, write_text
from vimp_tui.util.signals import INTERRUPTED, on_signals

if TYPE_CHECKING:
    from vimp_tui.fuzz.result import FuzzResult
    from vimp_tui.fuzz.search import Search, SearchOptions
    from vimp_tui.report.fuzz_text import FuzzPrinter

# The pause between two lines of progress grows with the search.
MIN_PAUSE_S, MAX_PAUSE_S = 5, 60


@click.command()
@click.argument("game", required=False)
@click.option(
    "--for",
    "seconds",
    type=DurationType("s"),
    default="2m",
    show_default=True,
    help="How long to search, in real time.",
)
@click.option("--seed", type=int, metavar="N", help="Seeds the search. [default: a new one]")
@click.option(
    "--out",
    type=PATH,
    default="findings",
    show_default=True,
    metavar="DIR",
    help="Where findings are saved, and tried first in the next run.",
)
@click.option("--hostile", is_flag=True, help="Also send what only a modified client can.")
@check_option
@known_fault_option
@click.option(
    "--workers",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Search in N processes. [default: one for each CPU]",
)
@click.option("--ray", metavar="ADDRESS", help="Run the workers on this Ray cluster.")
@json_option
@click.option("--html", type=PATH, metavar="FILE", help="Write a report with clips.")
@click.option("--junit", type=PATH, metavar="FILE", help="Write JUnit XML.")
@click.option("--quiet", is_flag=True, help="Print no progress.")
async def fuzz(
    game: str | None,
    seconds: float,
    seed: int | None,
    out: Path,
    hostile: bool,
    checks: tuple[str, ...],
    known_faults: tuple[str, ...],
    workers: int | None,
    ray: str | None,
    json_file: str | None,
    html: Path | None,
    junit: Path | None,
    quiet: bool,
) -> int:
    """Find a game's bugs, each as a small scenario. GAME is its folder.

    With no GAME, it searches the practice game. Exits 1 if it has a finding that is not known.
    """
    from vimp_tui.fuzz.search import Search
    from vimp_tui.fuzz.workers import fuzz_workers
    from vimp_tui.report.fuzz_text import FuzzPrinter

    seed = secrets.randbelow(10**6) if seed is None else seed
    options = _options(game, checks, hostile, seconds, seed, out, known_faults)
    game_options = ["--game", game] if game else []
    game_options += (word for path in checks for word in ("--check", path))
    printer = FuzzPrinter(for_people(json_file, html, junit), game_options, quiet)
    search, loop = Search(options, printer.event), asyncio.get_running_loop()
    with on_signals(lambda: loop.call_soon_threadsafe(search.interrupt)):
        async with fuzz_workers(options.spec, workers, ray) as started:
            progress = asyncio.create_task(_show_progress(search, printer))
            try:
                result = await search.run(started)
            finally:
                progress.cancel()
        _write_reports(result, game_options, json_file, junit, html)
        printer.summary(result)
    with contextlib.suppress(OSError):
        out.rmdir()  # only if it is empty
    return INTERRUPTED if result.interrupted else 0 if result.passed else 1


def _options(
    game: str | None,
    checks: tuple[str, ...],
    hostile: bool,
    seconds: float,
    seed: int,
    out: Path,
    known: tuple[str, ...],
) -> "SearchOptions":
    """Raises `UsageError` for anything that is wrong, before any worker starts."""
    from vimp_tui.checks import CHECK_NAMES, check_known_faults, load_checks
    from vimp_tui.fuzz.jobs import FuzzSpec
    from vimp_tui.fuzz.search import SearchOptions
    from vimp_tui.local.built_game import is_game
    from vimp_tui.local.open_game import open_game

    if game is not None and not is_game(game):
        # It is not quoted, since an address may hold a password.
        raise UsageError(
            "GAME is no folder; fuzz takes no address, and runs only games that it hosts"
        )
    names = [*CHECK_NAMES, *(check.name for check in load_checks(checks))]
    check_known_faults(known, names)
    with open_game(game) as opened:
        spec = FuzzSpec(game and str(Path(game).resolve()), [*checks], hostile)
        return SearchOptions(spec, opened.id, seconds, seed, out, known, names)


async def _show_progress(search: "Search", printer: "FuzzPrinter") -> None:
    while True:
        await asyncio.sleep(min(max(search.elapsed / 12, MIN_PAUSE_S), MAX_PAUSE_S))
        printer.progress(search)


def _write_reports(
    result: "FuzzResult",
    game_options: list[str],
    json_file: str | None,
    junit: Path | None,
    html: Path | None,
) -> None:
    """A report that cannot be written stops neither the others nor the verdict."""
    from vimp_tui.report.fuzz_reports import fuzz_html, fuzz_junit

    renderers: list[tuple[str | Path | None, Callable[[], str]]] = [
        (json_file, lambda: json_text(result)),
        (junit, lambda: fuzz_junit(result, game_options)),
        (html, lambda: fuzz_html(result, game_options)),
    ]
    for path, render in renderers:
        try:
            if path:
                write_text(Path(path), render())
        except WriteError as error:
            notify(error)
