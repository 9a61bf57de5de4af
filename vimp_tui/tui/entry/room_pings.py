"""Measures the round trip to the host of each listed room, by way of the lobby."""

import asyncio
import itertools
import time
from collections.abc import Callable

from vimp_tui.lobby.client import ServerClient
from vimp_tui.net.signaling import Signal, Signaling

INTERVAL_S = 0.2  # a lobby allows an address ten a second
AGAIN_S = 3  # between two pings of one room


async def measure_pings(
    server: ServerClient, wanted: Callable[[], list[str]], report: Callable[[str, float], None]
) -> None:
    """Reports milliseconds for the `wanted` rooms in turn, until the lobby's socket closes."""
    asked: dict[str, tuple[int, float]] = {}

    def on_signal(signal: Signal) -> None:
        room = signal.room_id or signal.host_id or ""
        if signal.type == "pong_host" and room in asked and asked[room][0] == signal.ping_id:
            report(room, 1000 * (time.perf_counter() - asked[room][1]))

    def asked_at(room: str) -> float:
        return asked[room][1] if room in asked else -AGAIN_S

    signaling = await Signaling.open(server)
    signaling.listeners.append(on_signal)
    try:
        for number in itertools.count(1):
            await asyncio.sleep(INTERVAL_S)
            if signaling.closed.is_set():
                return
            room = min(wanted(), key=asked_at, default=None)
            if room is not None and time.perf_counter() - asked_at(room) >= AGAIN_S:
                asked[room] = number, time.perf_counter()
                signaling.send("ping_host", roomId=room, hostId=room, pingId=number)
    finally:
        await signaling.close()
