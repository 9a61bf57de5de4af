"""The `replay` command, which shows a capture or runs a bot over it."""

import sys
from pathlib import Path

import asyncclick as click

from vimp_tui.cli.path_conflicts import newest_capture
from vimp_tui.cli.play import render_options
from vimp_tui.errors import CoreError, UsageError
from vimp_tui.text import sanitize
from vimp_tui.tui.render.options import RenderOptions

INCONCLUSIVE = 4


@click.command()
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option("--guest", metavar="NAME", help="Watch this guest first.")
@click.option("--at", metavar="TIME", help="Start paused at this time, such as 90s or 1m30s.")
@click.option(
    "--bot",
    metavar="NAME_OR_FILE",
    help="Show nothing: run this bot over the capture, and compare its commands.",
)
@render_options
async def replay(
    files: tuple[Path, ...],
    guest: str | None,
    at: str | None,
    bot: str | None,
    options: RenderOptions,
) -> int:
    """Watch a capture. It needs no server.

    Of several files, the newest is shown, and a --bot runs over each.
    """
    if bot is None:
        return await _watch(newest_capture(files), guest, at, options)
    if at is not None:
        raise UsageError("a bot runs over the whole capture; leave out --at")
    codes = []
    for file in files:
        if len(files) > 1:
            print(f"{sanitize(file)}:")
        codes.append(_run_bot(file, bot, guest))
    return min(filter(None, codes), default=0)


async def _watch(file: Path, guest: str | None, at: str | None, options: RenderOptions) -> int:
    from vimp_tui.capture import CaptureReader
    from vimp_tui.tui.replay import watch_capture
    from vimp_tui.tui.terminal.capabilities import has_terminal
    from vimp_tui.util.durations import parse_duration

    start = None if at is None else parse_duration(at) * 1000
    reader = CaptureReader(file)
    try:
        span = reader.find(guest)
        if start is not None and start > reader.end - reader.start:
            seconds = (reader.end - reader.start) / 1000
            raise UsageError(
                f"--at {at} is {start / 1000:g} s, past the capture's end at {seconds:.1f} s; "
                "write a time like 500ms, 90s or 1m30s"
            )
        if not has_terminal():
            raise UsageError(
                "replay needs a terminal; over SSH use `ssh -t`, and in scripts `vimp_tui.Capture`"
            )
        try:
            _ = reader.game.module
        except CoreError as error:
            raise UsageError(f"{file} cannot be replayed: {error}") from error
        return await watch_capture(reader, span, start, options)
    finally:
        _warn(reader.warning)


def _run_bot(file: Path, bot: str, guest: str | None) -> int:
    from vimp_tui.bot import replay_bot

    run = replay_bot(file, bot, guest=guest)
    _warn(run.warning)
    if run.recorded_hash is None:
        verdict = "the capture holds no bot's run from its start to compare with"
    elif run.same:
        verdict = "the same commands as recorded"
    else:
        verdict = f"tick {run.differs_at} differs from the recording"
    print(f"{run.guest}: {run.health.ticks} ticks, hash {run.hash}: {verdict}")
    for failure in dict.fromkeys(run.failures):
        print(f"  failed: {sanitize(failure, 1000)}")
    if run.failures or (run.recorded_hash is not None and not run.same):
        return 1
    if not run.health.ticks:
        print("  inconclusive: the bot got no tick")
        return INCONCLUSIVE
    return 0


def _warn(warning: str | None) -> None:
    if warning:
        print(f"vimp-tui: warning: {warning}", file=sys.stderr)
