"""Holds a guest in each phase of entry and play, causes an outage, and prints how they end."""

import asyncio
import contextlib
import json
import os
import signal
import sys
import time

import psutil

import vimp_tui
from tests.faults.links import PORTS, ROUTES, SIGNALS
from tests.resilience.script_runner import configure, enter_isolation, left_behind, until
from tests.shared_helpers import practice_room
from vimp_tui.errors import VimpError
from vimp_tui.guest import connection, rejoining
from vimp_tui.lobby import core_cache
from vimp_tui.protocol import events

# The last comes first, so that each guest gets past all that is withheld so far.
PHASES = ["play", *reversed([*ROUTES, *SIGNALS, *PORTS])]
NETWORK = {
    "drop_packets": (
        "nft add table inet t; add chain inet t c { type filter hook input priority 0; };"
        " add rule inet t c drop"
    ),
    "no_address": "ip address flush dev lo",
}


class HeldGuests:
    """Guests that are each held in one phase of entry or play."""

    def __init__(self, room):
        self.room = room
        self.visits = {}
        self.inside = {}

    async def hold_all(self):
        for phase in PHASES:
            await self._hold(f"rtc_{phase}", self.room.url, phase)
            if phase == "play" or phase in PORTS:
                await self._hold(f"ws_{phase}", self.room.ws_url, phase)

    async def _hold(self, name, url, phase):
        entering = phase not in ("play", "frames")
        if phase != "play":
            await self.room.misbehave("hang", phase=phase, guest=None if entering else name)
        visit = self.visits[name] = asyncio.create_task(self._visit(name, url))

        async def is_held():
            assert not visit.done(), visit.result()
            if entering:
                return phase in (await self.room.misbehave("state"))["withheld"]
            return name in self.inside

        await until(is_held)

    async def _visit(self, name, url):
        try:
            async with vimp_tui.connect(url, name=name) as guest:
                self.inside[name] = guest
                return (await guest.wait_for(events.Closed, timeout=None)).cause
        except VimpError as error:
            return error.cause

    async def cause(self, outage):
        room = self.room
        if outage == "kill":
            kill(room)
        elif outage == "cancel_all":  # as asyncio.run does at its end
            for task in asyncio.all_tasks() - {asyncio.current_task()}:
                task.cancel()
        elif outage == "cancel_twice":
            self._cancel(self.visits)
            await asyncio.sleep(0)
            self._cancel(self.visits)
        elif outage == "lobby":
            await room.misbehave("http", path="*", status=502)
            await room.misbehave("drop_signaling")
            for _ in range(5):
                await self.inside["rtc_play"].wait_for(events.Frame, timeout=60)
            self._cancel(self.inside)
        else:
            configure(NETWORK[outage])

    def _cancel(self, names):
        for name in names:
            self.visits[name].cancel()

    async def endings(self, clock):
        with clock.hurried():
            await asyncio.wait(self.visits.values(), timeout=200)
        return {
            name: "hangs" if not task.done() else "cancelled" if task.cancelled() else task.result()
            for name, task in self.visits.items()
        }


def kill(room):
    """Blocks until the room's port is closed, or a guest's retry might still be accepted there."""
    os.kill(room.pid, signal.SIGKILL)
    while any(
        each.status == psutil.CONN_LISTEN and each.laddr.port == room.port
        for each in psutil.net_connections("tcp")
    ):
        time.sleep(0.01)


class LoopClock:
    """A stand-in for the event loop's clock, by which our deadlines and our libraries' run."""

    def __init__(self):
        self._loop = asyncio.get_running_loop()
        self._real_time, self._loop.time = self._loop.time, self.time
        self._offset, self._slow_since = 0, None

    def time(self):
        now = self._real_time()
        if self._slow_since is not None:
            now = self._slow_since + (now - self._slow_since) / 4
        return now + self._offset

    @contextlib.contextmanager
    def slowed(self):
        """Runs at a quarter of the speed, so that no deadline ends before the outage."""
        self._slow_since = self._real_time()
        try:
            yield
        finally:
            self._offset, self._slow_since = self.time() - self._real_time(), None

    @contextlib.contextmanager
    def hurried(self):
        """Runs ten times as fast."""

        def hurry():
            nonlocal timer
            self._offset += 0.09
            timer = self._loop.call_later(0.01, hurry)

        timer = self._loop.call_soon(hurry)
        try:
            yield
        finally:
            timer.cancel()


async def main(outages):
    rejoining.RESUME_S = 1  # on the guest's own clock
    connection.RESUMABLE_SILENCE_S = 10  # a busy machine is no outage
    core_cache.read = lambda *key: None  # or nobody would wait for the core
    results, clock = {}, LoopClock()
    async with practice_room(opponents=0, size=200) as room:
        for outage in outages:
            await room.misbehave("behave")
            guests = HeldGuests(room)
            with clock.slowed():
                await guests.hold_all()
            await guests.cause(outage)
            results[outage] = {"endings": await guests.endings(clock), "left": await left_behind()}
            if outage in NETWORK:
                configure("nft flush ruleset")
    return results


if __name__ == "__main__":
    if NETWORK.keys() & sys.argv:
        enter_isolation()
    print(json.dumps(asyncio.run(main(sys.argv[1:]))))
