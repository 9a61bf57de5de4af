"""A hostile host against a live swarm, whose process has a cap on memory and on CPU time."""

import asyncio
import contextlib
import json
import sys

import psutil
import pytest

from tests.core.hostile_cores import HOSTILE, tiny_core
from tests.processes import start
from tests.shared_helpers import COMMAND, practice_room, vimp_tui
from vimp_tui.practice.game.served_files import SETTINGS

pytestmark = pytest.mark.skipif(not hasattr(psutil, "RLIMIT_DATA"), reason="needs Linux's prlimit")

MOST_BYTES = 1 << 30
MOST_CPU_S = 40

BLOCK = {"id": 1, "kind": "indexed8", "class": "hot", "fields": [{"name": "x", "ty": "f32"}] * 300}
WIDE = {"map": [[0] * 2000], "step": 16}

# From 3.14 on, Python can read this depth, and the message is refused for its shape.
TOO_DEEP = "nested too deeply" if sys.version_info < (3, 14) else "bad misc message"

# The fault, its arguments, and what the reason must say.
BAD_MESSAGES = [
    ("send", {"text": '[15,["cut'}, "truncated"),
    ("send", {"text": "[9," + "[" * 20_000 + "]" * 20_000 + "]"}, TOO_DEEP),
    ("send", {"text": json.dumps([0, SETTINGS])}, "out of order"),
    ("send", {"text": json.dumps([3, WIDE])}, "bad map"),
    ("send", {"text": '[3,{"map":[[0]],"step":1e300}]'}, "bad map"),
    ("send", {"text": json.dumps([0, {"snapshot": {"m1": BLOCK}}])}, "bad game configuration"),
    ("flood", {"data": b"\5\5\0", "count": 100}, "frames that cannot be read"),
]
# The practice room's WebRTC is too slow a sender for these.
BULKY = [
    ("send", {"text": json.dumps([12, "x" * (5 << 20)])}, "over 4 MiB"),
    ("flood", {"count": 50_000}, "floods"),
]


class CappedSwarm:
    """A running swarm, and the events that it has printed."""

    def __init__(self, process):
        self.process = process
        self.events = []

    def seen(self, kind):
        return {each["bot"]: each for each in self.events if each["event"] == kind}

    async def until(self, condition):
        while not condition():
            line = await self.process.stdout.readline()
            assert line, ("the swarm ended first", self.events[-3:])
            self.events.append(json.loads(line))

    async def plays_on(self):
        """Waits for a whole second in which frames came."""
        first = len(self.events)

        def rates():
            return [each["values"] for each in self.events[first:] if each["event"] == "sample"]

        await self.until(lambda: any(each.get("frame_rate") for each in rates()[1:]))


@contextlib.asynccontextmanager
async def capped_swarm(*arguments):
    options = "--bot idle --for 170 --workers 1 --connections-per-minute 0 --quiet --events -"
    process = await start(
        *(*COMMAND, "swarm", *map(str, arguments), *options.split()),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        psutil.Process(process.pid).rlimit(psutil.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
        psutil.Process(process.pid).rlimit(psutil.RLIMIT_CPU, (MOST_CPU_S, MOST_CPU_S))
        yield CappedSwarm(process)
        process.terminate()
        _, err = await process.communicate()
        assert process.returncode == 130 and b"Traceback" not in err, err
    finally:
        if process.returncode is None:
            process.kill()
            await process.communicate()


@pytest.mark.parametrize("link", ["websocket", "webrtc"])
async def test_a_bad_message_ends_one_guest_with_a_reason(room, link):
    url, messages = (
        (room.ws_url, BAD_MESSAGES + BULKY) if link == "websocket" else (room.url, BAD_MESSAGES)
    )
    async with capped_swarm(url, "-n", len(messages) + 1) as swarm:
        await swarm.until(lambda: len(swarm.seen("joined")) > len(messages))
        # In the order of entry, so that each in turn is the one that feeds the shared core.
        *victims, _ = swarm.seen("joined")
        for bot, (fault, arguments, reason) in zip(victims, messages, strict=True):
            await room.misbehave(fault, guest=bot, **arguments)
            await swarm.until(lambda: bot in swarm.seen("ended"))  # noqa: B023
            ending = swarm.seen("ended")[bot]
            assert ending["cause"] == "protocol" and reason in ending["message"], ending
        await swarm.plays_on()
        assert [*swarm.seen("ended")] == victims


async def test_a_hostile_core_ends_the_guests_of_its_room_alone(room):
    async with contextlib.AsyncExitStack() as stack:
        reasons = {}
        for reason in "trapped", "ran for over", "64 MiB":
            bad = await stack.enter_async_context(practice_room(opponents=0))
            await bad.misbehave("serve_core", data=bytes(tiny_core(**HOSTILE[reason])))
            reasons[bad.ws_url] = reason
        # In each room one bot has a core of its own, and two share one.
        swarm = await stack.enter_async_context(capped_swarm(room.ws_url, *reasons, "-n", 12))
        await swarm.until(lambda: len(swarm.seen("ended")) >= 9)
        await swarm.plays_on()
        endings = swarm.seen("ended").values()
        assert len(endings) == 9
        for ending in endings:
            reason = reasons[f"ws://{ending['room']}/game"]
            assert ending["cause"] == "core" and reason in ending["message"], ending


async def test_a_token_goes_to_one_lobby_only(room):
    async with practice_room(opponents=0, require_token=True) as lobby:
        token = await lobby.misbehave("token", nick="Ann")
        brief = "-n", 2, "--for", 0.1, "--workers", 1, "--token", token
        done = await vimp_tui("swarm", lobby.url, room.url, *brief)
        assert token not in json.dumps(await room.misbehave("received"))
        assert done.code == 2 and "one lobby" in done.err

        await vimp_tui("swarm", lobby.url, room.ws_url, *brief)
        assert token in json.dumps(await lobby.misbehave("received"))
        received = await room.misbehave("received")
        assert received and token not in json.dumps(received)
