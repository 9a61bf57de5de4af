"""Finds out, before any bot starts, whether this machine can hold their sockets."""

import contextlib
import socket
import sys
from pathlib import Path

from vimp_tui.errors import UsageError
from vimp_tui.lobby.target import is_loopback, parse_target
from vimp_tui.swarm.plan.room_and_bot_specs import RoomSpec
from vimp_tui.swarm.workers.shard import ShardSpec

SPARE_DESCRIPTORS = 64
PORT_RANGE = Path("/proc/sys/net/ipv4/ip_local_port_range")
# What macOS and Windows allow unless told otherwise.
USUAL_PORTS = 16384


def check_limits(spec: ShardSpec) -> None:
    sources = spec.plan.sources
    for source in sources:
        _check_source(source)
    sockets = {room.name: _sockets(room, bool(sources)) for room in spec.rooms}
    needed = sum(sockets[bot.room] for bot in spec.bots) + len(spec.rooms) + SPARE_DESCRIPTORS
    _reserve_descriptors(needed, len(spec.bots))
    if len(spec.bots) > (ports := _ports() * max(len(sources), 1)):
        raise UsageError(
            f"{len(spec.bots)} bots need a local port each, and there are {ports}; add --source "
            "addresses, or widen the range (net.ipv4.ip_local_port_range on Linux)"
        )


def _sockets(room: RoomSpec, has_source: bool) -> int:
    """A lobby's guest has its signaling, a login under way, and UDP on each local address."""
    if room.dedicated:
        return 1
    if has_source or is_loopback(parse_target(room.target).origin.host):
        return 3
    return 2 + len(socket.if_nameindex())


def _check_source(address: str) -> None:
    try:
        family = socket.getaddrinfo(address, 0, flags=socket.AI_NUMERICHOST)[0][0]
        with socket.socket(family) as probe:
            probe.bind((address, 0))
    except (OSError, ValueError) as error:
        raise UsageError(
            f"cannot connect from {address!r}; a source must be an IP address of this machine"
        ) from error


def _reserve_descriptors(needed: int, bots: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))
    except (OSError, ValueError) as error:
        raise UsageError(
            f"{bots} bots need {needed} open files, and the limit is {hard}; raise it with "
            f"`ulimit -n {needed}`, or run fewer bots"
        ) from error


def _ports() -> int:
    with contextlib.suppress(OSError):
        first, last = map(int, PORT_RANGE.read_text().split())
        return last - first + 1
    return USUAL_PORTS
