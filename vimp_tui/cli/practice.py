"""The `practice` command, which serves a practice room for others to join."""

import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import asyncclick as click

from vimp_tui.cli.duration_option import DurationType
from vimp_tui.cli.shared_options import Command
from vimp_tui.errors import VimpError
from vimp_tui.practice import practice_room
from vimp_tui.practice.options import MOST_GUESTS, MOST_OPPONENTS, MapName, Options

DEFAULT_PORT = 3020
_DEFAULTS = Options()
_PEM = click.Path(exists=True, dir_okay=False, path_type=Path)


def _option(flag: str, help: str, **settings: Any) -> Callable[[Command], Command]:
    default = getattr(_DEFAULTS, flag.removeprefix("--").replace("-", "_"))
    return click.option(flag, help=help, **{"default": default, **settings}, show_default=True)


@click.command()
@_option("--port", "0 takes any free one.", type=click.IntRange(0, 65535), default=DEFAULT_PORT)
@_option("--host", "The address to listen on. 0.0.0.0 lets other machines join.", metavar="ADDRESS")
@_option("--opponents", "Built-in opponents.", type=click.IntRange(0, MOST_OPPONENTS))
@_option("--size", "Guests per room.", type=click.IntRange(1, MOST_GUESTS))
@_option("--rooms", "Rooms in the lobby.", type=click.IntRange(1, 100))
@_option("--map", "The first map.", type=click.Choice(get_args(MapName)))
@_option("--round-time", "The longest round, in seconds or like 2m.", type=DurationType("s"))
@_option("--map-time", "The time until the vote on the next map.", type=DurationType("s"))
@_option("--seed", "Fixes pickups and the opponents' choices.", type=int)
@_option("--dedicated", "Be a dedicated server, with no lobby.", is_flag=True)
@_option("--require-token", "Admit lobby guests only with a token from /dev/login.", is_flag=True)
@_option("--cert", "Speak TLS with this PEM certificate.", type=_PEM)
@_option("--key", "The certificate's key, if it is in a file of its own.", type=_PEM)
async def practice(**options: Any) -> None:
    """Serve the practice room for others to join, until Ctrl-C."""
    if options["key"] and not options["cert"]:
        raise click.UsageError("--key needs --cert.")
    async with practice_room(**options) as room:
        lines = [f"Practice room:  {room.url}", f"WebSocket:      {room.ws_url}"]
        if options["host"] in ("0.0.0.0", "::"):
            scheme = room.url.partition(":")[0]
            lines.append(f"From elsewhere: {scheme}://{socket.gethostname()}:{room.port}")
        login = f" --dev-login {room.url}" if options["require_token"] else ""
        lines.append(f"Join with `vimp-tui play {room.url}{login}`. Ctrl-C stops the room.")
        print("\n".join(lines), flush=True)
        await room.wait()
    raise VimpError("the practice room's process has ended; start it again")
