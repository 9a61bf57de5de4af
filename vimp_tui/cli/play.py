"""The `play` command, and the options for the picture that it shares with `replay`."""

import functools
import gc
import sys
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
    from vimp_tui.world.profile import Profile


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
        help="The background. [default: dark, unless COLORFGBG says light]",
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
) -> int:
    """Play or watch. With no TARGET, in the practice room."""
    if has_terminal():
        gc.set_threshold(1_000_000)  # until the match: collections would be a sixth of the start
    from vimp_tui.tui.input.keyset import load_keyset
    from vimp_tui.tui.play.app import PlayApp
    from vimp_tui.tui.play.options import PlayOptions

    play_options = PlayOptions(target, name, team, room, load_keyset(keyset), profile, record)

    async def flow(app: PlayApp) -> None:
        from vimp_tui.tui.play.join_flow import join_and_play  # only after the first paint

        async with access.joiner(target) as joiner:
            await join_and_play(app, joiner, play_options, _tune_process_for_match)

    if has_terminal():
        first_step = "Connecting" if target else "Starting the practice room"
        return await PlayApp(options, first_step, flow).run_until_exit()
    if target is not None:
        from vimp_tui.tui.play.join_flow import try_joining

        async with access.joiner(target) as joiner:
            await try_joining(joiner, play_options)
    raise UsageError("play needs a terminal; over SSH use `ssh -t`, and in scripts use `swarm`")


def _tune_process_for_match() -> None:
    gc.freeze()  # a full collection of all that was imported would cost several pictures
    gc.set_threshold(10_000)
    sys.setswitchinterval(0.001)  # keys and pictures each pass through a thread
