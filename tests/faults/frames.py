"""Faults in the timing and content of frames."""

import asyncio
import math
import time
from typing import Any, Literal

from tests.faults.registry import Scope, fault
from tests.faults.traffic_hooks import DROP
from vimp_tui.practice.game.served_files import SCHEMA
from vimp_tui.practice.host.connection import GuestConnection
from vimp_tui.practice.host.frame_encoder import write_body, write_header
from vimp_tui.protocol.frames import read_header
from vimp_tui.protocol.messages import GuestPort, HostPort


@fault
def stall(scope: Scope, seconds: float) -> None:
    """Blocks the whole process, starting just after this request is answered."""
    asyncio.get_running_loop().call_soon(time.sleep, seconds)


@fault
def slow_frames(scope: Scope, rate: float = 10) -> None:
    """Sends `rate` frames a second with no gap in `seq`, as a starved host does."""
    for host in scope.hosts:
        scope.replace(host, "frame_rate", rate)


@fault
def drop_frames(scope: Scope, every: int = 2) -> None:
    """Loses each frame whose `seq` is a multiple of `every`, events and all."""
    scope.on_send(HostPort.FRAME, lambda c, frame: frame if c.host.seq % every else DROP)


@fault
def skip_frames(scope: Scope, count: int = 30) -> None:
    """Makes `seq` jump once."""
    for host in scope.hosts:
        host.seq += count


@fault
def delay_acks(scope: Scope, seconds: float = 0.3) -> None:
    """Applies inputs, and so acknowledges them, this much later."""

    def delay(connection: GuestConnection, payload: Any) -> Any:
        def apply() -> None:
            connection.host.advance()
            connection.handle(GuestPort.KEYS, payload)

        asyncio.get_running_loop().call_later(seconds, apply)
        return DROP

    scope.on_receive(GuestPort.KEYS, delay)


@fault
def nan(scope: Scope, where: Literal["row", "state"] = "row") -> None:
    """Puts NaN in every frame: as the x of an explosion, or of the guest's own state."""

    def spoil(connection: GuestConnection, frame: bytes) -> bytes:
        if where == "row":
            return _with_explosion(frame, math.nan)
        header = read_header(frame)
        if not (player := header.player):
            return frame
        own = player.id, player.input_seq, (math.nan, *player.state[1:])
        head = write_header(header.seq, header.server_time, (math.nan, 0), player=own)
        return head + frame[header.body_at :]

    scope.on_send(HostPort.FRAME, spoil)


@fault
def differing_frames(scope: Scope) -> None:
    """Gives each guest a body of its own."""
    scope.on_send(HostPort.FRAME, lambda c, f: _with_explosion(f, c.player.id if c.player else 0))


def _with_explosion(frame: bytes, x: float) -> bytes:
    return frame + write_body({"w1e": [[x, 0, 1, 0]]}, SCHEMA)


@fault
def truncate_frames(scope: Scope, every: int = 10) -> None:
    """Cuts the last bytes off some frames."""
    scope.on_send(HostPort.FRAME, lambda c, frame: frame if c.host.seq % every else frame[:-3])


@fault
def bad_version(scope: Scope, every: int = 10) -> None:
    """Marks some frames as version 4."""
    scope.on_send(HostPort.FRAME, lambda c, f: f if c.host.seq % every else b"\5\4" + f[2:])


@fault
def short_rows(scope: Scope) -> None:
    """Leaves the last field off each row of a first shot. Ask before the guest enters."""

    def shorten(connection: GuestConnection, payload: list[Any]) -> list[Any]:
        game = {key: {i: row[:-1] for i, row in rows.items()} for key, rows in payload[0].items()}
        return [game, *payload[1:]]

    scope.on_send(HostPort.FIRST_SHOT, shorten)
