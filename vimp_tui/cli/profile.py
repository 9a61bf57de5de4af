"""The `profile` command, which writes or checks a game's profile."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import asyncclick as click

from vimp_tui.cli.path_conflicts import guard_outputs
from vimp_tui.cli.shared_options import Access, access_options, room_option, target_argument
from vimp_tui.errors import UsageError
from vimp_tui.files.read import config_dir
from vimp_tui.files.write import STDOUT, is_stream, write_text
from vimp_tui.text import file_name

if TYPE_CHECKING:
    from vimp_tui.guest import Guest

NAME = "Profiler"


@click.command()
@target_argument
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write it here, not to standard output.",
)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@click.option(
    "--check",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="List where this profile does not fit the game, instead.",
)
@room_option
@access_options
@guard_outputs
async def profile(
    target: str | None,
    output: Path | None,
    force: bool,
    check: Path | None,
    room: str | None,
    access: Access,
) -> int:
    """Write a game's inferred profile, to edit.

    TARGET is a server's address or a game's folder.
    """
    from vimp_tui.world.infer.check_profile import profile_errors
    from vimp_tui.world.infer.to_toml import inferred_toml
    from vimp_tui.world.profile import read_profile

    if check and output:
        raise UsageError("give --check or --output, not both")
    output = None if str(output) == "-" else output
    if output and not (force or is_stream(output)) and output.is_file() and output.stat().st_size:
        raise UsageError(f"{output} exists; add --force to replace it, or choose another name")
    checked = read_profile(check) if check else None
    guest = await _enter_and_leave(access, target, room)
    if checked:
        found = profile_errors(checked, guest.config)
        print("\n".join(found) or f"{check} fits {guest.game.title}.")
        return 1 if found else 0
    text = inferred_toml(guest.game.title, guest.config, guest.map)
    if output:
        write_text(output, text)
        home = config_dir() / "profiles" / f"{file_name(guest.game.id)}.toml"
        print(f"Wrote {output}. Use it with --profile, or keep it as {home}.", file=sys.stderr)
    else:
        write_text(STDOUT, text)
    return 0


async def _enter_and_leave(access: Access, target: str | None, room_id: str | None) -> "Guest":
    """Only a host has the schema, and it shows its map only inside."""
    from vimp_tui.world.profile import INFERRED

    async with (
        access.joiner(target, opponents=0) as joiner,
        joiner.join(NAME, room_id, profile=INFERRED) as guest,
    ):
        return guest
