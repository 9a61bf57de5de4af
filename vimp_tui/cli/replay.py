"""The `replay` command, which shows a capture, exports a clip of it, or runs a bot over it."""

import re
import sys
from pathlib import Path
from typing import Any

import asyncclick as click

from vimp_tui.cli.duration_option import DurationType
from vimp_tui.cli.path_conflicts import guard_outputs, newest_capture
from vimp_tui.cli.play import render_options
from vimp_tui.errors import CoreError, UsageError
from vimp_tui.text import sanitize
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.util.durations import parse_duration

INCONCLUSIVE = 4

_CLIP_FLAGS = {"seconds": "--for", "size": "--size", "fps": "--fps", "zoom": "--zoom"}


@click.command()
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option("--guest", metavar="NAME", help="Watch this guest first.")
@click.option(
    "--at", metavar="TIME", help="Start paused, or start the clip, at a time such as 1m30s."
)
@click.option(
    "--bot",
    metavar="NAME_OR_FILE",
    help="Show nothing: run this bot over the capture, and compare its commands.",
)
@click.option(
    "--export",
    "output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Show nothing: write a clip as .gif or .cast, or one picture as .png.",
)
@click.option("--for", "seconds", type=DurationType("s"), help="The clip's length. [default: 30s]")
@click.option("--size", metavar="COLUMNSxROWS", help="The clip's size. [default: 100x30]")
@click.option("--fps", type=int, metavar="N", help="The clip's pictures a second. [default: 20]")
@click.option("--zoom", type=int, metavar="STEPS", help="Zoom the clip in, or below 0 out.")
@render_options
@guard_outputs
async def replay(
    files: tuple[Path, ...],
    guest: str | None,
    at: str | None,
    bot: str | None,
    output: Path | None,
    options: RenderOptions,
    **clip: Any,
) -> int:
    """Watch a capture, or export a clip of it. It needs no server.

    Of several files, the newest is shown, and a --bot runs over each.
    """
    clip = {name: value for name, value in clip.items() if value is not None}
    if output and bot is not None:
        raise UsageError("give --export or --bot, not both")
    if output:
        return _export(newest_capture(files), output, guest, at, options, clip)
    if clip:
        raise UsageError(f"{_CLIP_FLAGS[next(iter(clip))]} is for a clip; add --export clip.gif")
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


def _export(
    file: Path,
    output: Path,
    guest: str | None,
    at: str | None,
    options: RenderOptions,
    given: dict[str, Any],
) -> int:
    from vimp_tui.capture import CaptureReader
    from vimp_tui.clips import ClipOptions, export_clip

    if (size := given.pop("size", None)) is not None:
        if not (found := re.fullmatch(r"\s*([0-9]{1,9})\s*[xX×*]\s*([0-9]{1,9})\s*", size)):
            raise UsageError(f"{size!r} is not a size; give columns and rows, such as 100x30")
        given |= {"columns": int(found[1]), "rows": int(found[2])}
    start = None if at is None else parse_duration(at)
    clip_options = ClipOptions(guest, start, render_options=options, **given)
    reader = CaptureReader(file)
    try:
        clip = export_clip(reader, clip_options, output)
    finally:
        _warn(reader.warning)
    first, last, length = ((at - reader.start) / 1000 for at in (clip.start, clip.end, reader.end))
    span = f"{first:.1f} s" if output.suffix.lower() == ".png" else f"{first:.1f} s to {last:.1f} s"
    print(f"Wrote {sanitize(output)}: {clip.span.name} at {span} of {length:.1f} s")
    return 0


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
