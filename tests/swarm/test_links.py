"""Pacing, impairment and this machine's limits."""

import asyncio
import random
import sys
import time

import pytest

from tests.support import COMMAND
from vimp_tui.swarm.workers import join_pacing
from vimp_tui.swarm.workers.impairment import ImpairedLink


async def test_each_source_keeps_under_the_limit(monkeypatch):
    monkeypatch.setattr(join_pacing, "WINDOW_S", 0.3)
    waits, turns = [], []
    rate_limiter = join_pacing.ConnectRateLimiter(["a", "b"], 3, waits.append)
    for _ in range(14):
        asked = time.monotonic()
        turns.append((await rate_limiter.turn(), asked, time.monotonic()))
    assert [source for source, _, _ in turns[:4]] == ["a", "b", "a", "b"]
    for name in "ab":
        own = [turn for turn in turns if turn[0] == name]
        assert all(later[2] - first[1] >= 0.3 for first, later in zip(own, own[3:], strict=False))


class End:
    """Both the link under an `ImpairedLink` and the receiver above it."""

    def __init__(self):
        self.got, self.closed = [], asyncio.Event()

    def start(self, receiver):
        pass

    def send(self, text, channel):
        self.got.append((channel, text))

    receive = send

    def link_closed(self, code):
        self.closed.set()

    async def close(self):
        self.closed.set()


async def test_state_is_lost_and_reordered_while_meta_stays_whole():
    guest = End()
    link = ImpairedLink(End(), 0.05, 0.04, 0.25, random.Random(1))
    link.start(guest)
    for number in range(400):
        link.receive(number, "state")
        link.receive(number, "meta")
    assert guest.got == []
    await asyncio.sleep(0.1)
    link.link_closed(None)
    await guest.closed.wait()
    meta, state = ([n for via, n in guest.got if via == each] for each in ("meta", "state"))
    assert meta == list(range(400))
    assert 270 < len(state) < 330
    assert state != sorted(state)


@pytest.mark.parametrize("channel", ["state", "meta"])
async def test_pings_get_through_in_time_so_that_a_healthy_host_kicks_nobody(channel):
    host, guest = End(), End()
    link = ImpairedLink(host, 2, 0, 1, random.Random(1))
    link.start(guest)
    for text in "[10,7]", '[15,"chat"]':
        link.receive(text, channel)
    link.send("[8,7]", "state")
    await asyncio.sleep(0.4)
    assert (guest.got, host.got) == ([(channel, "[10,7]")], [("state", "[8,7]")])


async def test_a_goodbye_under_way_is_sent_before_the_link_closes():
    host = End()
    link = ImpairedLink(host, 5, 0, 0, random.Random(1))
    link.send("bye", "meta")
    await link.close()
    assert (host.got, host.closed.is_set()) == ([("meta", "bye")], True)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
async def test_too_few_descriptors_are_found_before_any_bot_starts(room):
    limited = ["sh", "-c", 'ulimit -n 100; exec "$@"', "sh", *COMMAND]
    process = await asyncio.create_subprocess_exec(
        *limited, "swarm", room.url, "-n", "30", stderr=asyncio.subprocess.PIPE
    )
    message = (await process.communicate())[1].decode()
    assert (process.returncode, message.count("\n")) == (2, 1)
    assert "`ulimit -n 155`" in message
