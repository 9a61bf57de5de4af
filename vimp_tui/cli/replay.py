import sys
from pathlib import Path

import asyncclick as click

from vimp_tui.cli.play import look_options
from vimp_tui.errors import CoreError, UsageError
from vimp_tui.tui.look import Look


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--guest", metavar="NAME", help="Watch this guest first.")
@click.option("--at", metavar="TIME", help="Start paused at this time, such as 90s or 1m30s.")
@look_options
async def replay(file: Path, guest: str | None, at: str | None, look: Look) -> int:
    """Watch a capture. It needs no server."""
    from vimp_tui.recording import Tape
    from vimp_tui.swarm.durations import parse_duration
    from vimp_tui.tui.app import has_terminal
    from vimp_tui.tui.replay import watch_capture

    start = None if at is None else parse_duration(at) * 1000
    tape = Tape(file)
    try:
        visit = tape.find(guest)
        if not has_terminal():
            raise UsageError(
                "replay needs a terminal; over SSH use `ssh -t`, and in scripts `vimp_tui.Capture`"
            )
        try:
            _ = tape.game.module
        except CoreError as error:
            raise UsageError(f"{file} cannot be replayed: {error}") from error
        return await watch_capture(tape, visit, start, look)
    finally:
        if tape.warning:
            print(f"vimp-tui: warning: {tape.warning}", file=sys.stderr)
