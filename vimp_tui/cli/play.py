"""The `play` command, the start of the home screen, and the options for the picture."""

import functools
import gc
import itertools
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import asyncclick as click

from vimp_tui.cli.shared_options import (
    Access,
    Command,
    access_options,
    profile_option,
    room_option,
    target_argument,
    team_option,
)
from vimp_tui.errors import UsageError
from vimp_tui.tui.render.options import RENDERERS, RenderOptions
from vimp_tui.tui.terminal.capabilities import has_terminal

if TYPE_CHECKING:
    from vimp_tui.tui.play.app import PlayApp
    from vimp_tui.tui.play.options import LocalOptions
    from vimp_tui.world.profile import Profile

MAX_BOTS = 31
DEFAULT_BOT = "hunter"


def render_options(command: Command) -> Command:
    """Adds the options for the picture, which reach the command as `options`."""

    @click.option(
        "--renderer",
        type=click.Choice(list(RENDERERS)),
        default="auto",
        help="How the map is drawn. [default: the finest that the terminal is known to show]",
    )
    @click.option(
        "--theme",
        type=click.Choice(["auto", "dark", "light"]),
        default="auto",
        help="The background. [default: the remembered theme, or dark unless COLORFGBG says light]",
    )
    @click.option("--low-bandwidth", is_flag=True, help="Write less than 60 KB/s to the terminal.")
    @functools.wraps(command)
    async def with_options(
        renderer: Any, theme: Any, low_bandwidth: bool, **rest: Any
    ) -> int | None:
        return await command(options=RenderOptions(renderer, theme, low_bandwidth), **rest)

    return with_options


@click.command()
@target_argument
@click.option("--name", help="Enter under this name, with the form's defaults.")
@team_option
@room_option
@click.option("--keyset", metavar="NAME|FILE", help="default, arrows, vi, or one of your own.")
@profile_option
@click.option(
    "--record",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write a capture and its scenarios there.",
)
@click.option("--map", metavar="NAME", help="The first map of a local match.")
@click.option(
    "--set",
    "settings",
    metavar="NAME=VALUE",
    multiple=True,
    help="A setting of its room, like roundTime=30s; repeatable.",
)
@click.option("--seed", type=int, help="Seeds that room and its bots. [default: a new one]")
@click.option(
    "--bot",
    "bots",
    metavar="NAME|FILE",
    multiple=True,
    help="A kind of bot to play a local match with; repeatable.",
)
@click.option(
    "-n",
    "--bots",
    "count",
    type=click.IntRange(0, MAX_BOTS),
    metavar="N",
    help="How many bots. [default: one of each --bot]",
)
@render_options
@access_options
async def play(
    target: str | None,
    name: str | None,
    team: str | None,
    room: str | None,
    keyset: str | None,
    profile: "Profile | None",
    record: Path | None,
    options: RenderOptions,
    access: Access,
    **hosting: Any,
) -> int:
    """Play or watch. TARGET is a server or a game's folder; with none, it is the practice room."""
    if has_terminal():
        gc.set_threshold(1_000_000)  # until the match: collections would be a sixth of the start
    from vimp_tui.tui.input.keyset import load_keyset
    from vimp_tui.tui.play.options import PlayOptions

    play_options = PlayOptions(name, team, room, profile, record)
    local = _local_options(target, **hosting)

    async def flow(app: "PlayApp") -> None:
        # These are imported only after the first paint.
        from vimp_tui.tui.play.join_flow import play_on_server, play_practice

        if local:
            from vimp_tui.tui.play.local_flow import play_local

            await play_local(app, local, play_options, has_menu=False)
        elif target is None:
            await play_practice(app, play_options, has_menu=False)
        else:
            async with access.joiner(target) as joiner:
                await play_on_server(app, joiner, play_options, access.ca, has_menu=False)

    if has_terminal():
        first_step = "Connecting" if target else "Starting the practice room"
        return await _run_app(options, "Starting the game" if local else first_step, flow, keyset)
    load_keyset(keyset)
    if local:
        from vimp_tui.tui.play.local_flow import check_local

        check_local(local)
    elif target is not None:
        from vimp_tui.tui.play.join_flow import try_joining

        async with access.joiner(target) as joiner:
            await try_joining(joiner, play_options)
    raise UsageError("play needs a terminal; over SSH use `ssh -t`, and in scripts use `swarm`")


async def home() -> int:
    """What `vimp-tui` does on a terminal when it is given no command."""
    from vimp_tui.tui.home.flow import run_home

    return await _run_app(RenderOptions(), "", run_home)


def _local_options(
    target: str | None,
    map: str | None,
    settings: tuple[str, ...],
    seed: int | None,
    bots: tuple[str, ...],
    count: int | None,
) -> "LocalOptions | None":
    """None for a server, and for the practice room as it comes."""
    from vimp_tui.local.built_game import is_game
    from vimp_tui.local.settings import parse_assignment
    from vimp_tui.tui.play.options import LocalOptions

    flags = {"--map": map, "--set": settings, "--seed": seed, "--bot": bots, "-n": count}
    given = [flag for flag, value in flags.items() if value not in (None, ())]
    if target is None and not given:
        return None
    if target is not None and not is_game(target):
        if given:
            raise UsageError(f"{given[0]} needs a game's folder as the target, or no target")
        return None
    if count is not None and count < len(bots):
        raise UsageError(f"-n {count} leaves no place for some --bot; give -n {len(bots)} or more")
    kinds = itertools.cycle(bots or [DEFAULT_BOT])
    each_bot = [next(kinds) for _ in range(len(bots) if count is None else count)]
    assignments = dict(parse_assignment(each) for each in settings)
    return LocalOptions(Path(target) if target else None, map, assignments, seed, each_bot)


async def _run_app(
    options: RenderOptions,
    first_step: str,
    flow: Callable[["PlayApp"], Awaitable[None]],
    keyset: str | None = None,
) -> int:
    from vimp_tui.tui.play.app import PlayApp

    app = PlayApp(options, first_step, flow, keyset)
    app.on_match_start = functools.cache(_tune_process_for_match)  # once, or old matches would stay
    return await app.run_until_exit()


def _tune_process_for_match() -> None:
    gc.freeze()  # a full collection of all that was imported would cost several pictures
    gc.set_threshold(10_000)
    sys.setswitchinterval(0.001)  # keys and pictures each pass through a thread
