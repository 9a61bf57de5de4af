"""Reads many links' UDP sockets in batches, instead of each as its datagram comes.

A process that has slept runs the same code many times slower, since its caches are cold, so waking
for each frame costs more than the frames. The kernel notes when each datagram arrived, and `clock`
gives that time while the datagram is handled, so what is measured and recorded does not change.
Only Linux is known to do that; elsewhere no link is batched.
"""

import asyncio
import contextlib
import select
import socket
import struct
import sys
import time
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from vimp_tui.protocol.link_interface import Link

if TYPE_CHECKING:  # aiortc takes a third of a second to import
    from vimp_tui.net.sctp_fastpath import SctpFastPath

# More datagrams than a socket's buffer holds, so only a flood reaches it.
MAX_ROUNDS = 256
DATAGRAM_BYTES = 1 << 16
HOLD_MS = 2

_SO_TIMESTAMP = 29
_TIMEVAL = struct.Struct("ll")
_STAMP_BYTES = 64

_Datagram = tuple[float, "_Socket", bytes, Any]


class BatchReader:
    """The reader of the links that it has taken. Call `read_all` at least every 50 ms.

    `now` is the clock, in milliseconds.
    """

    def __init__(self, now: Callable[[], float]) -> None:
        self.sockets: dict[int, _Socket] = {}
        self.held: list[tuple[_Socket, bytes, Any]] | None = None  # to send, in `read_all`
        self._now = now
        self._arrived: float | None = None
        self._read_at = now()
        self._poll = select.epoll() if sys.platform == "linux" else None

    def clock(self) -> float:
        return self._arrived or self._now()

    def take(self, link: Link | None) -> None:
        """From now on `read_all` reads the link, if it is on the fast path and is not relayed."""
        if self._poll and (path := _fast_path(link)) and (endpoint := path.endpoint):
            if not isinstance(endpoint.transport, _Socket):
                endpoint.transport = _Socket(path, self)
            udp: _Socket = endpoint.transport
            if (number := udp.socket.fileno()) >= 0:
                self.sockets[number] = udp
                self._switch(udp, is_batched=True)

    def release(self, link: Link | None) -> None:
        """Hands the link back to the event loop, which reads each datagram as it comes."""
        path = _fast_path(link)
        for udp in [udp for udp in self.sockets.values() if udp.path is path]:
            self.forget(udp)

    def forget(self, udp: "_Socket") -> None:
        if self.sockets.pop(udp.socket.fileno(), None):
            self._switch(udp, is_batched=False)

    def read_all(self, jobs: Iterable[Callable[[], object]] = ()) -> None:
        """Hands over all that has arrived, and then does the `jobs`.

        What is sent meanwhile is held back a little, since it may wake a host on this machine,
        which would cool our caches.
        """
        held = self.held = []
        try:
            if self.sockets:
                self._hand_over(self._read())
            due = self._now() + HOLD_MS
            for job in jobs:
                job()
                if held and (now := self._now()) > due:
                    _send(held)
                    due = now + HOLD_MS
            moment = time.monotonic()
            for udp in self.sockets.values():
                can_wait = udp.path.acknowledge_if_due(moment)
                if can_wait != udp.path.is_batched:
                    self._switch(udp, can_wait)
        finally:
            self._arrived = self.held = None
            _send(held)

    def close(self) -> None:
        for udp in list(self.sockets.values()):
            self.forget(udp)
        if self._poll:
            self._poll.close()

    def _switch(self, udp: "_Socket", is_batched: bool) -> None:
        if self._poll and is_batched != udp.path.is_batched:
            if is_batched:
                udp.loop.remove_reader(udp.socket.fileno())
                self._poll.register(udp.socket, select.EPOLLIN)
            else:
                self._poll.unregister(udp.socket)
                udp.loop.add_reader(udp.socket.fileno(), udp.read)
            udp.path.set_batched(is_batched)

    def _read(self) -> list[_Datagram]:
        assert self._poll
        datagrams = []
        for _ in range(MAX_ROUNDS):
            if not (ready := self._poll.poll(0, len(self.sockets))):
                break
            for number, _ in ready:
                udp = self.sockets[number]
                try:
                    data, ancillary, _, address = udp.socket.recvmsg(DATAGRAM_BYTES, _STAMP_BYTES)
                except OSError:
                    continue  # a bad checksum, or the network's answer to something that we sent
                seconds, micros = _TIMEVAL.unpack(ancillary[0][2])
                datagrams.append((seconds * 1000 + micros / 1000, udp, data, address))
        datagrams.sort(key=itemgetter(0))
        return datagrams

    def _hand_over(self, datagrams: list[_Datagram]) -> None:
        earliest, latest = self._read_at, self._now()
        self._read_at, offset = latest, latest - time.time() * 1000
        for stamp, udp, data, address in datagrams:
            at = stamp + offset  # of the wall clock, which may have been set meanwhile
            self._arrived = earliest if at < earliest else latest if at > latest else at
            try:
                udp.endpoint.datagram_received(data, address)
            except Exception as error:  # as the event loop would, so that the other links go on
                udp.loop.call_exception_handler({"message": "bad datagram", "exception": error})
        self._arrived = None


def _fast_path(link: Link | None) -> "SctpFastPath | None":
    return getattr(link, "fast_path", None)


def _send(datagrams: list[tuple["_Socket", bytes, Any]]) -> None:
    for udp, data, address in datagrams:
        try:
            udp.socket.sendto(data, address)
        except OSError:
            continue  # lost, as any datagram may be
    datagrams.clear()


class _Socket:
    """A link's UDP socket, in place of the event loop's transport, which cannot stop reading."""

    def __init__(self, path: "SctpFastPath", batch_reader: BatchReader) -> None:
        self.path, self.endpoint, self._batch_reader = path, path.endpoint, batch_reader
        self.loop = asyncio.get_running_loop()
        transport = self.endpoint.transport
        self.socket: socket.socket = transport.get_extra_info("socket").dup()
        self.socket.setblocking(False)
        self.socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMP, 1)
        transport.set_protocol(asyncio.DatagramProtocol())
        transport.close()

    def read(self) -> None:
        with contextlib.suppress(OSError):
            for _ in range(MAX_ROUNDS):
                self.endpoint.datagram_received(*self.socket.recvfrom(DATAGRAM_BYTES))

    def sendto(self, data: bytes, address: Any) -> None:
        if self._batch_reader.held is None:
            _send([(self, data, address)])
        else:
            self._batch_reader.held.append((self, data, address))

    def close(self) -> None:
        if (number := self.socket.fileno()) >= 0:
            self._batch_reader.forget(self)
            self.loop.remove_reader(number)
            self.socket.close()
            self.loop.call_soon(self.endpoint.connection_lost, None)
