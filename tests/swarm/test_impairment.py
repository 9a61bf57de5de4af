"""A link that delays and loses messages."""

import asyncio
import random

import pytest

from vimp_tui.swarm.impairment import ImpairedLink


class LinkEnd:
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
    guest = LinkEnd()
    link = ImpairedLink(LinkEnd(), 0.05, 0.04, 0.25, random.Random(1))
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
    host, guest = LinkEnd(), LinkEnd()
    link = ImpairedLink(host, 2, 0, 1, random.Random(1))
    link.start(guest)
    for text in "[10,7]", '[15,"chat"]':
        link.receive(text, channel)
    link.send("[8,7]", "state")
    await asyncio.sleep(0.4)
    assert (guest.got, host.got) == ([(channel, "[10,7]")], [("state", "[8,7]")])


async def test_a_goodbye_under_way_is_sent_before_the_link_closes():
    host = LinkEnd()
    link = ImpairedLink(host, 5, 0, 0, random.Random(1))
    link.send("bye", "meta")
    await link.close()
    assert (host.got, host.closed.is_set()) == ([("meta", "bye")], True)
