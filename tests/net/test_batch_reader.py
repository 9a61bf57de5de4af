"""Links that are read in batches, against stock aiortc."""

import asyncio
import sys
import time

import psutil
import pytest
from aiortc.rtcsctptransport import USERDATA_MAX_LENGTH as PACKET

from tests.net.helpers import linked, reading_in_batches, until
from vimp_tui.net import sctp_fastpath
from vimp_tui.util.monotonic_time import now_ms

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux reads in batches")


async def sent(host, channel, data):
    """Gives the times between which the host sent it."""
    before, tsn = now_ms(), host.sctp._local_tsn
    channel.send(data)
    await until(lambda: host.sctp._local_tsn != tsn)
    await asyncio.sleep(0.02)
    return before, now_ms()


def timed(inbox, batch_reader):
    heard = []
    inbox.receive = lambda data, channel: heard.append((data, batch_reader.clock()))
    return heard


async def test_messages_wait_for_the_batch_and_keep_their_times_and_order(batch_reader):
    async with linked() as (ann, *of_ann), linked() as (bob, *of_bob):
        heard, spans, after = timed(of_ann[2], batch_reader), [], 0
        of_bob[2].receive = of_ann[2].receive
        batch_reader.take(ann)
        batch_reader.take(bob)
        while not heard or heard.pop()[1] > after:  # the kernel begins to stamp a moment later
            _, after = await sent(of_ann[0], of_ann[1]["state"], "first")
            batch_reader.read_all()
        for number, (host, channels, _) in enumerate([of_bob, of_ann, of_ann, of_bob]):
            spans.append(await sent(host, channels["state"], str(number)))
        assert heard == []
        batch_reader.read_all([lambda: heard.append(("job", batch_reader.clock()))])
    assert [data for data, _ in heard] == ["0", "1", "2", "3", "job"]
    for (_, at), (before, after) in zip(heard, spans, strict=False):
        assert before - 1 < at < after
    assert heard[-1][1] > spans[-1][1]


@pytest.mark.parametrize("step", [-3600, 3600])
async def test_a_wall_clock_that_is_set_does_not_move_the_arrival_far(
    batch_reader, monkeypatch, step
):
    async with linked() as (link, host, channels, inbox):
        heard, began, wall = timed(inbox, batch_reader), now_ms(), time.time
        batch_reader.take(link)
        batch_reader.read_all()
        await sent(host, channels["state"], "x")
        monkeypatch.setattr(time, "time", lambda: wall() + step)
        batch_reader.read_all()
        monkeypatch.undo()
    assert began < heard[0][1] < now_ms()


async def test_a_lone_packet_is_acknowledged_and_a_released_link_needs_no_batch_reader(
    batch_reader,
):
    async with linked() as (link, host, channels, inbox):
        batch_reader.take(link)
        async with reading_in_batches(batch_reader):
            channels["meta"].send("alone")
            await until(lambda: inbox.messages["meta"] and not host.sctp._sent_queue)
        batch_reader.release(link)
        channels["meta"].send("at once")
        await until(lambda: len(inbox.messages["meta"]) == 2 and not host.sctp._sent_queue)
    assert inbox.messages["meta"] == ["alone", "at once"]


@pytest.mark.parametrize(("size", "stays_batched"), [(4 * PACKET, True), (4 * PACKET + 1, False)])
async def test_a_message_of_five_packets_takes_its_link_out_of_the_batches(
    batch_reader, monkeypatch, size, stays_batched
):
    """Chromium would hold its fifth back until the next batch, and so seem slow."""
    monkeypatch.setattr(sctp_fastpath, "CONGESTED_S", 3600)
    async with linked() as (link, _, channels, inbox), reading_in_batches(batch_reader):
        batch_reader.take(link)
        channels["state"].send(bytes(size))
        await until(lambda: inbox.messages["state"])
        assert link.fast_path.is_batched == stays_batched
        link.fast_path._congested_until = 0
        await until(lambda: link.fast_path.is_batched)


async def test_a_receiver_that_raises_costs_the_other_links_nothing(batch_reader):
    async with linked() as (ann, *of_ann), linked() as (bob, *of_bob):
        problems = []
        asyncio.get_running_loop().set_exception_handler(lambda _, what: problems.append(what))
        of_ann[2].receive = lambda data, channel: 1 / 0
        for link, (host, channels, _) in (ann, of_ann), (bob, of_bob):
            batch_reader.take(link)
            await sent(host, channels["state"], "x")
        batch_reader.read_all()
        assert of_bob[2].messages["state"] == ["x"]
        assert [type(each["exception"]) for each in problems] == [ZeroDivisionError]


async def test_the_hosts_goodbye_is_heard_and_no_descriptor_is_left(batch_reader):
    before = psutil.Process().num_fds()
    async with linked() as (link, host, _, inbox), reading_in_batches(batch_reader):
        batch_reader.take(link)
        await host.close()
        await until(lambda: inbox.ended)
    await until(lambda: psutil.Process().num_fds() <= before)
    assert batch_reader.sockets == {}


async def test_the_switch_keeps_a_link_out_of_the_batches(batch_reader, monkeypatch):
    monkeypatch.setenv("VIMP_SHORT_PATH", "0")
    async with linked() as (link, _, channels, inbox):
        batch_reader.take(link)
        channels["meta"].send("stock")
        await until(lambda: inbox.messages["meta"])
        assert batch_reader.sockets == {}
