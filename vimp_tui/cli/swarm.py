import asyncio
import contextlib
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import asyncclick as click
from msgspec.structs import replace

from vimp_tui.cli.options import (
    Access,
    Command,
    access_options,
    json_option,
    profile_option,
    team_option,
)
from vimp_tui.errors import JoinError, UsageError
from vimp_tui.util.signals import on_signals
from vimp_tui.util.streams import flush_or_discard

if TYPE_CHECKING:
    from vimp_tui.cli.swarm_outputs import OutputWriter
    from vimp_tui.swarm.plan.setup import Setup
    from vimp_tui.swarm.result import Result

PRACTICE_ROOM_SIZE = 32
MOST_PRACTICE_ROOMS = 100

_OUTPUTS = ("html", "junit", "events", "prometheus", "baseline", "dashboard", "quiet")
_PATH = click.Path(path_type=Path)


def _option(*names: str, help: str, **settings: Any) -> Callable[[Command], Command]:
    """An option that is None when it is not given, so that a plan's value stands."""
    return click.option(*names, help=help, default=None, **settings)


@click.command()
@click.argument("target", nargs=-1)
@_option("--plan", type=_PATH, metavar="FILE", help="A TOML plan. Flags override it.")
@_option("-n", "count", type=click.IntRange(1), metavar="N", help="How many bots. [default: 4]")
@_option(
    "--bot",
    "bots",
    multiple=True,
    metavar="NAME_OR_FILE",
    help="The bot to run; repeat for a mix, with weights like hunter=3. [default: wander]",
)
@_option("--for", "hold", metavar="TIME", help="How long, once all have entered. [default: 30s]")
@_option("--ramp", metavar="TIME", help="Spread the joins over this time.")
@_option("--churn", metavar="N", help="Replace this many bots a minute.")
@_option("--abrupt", is_flag=True, help="Churn at any instant. This can kill a server.")
@_option("--seed", type=int, help="Seeds every bot's randomness. [default: 0]")
@_option("--name", help="The bots' name, before their number. [default: Bot]")
@team_option
@_option(
    "--room",
    "rooms",
    multiple=True,
    metavar="ID",
    help="A room to join, or `all`; repeatable. [default: the emptiest]",
)
@_option(
    "--threshold",
    "thresholds",
    multiple=True,
    metavar="EXPR",
    help="Such as 'input_ack_ms.p95<100'; repeatable.",
)
@_option("--default-thresholds/--no-default-thresholds", help="Also hold these. [default: on]")
@_option("--known-fault", "known_faults", multiple=True, metavar="CHECK", help="Report, not fail.")
@_option(
    "--strict-check", "strict_checks", multiple=True, metavar="CHECK", help="Fail on any finding."
)
@_option("--room-size", type=int, metavar="N", help="Fail if a room admits more.")
@_option("--server-pid", type=click.IntRange(1), metavar="PID", help="Chart its CPU and memory.")
@access_options
@_option("--tokens", metavar="FILE", help="A token for each bot, one a line.")
@_option("--source", "sources", multiple=True, metavar="IP", help="Connect from here; repeatable.")
@_option(
    "--connections-per-minute",
    type=int,
    metavar="N",
    help="To a dedicated server, from each source; 0 for no pacing. [default: 30]",
)
@_option("--reconnect/--no-reconnect", help="Bring back bots that drop or fail to join.")
@_option("--delay", metavar="TIME", help="Impair links: add this each way, such as 80ms.")
@_option("--jitter", metavar="TIME", help="Impair links: vary the delay by this much.")
@_option("--loss", metavar="SHARE", help="Impair links: lose this share of messages, such as 5%.")
@_option("--impaired", "share", metavar="SHARE", help="Of the bots, such as 25%. [default: all]")
@_option("--cores", type=click.Choice(["shared", "each"]), help="One core a room, or one a bot.")
@_option(
    "--workers",
    type=click.IntRange(1),
    metavar="N",
    help="Spread rooms over N processes. [default: as many as the load needs]",
)
@_option("--ray", metavar="ADDRESS", help="Run the workers on this Ray cluster.")
@profile_option
@_option("--record", type=_PATH, metavar="DIR", help="Write captures and scenarios there.")
@_option("--record-failures", type=_PATH, metavar="DIR", help="The same, only when the run fails.")
@json_option
@_option("--html", type=_PATH, metavar="FILE", help="Write a report with charts.")
@_option("--junit", type=_PATH, metavar="FILE", help="Write JUnit XML.")
@_option("--events", type=_PATH, metavar="FILE", help="Stream JSON Lines; - is standard output.")
@_option("--prometheus", type=click.IntRange(0, 65535), metavar="PORT", help="Serve metrics.")
@_option("--baseline", type=_PATH, metavar="OLD.json", help="Show what got worse since that run.")
@_option("--dashboard/--no-dashboard", help="A live view. [default: on a terminal]")
@click.option("--quiet", is_flag=True, help="Print no progress.")
async def swarm(
    json_file: str | None, access: Access, workers: int | None, ray: str | None, **flags: Any
) -> int | None:
    """Run bots, then judge and report. With no TARGET, in the practice room.

    Exits 0 if all held, 1 if a threshold or check failed, 2 for bad usage, 3 if nobody could join,
    4 if our own lag spoiled the run, and 130 if interrupted.
    """
    from vimp_tui.cli.swarm_outputs import OutputOptions, OutputWriter

    outputs = OutputOptions(
        json=Path(json_file) if json_file else None, **{name: flags.pop(name) for name in _OUTPUTS}
    )
    reports, stdout = OutputWriter(outputs), sys.stdout
    with contextlib.redirect_stdout(sys.stderr if outputs.piped else stdout):  # a bot may print
        result = await _run(_set_up(access, flags), reports, workers, ray)
    flush_or_discard(stdout)  # the verdict stands, whether or not anybody read the summary
    if result.verdict == "unreachable":
        raise JoinError(result.reason)
    return result.exit_code


def _set_up(access: Access, flags: dict[str, Any]) -> "Setup":
    from vimp_tui.cli.plan_flags import apply_flags
    from vimp_tui.report.terminal import notify
    from vimp_tui.swarm.plan.format import Plan, read_plan
    from vimp_tui.swarm.plan.setup import set_up
    from vimp_tui.swarm.workers.shard import RecordingSpec

    file, profile, pid = flags.pop("plan"), flags.pop("profile"), flags.pop("server_pid")
    everything, failures = flags.pop("record"), flags.pop("record_failures")
    if everything and failures:
        raise UsageError("--record includes failures; leave out --record-failures")
    folder = everything or failures
    recording = RecordingSpec(str(folder), failures_only=not everything) if folder else None
    _check_tokens_file(flags["tokens"])
    flags |= {
        "ca": access.ca and str(access.ca),
        "insecure": access.insecure or None,
        "dev_login": access.dev_login,
    }
    plan = apply_flags(read_plan(file) if file else Plan(), flags)
    for doubt in plan.impair.doubts if plan.impair else ():
        notify(f"warning: {doubt}")
    return set_up(plan, token=access.token, profile=profile, recording=recording, server_pid=pid)


def _check_tokens_file(name: str | None) -> None:
    """What is no file may be a token, and so is repeated only if it ends like a file's name."""
    if name and not re.search(r"\.[a-z]{1,4}$", name) and not os.access(name, os.F_OK):
        raise UsageError("--tokens takes a file, and there is no such file; one token is --token")


async def _run(
    setup: "Setup", reports: "OutputWriter", workers: int | None, ray: str | None
) -> "Result":
    """Until all is written, a signal only asks the run to end, or the export after it to stop."""
    from vimp_tui.swarm.coordinator import Coordinator
    from vimp_tui.swarm.workers.distribute import shard_factory

    loop = asyncio.get_running_loop()
    async with reports, contextlib.AsyncExitStack() as stack:
        shards = await stack.enter_async_context(shard_factory(workers, ray))
        run = Coordinator(setup, reports.event, shards)

        def on_signal() -> None:
            reports.hurry()
            loop.call_soon_threadsafe(run.interrupt)

        stack.enter_context(on_signals(on_signal))
        if not setup.plan.targets:
            await _use_practice_room(setup, stack)
        async with reports.live(run):
            result = await run.run()
        reports.finish(result)
    return result


async def _use_practice_room(setup: "Setup", stack: contextlib.AsyncExitStack) -> None:
    from vimp_tui.practice import practice_room

    plan = setup.plan
    rooms = -(-plan.most_bots // PRACTICE_ROOM_SIZE)
    if rooms > MOST_PRACTICE_ROOMS:
        most = MOST_PRACTICE_ROOMS * PRACTICE_ROOM_SIZE
        raise UsageError(f"the practice room takes {most} bots at most; give a TARGET")
    # The dead wait for the next round, so only a lone bot gets an opponent.
    options = {"rooms": rooms, "size": PRACTICE_ROOM_SIZE, "opponents": int(plan.most_bots == 1)}
    room = await stack.enter_async_context(practice_room(**options, seed=plan.seed))
    setup.plan = replace(plan, target=room.url, rooms=plan.rooms or "all")
