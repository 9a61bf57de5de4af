"""The `swarm` command, which runs bots against a server, judges the run and reports on it."""

import asyncio
import contextlib
import dataclasses
import math
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import asyncclick as click
from msgspec.structs import replace

from vimp_tui.cli.plan_flags import apply_flags, plan_options
from vimp_tui.cli.shared_options import Access, access_options, json_option, profile_option
from vimp_tui.errors import JoinError, UsageError
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.util.closed_stdout import flush_or_discard
from vimp_tui.util.signals import on_signals

# The rest of the swarm is imported only when it runs, so that `vimp-tui --help` is quick.
if TYPE_CHECKING:
    from vimp_tui.cli.swarm_outputs import OutputWriter
    from vimp_tui.swarm.plan.setup import Setup
    from vimp_tui.swarm.result import Result

PRACTICE_ROOM_SIZE = 32
MOST_PRACTICE_ROOMS = 100

_OUTPUTS = ("html", "junit", "events", "prometheus", "baseline", "dashboard", "quiet")
_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("target", nargs=-1)
@click.option("--plan", type=_PATH, metavar="FILE", help="A TOML plan. Flags override it.")
@plan_options
@access_options
@profile_option
@click.option(
    "--server-pid",
    type=click.IntRange(1),
    metavar="PID",
    help="Measure the CPU and memory of the server's process.",
)
@click.option(
    "--workers",
    type=click.IntRange(1),
    metavar="N",
    help="Spread rooms over N processes. [default: as many as the load needs]",
)
@click.option("--ray", metavar="ADDRESS", help="Run the workers on this Ray cluster.")
@click.option("--record", type=_PATH, metavar="DIR", help="Write captures and scenarios there.")
@click.option(
    "--record-failures", type=_PATH, metavar="DIR", help="The same, only when the run fails."
)
@json_option
@click.option("--html", type=_PATH, metavar="FILE", help="Write a report with charts.")
@click.option("--junit", type=_PATH, metavar="FILE", help="Write JUnit XML.")
@click.option(
    "--events", type=_PATH, metavar="FILE", help="Stream JSON Lines; - is standard output."
)
@click.option("--prometheus", type=click.IntRange(0, 65535), metavar="PORT", help="Serve metrics.")
@click.option(
    "--baseline", type=_PATH, metavar="OLD.json", help="Show what changed since that run."
)
@click.option(
    "--dashboard/--no-dashboard", default=None, help="A live view. [default: on a terminal]"
)
@click.option("--quiet", is_flag=True, help="Print no progress.")
async def swarm(
    json_file: str | None, access: Access, workers: int | None, ray: str | None, **options: Any
) -> int | None:
    """Run bots, then judge and report. TARGET is a server or a game's folder.

    With no TARGET, they play the practice game.

    Exits 0 if all held, 1 if a threshold or check failed, 2 for bad usage, 3 if nobody could join,
    4 if the run had too little evidence for a pass, 70 for a bug in vimp-tui, and 130 if
    interrupted.
    """
    from vimp_tui.cli.swarm_outputs import OutputOptions, OutputWriter

    outputs = OutputOptions(
        json=Path(json_file) if json_file else None, **{name: options[name] for name in _OUTPUTS}
    )
    writer, stdout = OutputWriter(outputs), sys.stdout
    with contextlib.redirect_stdout(sys.stderr if outputs.piped else stdout):  # a bot may print
        result = await _run(_set_up(access, options), writer, workers, ray)
    flush_or_discard(stdout)  # the verdict stands, whether or not anybody read the summary
    if result.verdict == "unreachable":
        raise JoinError(result.reason)
    return result.exit_code


def _set_up(access: Access, options: dict[str, Any]) -> "Setup":
    from vimp_tui.report.safe_print import notify
    from vimp_tui.swarm.plan.room_and_bot_specs import RecordingSpec
    from vimp_tui.swarm.plan.setup import set_up

    everything, failures = options["record"], options["record_failures"]
    if everything and failures:
        raise UsageError("--record includes failures; leave out --record-failures")
    folder = everything or failures
    setup = set_up(
        _plan(access, options),
        token=access.token,
        profile=options["profile"],
        recording=RecordingSpec(str(folder), failures_only=not everything) if folder else None,
        server_pid=options["server_pid"],
    )
    for warning in dict.fromkeys(setup.warnings):
        notify(f"warning: {warning}")
    return setup


def _plan(access: Access, options: dict[str, Any]) -> Plan:
    """The plan's file, or the default plan, with all that the command line overrides."""
    from vimp_tui.swarm.plan.read import read_plan

    _check_tokens_file(options["tokens"])
    plan = apply_flags(read_plan(options["plan"]) if options["plan"] else Plan(), options)
    return replace(
        plan,
        target=list(options["target"]) or plan.target,
        ca=str(access.ca) if access.ca else plan.ca,
        insecure=access.insecure or plan.insecure,
        dev_login=plan.dev_login if access.dev_login is None else access.dev_login,
    )


def _check_tokens_file(name: str | None) -> None:
    """A name that is no file may be a token, so an error quotes it only if it has a suffix."""
    if name and not re.search(r"\.[a-z]{1,4}$", name) and not os.access(name, os.F_OK):
        raise UsageError("--tokens takes a file, and there is no such file; one token is --token")


async def _run(
    setup: "Setup", writer: "OutputWriter", workers: int | None, ray: str | None
) -> "Result":
    """Until all is written, a signal only asks the run to end, or the export after it to stop."""
    from vimp_tui.swarm.coordinator import Coordinator
    from vimp_tui.swarm.fast_run import FastRun
    from vimp_tui.swarm.workers.distribute import room_groups, shard_factory

    if ray and setup.plan.is_local:
        raise UsageError("--ray is for a server, since its nodes lack the game; use --workers")

    loop, signaled = asyncio.get_running_loop(), asyncio.Event()

    def on_signal() -> None:
        writer.shorten_export()
        loop.call_soon_threadsafe(signaled.set)

    async def interrupt_when_signaled(run: Coordinator | FastRun) -> None:
        await signaled.wait()
        run.interrupt()

    async with writer, contextlib.AsyncExitStack() as stack:
        make_shards = await stack.enter_async_context(shard_factory(workers, ray))
        stack.enter_context(on_signals(on_signal))
        if not setup.plan.targets and not setup.plan.is_local:
            setup = dataclasses.replace(setup, plan=await _in_practice_room(setup.plan, stack))
        setup = dataclasses.replace(setup, recording=setup.recording or writer.clip_recording())
        run: Coordinator | FastRun
        if setup.plan.fast:
            run = FastRun(setup, writer.event, lambda spec: room_groups(spec, workers))
        else:
            run = Coordinator(setup, writer.event, make_shards)
        stack.callback(asyncio.create_task(interrupt_when_signaled(run)).cancel)
        async with writer.live(run):
            result = await run.run()
        writer.finish(result)
    return result


async def _in_practice_room(plan: Plan, stack: contextlib.AsyncExitStack) -> Plan:
    """Starts a practice room that lasts as long as `stack`, and makes it the plan's target."""
    from vimp_tui.practice import practice_room

    rooms = math.ceil(plan.most_bots / PRACTICE_ROOM_SIZE)
    if rooms > MOST_PRACTICE_ROOMS:
        most = MOST_PRACTICE_ROOMS * PRACTICE_ROOM_SIZE
        raise UsageError(f"the practice room takes {most} bots at most; give a TARGET")
    # The dead wait for the next round, so only a lone bot gets an opponent.
    opponents = 1 if plan.most_bots == 1 else 0
    room = await stack.enter_async_context(
        practice_room(rooms=rooms, size=PRACTICE_ROOM_SIZE, opponents=opponents, seed=plan.seed)
    )
    return replace(plan, target=room.url, rooms=plan.rooms or "all")
