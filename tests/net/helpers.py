"""One of our links, joined to a stock aiortc host over loopback."""

import asyncio
from contextlib import asynccontextmanager

from vimp_tui.net import ice
from vimp_tui.net.webrtc import PeerLink


class Inbox:
    def __init__(self):
        self.messages = {"meta": [], "state": []}
        self.ended = False

    def receive(self, data, channel):
        self.messages[channel].append(data)

    def link_closed(self, code):
        self.ended = True


async def until(condition):
    async with asyncio.timeout(90):
        while not condition():
            await asyncio.sleep(0.01)


@asynccontextmanager
async def linked(first_tsn=None):
    link, host, channels, inbox = PeerLink([]), ice.new_peer(), {}, Inbox()
    host.on("datachannel", lambda channel: channels.update({channel.label: channel}))
    try:
        with ice.gathering(["127.0.0.1"]):
            await link.peer.setLocalDescription(await link.peer.createOffer())
            await host.setRemoteDescription(link.peer.localDescription)
            if first_tsn is not None:
                host.sctp._local_tsn = host.sctp._reconfig_request_seq = first_tsn
                host.sctp._last_sacked_tsn = host.sctp._advanced_peer_ack_tsn = first_tsn - 1
            await host.setLocalDescription(await host.createAnswer())
        await link.peer.setRemoteDescription(host.localDescription)
        await until(lambda: link.was_open and len(channels) == 2)
        link.start(inbox)
        yield link, host, channels, inbox
    finally:
        await link.close()
        await ice.close_peer(host)


def impair(host, fates):
    """`fates` gives, for each datagram that the host sends, the delays of its copies."""
    transport = host.sctp.transport.transport._connection._nominated[1].protocol
    loop = asyncio.get_running_loop()

    async def send_data(data, address):
        for delay in fates(data):
            loop.call_later(delay, transport.transport.sendto, data, address)

    transport.send_data = send_data


@asynccontextmanager
async def reading_in_batches(batch_reader):
    async def run():
        while True:
            batch_reader.read_all()
            await asyncio.sleep(0.01)

    task = asyncio.create_task(run())
    try:
        yield
    finally:
        task.cancel()
