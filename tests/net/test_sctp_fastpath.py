"""The fast path against stock aiortc, over real sockets, on a seeded bad network."""

import asyncio
import random

import pytest
from aiortc import rtcsctptransport

from tests.net.helpers import impair, linked, reading_in_batches, until
from vimp_tui.net import sctp_fastpath


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("first_tsn", [1000, 2**32 - 60], ids=["plain", "wrapping"])
@pytest.mark.parametrize("is_batched", [False, True], ids=["at once", "batched"])
async def test_meta_is_whole_and_in_order_on_a_bad_network(
    seed, first_tsn, is_batched, batch_reader, monkeypatch
):
    monkeypatch.setattr(
        sctp_fastpath, "CONGESTED_S", 0.03
    )  # so that it goes in and out of the batches
    monkeypatch.setattr(rtcsctptransport, "SCTP_RTO_MIN", 0.25)
    rng = random.Random(seed)
    sizes = [rng.choice([1, 300, 1200, 1201, 4500]) for _ in range(120)]
    meta = [rng.randbytes(size) if size % 2 else "é" * size for size in sizes[:60]]
    state = [index.to_bytes(2) + rng.randbytes(size) for index, size in enumerate(sizes[60:])]
    async with linked(first_tsn) as (link, host, channels, inbox), reading_in_batches(batch_reader):
        if is_batched:
            batch_reader.take(link)
        answers = []
        channels["meta"].on("message", answers.append)
        copies = lambda: rng.choices([0, 1, 2], [5, 90, 5])[0]  # noqa: E731
        impair(host, lambda data: [rng.choice([0, 0, 0, 0.005]) for _ in range(copies())])
        for reliable, unreliable in zip(meta, state, strict=True):
            channels["meta"].send(reliable)
            channels["state"].send(unreliable)
            link.send(str(len(unreliable)), "meta")  # which carries a SACK along
            await asyncio.sleep(0.002)
        await until(lambda: len(inbox.messages["meta"]) >= len(meta))
        await until(lambda: not host.sctp._sent_queue and not host.sctp._outbound_queue)
        await until(lambda: len(answers) == len(state))

        assert answers == [str(len(each)) for each in state]
        assert inbox.messages["meta"] == meta
        arrived = inbox.messages["state"]
        assert len(set(arrived)) == len(arrived) > len(state) / 3
        assert set(arrived) <= set(state)
        assert link.fast_path.datagrams > len(sizes)
        assert not link.fast_path._out_of_order


async def test_a_whole_unordered_message_is_not_held_behind_an_incomplete_one():
    async with linked() as (_, host, channels, inbox):
        impair(host, lambda data: [] if 700 < len(data) < 1000 else [0])
        channels["state"].send(bytes(2000))  # its second fragment is lost
        channels["state"].send(b"whole")
        await until(lambda: inbox.messages["state"])
        assert inbox.messages["state"] == [b"whole"]


async def test_a_lone_packet_is_acknowledged_and_the_largest_message_arrives():
    async with linked() as (link, host, channels, inbox):
        large, heard = random.Random(1).randbytes(262_144), []
        channels["meta"].on("message", heard.append)
        channels["meta"].send("alone")
        await until(lambda: inbox.messages["meta"] and not host.sctp._sent_queue)
        channels["meta"].send(large)
        channels["meta"].send("")
        link.send("back", "meta")
        await until(lambda: len(inbox.messages["meta"]) == 3 and heard)
        assert inbox.messages["meta"] == ["alone", large, ""]
        assert heard == ["back"]


async def test_what_we_send_keeps_its_order_whatever_its_size():
    async with linked() as (link, _, channels, _):
        sent, heard = ["a" * 100_000, "b", "", "c" * 600, *map(str, range(300))], []
        channels["meta"].on("message", heard.append)
        for text in sent:
            link.send(text, "meta")
        await until(lambda: len(heard) == len(sent))
        assert heard == sent


async def test_a_message_that_never_ends_closes_the_link(monkeypatch):
    for limit in ("WINDOW_BYTES", "MAX_HELD_BYTES"):
        monkeypatch.setattr(sctp_fastpath, limit, getattr(sctp_fastpath, limit) // 16)
    async with linked() as (_, host, channels, inbox):
        host.sctp._remote_max_message_size = 0
        channels["meta"].send(bytes(sctp_fastpath.MAX_HELD_BYTES * 5 // 4))
        await until(lambda: inbox.ended)
        assert inbox.messages["meta"] == []


@pytest.mark.parametrize("how", ["peer", "channel", "dtls"])
async def test_the_hosts_goodbye_is_heard(how):
    async with linked() as (_, host, channels, inbox):
        channels["meta"].send("last")
        await until(lambda: inbox.messages["meta"])
        if how == "channel":
            channels["meta"].close()
        else:
            await (host.close() if how == "peer" else host.sctp.transport.stop())
        await until(lambda: inbox.ended)
        assert inbox.messages["meta"] == ["last"]


async def test_the_switch_leaves_aiortc_as_it_is(monkeypatch):
    monkeypatch.setenv("VIMP_SHORT_PATH", "0")
    async with linked() as (link, _, channels, inbox):
        channels["meta"].send("stock")
        await until(lambda: inbox.messages["meta"])
        assert link.fast_path is None
        assert inbox.messages["meta"] == ["stock"]


async def test_only_the_chosen_address_is_offered():
    async with linked() as (link, *_):
        lines = link.peer.localDescription.sdp.splitlines()
        assert [line.split()[4] for line in lines if "a=candidate" in line] == ["127.0.0.1"]
