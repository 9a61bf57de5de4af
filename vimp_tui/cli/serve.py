"""The `serve` command, which hosts a game's folder for other guests to join."""

import asyncio
import secrets
import socket
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import asyncclick as click

from vimp_tui.errors import UsageError
from vimp_tui.files.write import writing_to
from vimp_tui.text import sanitize
from vimp_tui.util.signals import INTERRUPTED, on_signals

if TYPE_CHECKING:
    from yarl import URL

    from vimp_tui.local.match import LocalMatch

DEFAULT_PORT = 3030


@click.command()
@click.argument("folder", metavar="[GAME]", required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="0 takes any free one.",
)
@click.option(
    "--host",
    metavar="ADDRESS",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. 0.0.0.0 lets other machines join.",
)
@click.option("--map", metavar="NAME", help="The first map.")
@click.option(
    "--set",
    "assignments",
    metavar="NAME=VALUE",
    multiple=True,
    help="A setting of the room, like roundTime=30s; repeatable.",
)
@click.option("--seed", type=int, help="Seeds the room. [default: a new one]")
@click.option(
    "--record",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the match's scenario there at the end.",
)
async def serve(
    folder: str | None,
    port: int,
    host: str,
    map: str | None,
    assignments: tuple[str, ...],
    seed: int | None,
    record: Path | None,
) -> int:
    """Host a game's folder for other guests, until Ctrl-C.

    With no GAME, it hosts the practice game.
    """
    from vimp_tui.local.open_game import open_game
    from vimp_tui.local.server import FIRST_ROOM, open_local
    from vimp_tui.local.settings import parse_assignment

    given = dict(parse_assignment(text) for text in assignments)
    with open_game(folder) as game:
        settings = game.settings(secrets.randbits(32) if seed is None else seed, map, given)
        if record:
            with writing_to(record):  # now, and not when the match is over
                record.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=record).close()
        async with open_local(game, {FIRST_ROOM: settings}) as server:
            match = server.matches[FIRST_ROOM]
            await _serve_until_the_end(match, host, port, record)
    if match.crash:
        raise match.crash
    return INTERRUPTED


async def _serve_until_the_end(
    match: "LocalMatch", host: str, port: int, record: Path | None
) -> None:
    from vimp_tui.local.network_server import serving

    loop, is_over = asyncio.get_running_loop(), asyncio.Event()
    match.on_crash = lambda _: is_over.set()
    with on_signals(lambda: loop.call_soon_threadsafe(is_over.set)):
        async with serving(match, host, port) as url:
            print(_greeting(match, url), flush=True)
            await is_over.wait()
            if (record or match.crash) and match.ops.participants:
                _save(match, record)


def _save(match: "LocalMatch", folder: Path | None) -> None:
    from vimp_tui.local.exact_scenario import end_match
    from vimp_tui.scenario.save_match import DEFAULT_FOLDER, save_match

    end_match(match)
    try:
        print(f"Scenario: {save_match(match, folder or DEFAULT_FOLDER, 'served')}", flush=True)
    except UsageError as error:
        if match.crash is None:
            raise
        click.echo(f"vimp-tui: no scenario was saved: {error}", err=True)


def _greeting(match: "LocalMatch", url: "URL") -> str:
    what = sanitize(f"{match.game.id} on the map {match.map}", 200)
    lines = [f"Serving {what}, with seed {match.settings.seed}."]
    if url.host in ("0.0.0.0", "::"):
        lines.append(f"From elsewhere: {url.with_host(socket.gethostname())}")
        url = url.with_host("localhost")
    lines.append(f"Join with `vimp-tui play {url}`. Ctrl-C stops the match.")
    return "\n".join(lines)
