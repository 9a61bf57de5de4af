"""The fast path from a UDP datagram to a data channel's message, which bypasses aiortc.

aiortc passes each datagram through a queue, a task and several layers of objects, and answers each
with a SACK. Here a datagram is decrypted in the socket's own callback, and this module is SCTP's
whole receiving half (RFC 9260 part 6, RFC 3758): DATA, FORWARD TSN and the SACKs for them.
Handshakes, sending, congestion control and all other chunks stay with aiortc, which is called
directly rather than through a task.

Owning that half also avoids two faults of aiortc 1.17: it loses a whole unordered message that
follows an incomplete one, and stops acknowledging if TSNs wrap around while one is missing.

It uses private names of aiortc, aioice and pyOpenSSL, which its probe module lists and checks.
"""

import asyncio
import contextlib
import struct
import time
from collections.abc import Coroutine
from typing import Any

from aiortc import RTCDataChannel
from aiortc import rtcsctptransport as sctp
from google_crc32c import value as crc32c
from OpenSSL._util import ffi, lib

from vimp_tui.protocol.link_interface import Channel, Receiver

# A SACK costs more than all else that we do with a frame. As in TCP, one goes out for every two
# full-sized packets, where RFC 9260 would have one for any two; and within the 200 ms it allows.
ACK_BYTES = 2200
ACK_AGE_S = 0.12  # after this long, the SACK goes out whenever we are awake anyway
ACK_DELAY_S = 0.17
# Chromium sends this many packets of a message, and the rest only in answer to a SACK. After such
# a message, or a loss, a link is congested, and cannot wait for a batched read.
BURST_PACKETS = 4
CONGESTED_S = 1  # no longer, since a full snakes room sends one such frame every few seconds
WINDOW_BYTES = 1 << 20
MAX_HELD_BYTES = 4 << 20
MAX_HELD_CHUNKS = 4096
MAX_GAPS = 128  # so that a SACK fits one packet

_DATA, _SACK, _FORWARD_TSN = 0, 3, 192
_LAST, _FIRST, _UNORDERED, _ACK_NOW = 1, 2, 4, 8
_WHOLE = _FIRST | _LAST

_COMMON = struct.Struct("!HHL")
_CHUNK = struct.Struct("!BBH")
_DATA_HEAD = struct.Struct("!LHHL")
_FIRST_CHUNK = struct.Struct("!4xL4sBBHLHHL")  # the common header, and a DATA chunk's
_SACK_HEAD = struct.Struct("!BBHLLHH")
_NO_CHECKSUM = bytes(4)

_BUFFER_BYTES = 1 << 14  # the most that a DTLS record holds
_RECORD_OVERHEAD = 40  # more than one record adds, and less than two do
_SMALL_BYTES = 500  # such a packet still fits a datagram with the longest SACK added


class SctpFastPath:
    """The receiving half of one link's SCTP association, installed in aiortc's transport.

    Messages of the streams in `receivers` go there; all others are emitted by their channels.
    """

    def __init__(self, transport: Any) -> None:
        self.receivers: dict[int, tuple[Receiver, Channel]] = {}
        self.datagrams = 0  # that came by this path
        self.is_batched = False
        self._sctp = transport
        self._dtls = transport.transport
        self._loop = asyncio.get_running_loop()
        self._buffer = ffi.new("char[]", _BUFFER_BYTES)
        self._bytes = ffi.buffer(self._buffer)
        # TSNs are counted on from the first without wrapping, so that they compare as numbers.
        self._cumulative = -1
        self._ahead: set[int] = set()
        self._duplicates: list[int] = []
        self._fragments: dict[int, tuple[int, bytes]] = {}
        self._next_in_order: dict[int, int] = {}
        self._out_of_order: dict[tuple[int, int], tuple[int, bytes]] = {}
        self._held_bytes = 0
        self._unacknowledged = 0  # bytes
        self._waiting_since = 0.0
        self._ack_timer: asyncio.Handle | None = None
        self._congested_until = 0.0
        self._pair: Any = None
        transport._handle_data = self._packet_from_aiortc

    def send(self, channel: RTCDataChannel, text: str) -> None:
        transport, data = self._sctp, text.encode()
        queued = transport._data_channel_queue or transport._outbound_queue
        ready = transport._association_state is _STATE.ESTABLISHED
        if queued or not ready or not 0 < len(data) < _SMALL_BYTES:
            return channel.send(text)
        how = None, channel.maxRetransmits, channel.ordered
        return self._for_aiortc(transport._send(channel.id, sctp.WEBRTC_STRING, data, *how))

    # For a `BatchReader`

    @property
    def endpoint(self) -> Any:
        """aioice's protocol for the socket in use. A relayed link has none of its own."""
        pair = self._pair
        return pair.protocol if pair and pair.local_candidate.type != "relay" else None

    def set_batched(self, is_batched: bool) -> None:
        """A batch reader calls `acknowledge_if_due` so often that no SACK needs a timer."""
        self.is_batched = is_batched
        if self._unacknowledged:
            self._acknowledge()

    def acknowledge_if_due(self, now: float) -> bool:
        """Sends a SACK if one is due. Gives whether the next can wait for a batched read."""
        owed = self._unacknowledged
        if owed >= ACK_BYTES or (owed and now - self._waiting_since > ACK_AGE_S):
            self._acknowledge()
        return now > self._congested_until

    # DTLS

    async def _packet_from_aiortc(self, packet: bytes) -> None:
        """The first packet, and any that come by a pair of addresses not yet intercepted."""
        pair = self._dtls.transport._connection._nominated.get(1)
        if pair is not None and pair is not self._pair:
            self._intercept(pair)
        self._packet(packet)

    def _intercept(self, pair: Any) -> None:
        self._pair = pair
        connection, protocol = self._dtls._ssl, pair.protocol
        ssl, into_ssl = connection._ssl, connection._into_ssl
        buffer, plain, packet = self._buffer, self._bytes, self._packet
        host, port = pair.remote_addr
        aioice_receive = type(protocol).datagram_received

        def datagram_received(data: bytes, address: tuple[Any, ...]) -> None:
            if address[1] != port or address[0] != host or not data or not 19 < data[0] < 64:
                return aioice_receive(protocol, data, address)  # type: ignore[no-any-return]
            self.datagrams += 1
            unread = len(data)
            lib.BIO_write(into_ssl, data, unread)
            while (size := lib.SSL_read(ssl, buffer, _BUFFER_BYTES)) > 0:
                packet(plain[:size])
                unread -= size
                if unread <= _RECORD_OVERHEAD:
                    return None
            # An alert or a part of the handshake. aiortc's own read now finds what it meant.
            lib.ERR_clear_error()
            return aioice_receive(protocol, data, address)  # type: ignore[no-any-return]

        protocol.datagram_received = datagram_received
        self._dtls._send_data = self._send_for_aiortc

    async def _send_for_aiortc(self, packet: bytes) -> None:
        if self._unacknowledged and packet[12] == _DATA and len(packet) < _SMALL_BYTES:
            body = self._take_sack() + packet[12:]  # which saves it a datagram of its own
            packet = packet[:8] + _checksum(packet[:8], body) + body
        self._send(packet)

    def _send(self, packet: bytes) -> None:
        connection = self._dtls._ssl
        pair = self._dtls.transport._connection._nominated.get(1)
        if pair is None or lib.SSL_write(connection._ssl, packet, len(packet)) <= 0:
            lib.ERR_clear_error()  # the link has ended, and its channels will say so
        elif (size := lib.BIO_read(connection._from_ssl, self._buffer, _BUFFER_BYTES)) > 0:
            pair.protocol.transport.sendto(self._bytes[:size], pair.remote_addr)

    # SCTP

    def _packet(self, packet: bytes) -> None:
        transport, end = self._sctp, len(packet)
        if end < 16 or transport._association_state not in _RECEIVING:
            return self._before_association(packet)
        head = _FIRST_CHUNK.unpack_from(packet.ljust(_FIRST_CHUNK.size))
        tag, checksum, kind, flags, length, tsn, stream, order, ppid = head
        if tag != transport._local_verification_tag:
            return self._before_association(packet)
        if checksum != _checksum(packet[:8], packet[12:]):
            return None
        if self._cumulative < 0:
            self._cumulative = transport._last_received_tsn
        had_gap = bool(self._ahead)
        if kind == _DATA and length > 16 and 0 <= end - 12 - length < 4:  # alone, as most are
            self._data(flags, packet[28 : 12 + length], tsn, stream, order, ppid)
            received, urgent = length, flags & _ACK_NOW
        else:
            received, urgent = self._chunks(packet)
        if received:
            owed, self._unacknowledged = self._unacknowledged, self._unacknowledged + received
            if not owed:
                self._waiting_since = time.monotonic()
            if urgent or had_gap or self._ahead or self._duplicates:
                self._acknowledge()
            elif not self.is_batched:
                self._plan_ack(owed)
        if transport._reconfig_deferred:
            self._for_aiortc(transport._reset_deferred_streams())
        return None

    def _chunks(self, packet: bytes) -> tuple[int, int]:
        """Gives how many bytes want a SACK, and whether at once."""
        at, end, received, urgent = 12, len(packet), 0, 0
        while at + 4 <= end:
            kind, flags, length = _CHUNK.unpack_from(packet, at)
            if length < 4 or at + length > end:
                break
            if kind == _DATA and length > 16:
                head = _DATA_HEAD.unpack_from(packet, at + 4)
                self._data(flags, packet[at + 16 : at + length], *head)
                received, urgent = received + length, urgent | flags & _ACK_NOW
            elif kind != _DATA:
                self._control(kind, flags, packet[at + 4 : at + length])
                if kind == _FORWARD_TSN:
                    received, urgent = received + length, _ACK_NOW
            at += length + 3 & ~3
        return received, urgent

    def _before_association(self, packet: bytes) -> None:
        """aiortc gets each chunk that sets one up. DATA may share a packet with the last."""
        transport = self._sctp
        with contextlib.suppress(ValueError):
            _, _, tag, chunks = sctp.parse_packet(packet)
            opening = [type(chunk) for chunk in chunks] == [sctp.InitChunk]
            if tag != (0 if opening else transport._local_verification_tag):
                return
            rest = []
            for chunk in chunks:
                if opening or transport._association_state not in _RECEIVING:
                    self._for_aiortc(transport._receive_chunk(chunk))
                else:
                    rest.append(bytes(chunk))
            if body := b"".join(rest):
                self._packet(packet[:8] + _checksum(packet[:8], body) + body)

    def _control(self, kind: int, flags: int, body: bytes) -> None:
        try:
            chunk = sctp.CHUNK_TYPES[kind](flags=flags, body=body)
        except (KeyError, ValueError, struct.error):
            return
        if isinstance(chunk, sctp.ForwardTsnChunk):
            self._forward(chunk)
        elif kind == _SACK:
            self._for_aiortc(self._sctp._receive_sack_chunk(chunk))
        else:
            self._for_aiortc(self._sctp._receive_chunk(chunk))

    def _for_aiortc(self, handling: Coroutine[Any, Any, None]) -> None:
        """aiortc's handlers are coroutines that never wait, so they run in order with ours."""
        if self._cumulative >= 0:
            self._sctp._last_received_tsn = self._cumulative & 0xFFFFFFFF
        try:
            handling.send(None)
        except (StopIteration, ConnectionError):
            return
        raise RuntimeError("aiortc waited while it handled a chunk")

    def _data(self, flags: int, data: bytes, tsn: int, stream: int, order: int, ppid: int) -> None:
        distance = tsn - self._cumulative & 0xFFFFFFFF
        number = self._cumulative + distance
        if distance == 1:
            self._cumulative = number
            if self._ahead:
                self._catch_up()
        elif 1 < distance <= 0xFFFF and number not in self._ahead:
            self._ahead.add(number)
            self._congested_until = time.monotonic() + CONGESTED_S
        else:
            self._duplicates.append(tsn)  # or too far ahead for a SACK to name
            return
        if flags & _WHOLE != _WHOLE:
            self._fragments[number] = flags, data
            self._hold(len(data))
            if not (flags & _LAST or number + 1 in self._fragments):
                if len(self._fragments) >= BURST_PACKETS:
                    self._congested_until = time.monotonic() + CONGESTED_S
                return
            if not (data := self._assemble(number)):
                return
        if flags & _UNORDERED:
            self._deliver(stream, ppid, data)
        elif order == self._next_in_order.get(stream, 0):
            self._next_in_order[stream] = order + 1 & 0xFFFF
            self._deliver(stream, ppid, data)
            if self._out_of_order:
                self._release(stream)
        else:
            self._out_of_order[stream, order] = ppid, data
            self._hold(len(data))

    def _catch_up(self) -> None:
        while self._cumulative + 1 in self._ahead:
            self._cumulative += 1
            self._ahead.remove(self._cumulative)

    def _assemble(self, number: int) -> bytes:
        """The message that this fragment completes, if it does. Fragments have adjacent TSNs."""
        fragments, first, last = self._fragments, number, number
        try:
            while not fragments[last][0] & _LAST:
                last += 1
            while not fragments[first][0] & _FIRST:
                first -= 1
        except KeyError:
            return b""
        data = b"".join([fragments.pop(each)[1] for each in range(first, last + 1)])
        self._held_bytes -= len(data)
        return data

    def _release(self, stream: int) -> None:
        while held := self._out_of_order.pop((stream, self._next_in_order[stream]), None):
            self._next_in_order[stream] = self._next_in_order[stream] + 1 & 0xFFFF
            self._held_bytes -= len(held[1])
            self._deliver(stream, *held)

    def _hold(self, size: int) -> None:
        self._held_bytes += size
        chunks = len(self._fragments) + len(self._out_of_order)
        if self._held_bytes > MAX_HELD_BYTES or chunks > MAX_HELD_CHUNKS:  # far past our window
            self._for_aiortc(self._sctp._abort())
            self._sctp._set_state(self._sctp.State.CLOSED)

    def _forward(self, chunk: sctp.ForwardTsnChunk) -> None:
        """The host has given up on some messages."""
        distance = (chunk.cumulative_tsn - self._cumulative + 2**31 & 0xFFFFFFFF) - 2**31
        point = self._cumulative + distance
        if distance > 0:
            self._cumulative = point
            self._ahead = {number for number in self._ahead if number > point}
            self._catch_up()
        for number in [number for number in self._fragments if number <= point]:
            self._held_bytes -= len(self._fragments.pop(number)[1])
        for stream, order in chunk.streams:
            if order - self._next_in_order.get(stream, 0) & 0xFFFF < 0x8000:
                self._next_in_order[stream] = order + 1 & 0xFFFF
                self._release(stream)

    def _deliver(self, stream: int, ppid: int, data: bytes) -> None:
        known = self.receivers.get(stream)
        if known and ppid == sctp.WEBRTC_BINARY:
            known[0].receive(data, known[1])
        elif known and ppid == sctp.WEBRTC_STRING:
            known[0].receive(data.decode(errors="replace"), known[1])
        else:
            self._for_aiortc(self._sctp._data_channel_receive(stream, ppid, data))

    def _plan_ack(self, owed_before: int) -> None:
        if owed_before < ACK_BYTES <= self._unacknowledged:
            if self._ack_timer:
                self._ack_timer.cancel()
            self._ack_timer = self._loop.call_soon(self._acknowledge)  # after what is queued
        elif not owed_before:
            self._ack_timer = self._loop.call_later(ACK_DELAY_S, self._acknowledge)
        elif owed_before < ACK_BYTES:
            self.acknowledge_if_due(time.monotonic())

    def _acknowledge(self) -> None:
        transport, body = self._sctp, self._take_sack()
        if transport._association_state in _RECEIVING:
            head = _COMMON.pack(
                transport._local_port, transport._remote_port, transport._remote_verification_tag
            )
            self._send(head + _checksum(head, body) + body)

    def _take_sack(self) -> bytes:
        if self._ack_timer:
            self._ack_timer.cancel()
            self._ack_timer = None
        self._unacknowledged = 0
        window = max(0, WINDOW_BYTES - self._held_bytes)
        cumulative = self._cumulative & 0xFFFFFFFF
        if not (self._ahead or self._duplicates):
            return _SACK_HEAD.pack(_SACK, 0, 16, cumulative, window, 0, 0)
        gaps = _runs(sorted(number - self._cumulative for number in self._ahead))
        duplicates, self._duplicates = self._duplicates[:16], []
        details = struct.pack(f"!{len(gaps)}H{len(duplicates)}L", *gaps, *duplicates)
        counts = len(gaps) // 2, len(duplicates)
        return _SACK_HEAD.pack(_SACK, 0, 16 + len(details), cumulative, window, *counts) + details


_STATE = sctp.RTCSctpTransport.State
_RECEIVING = _STATE.ESTABLISHED, _STATE.SHUTDOWN_PENDING, _STATE.SHUTDOWN_SENT


def _checksum(head: bytes, body: bytes) -> bytes:
    checksum: int = crc32c(head + _NO_CHECKSUM + body)
    return checksum.to_bytes(4, "little")


def _runs(offsets: list[int]) -> list[int]:
    """The first and last of each run of consecutive numbers."""
    edges: list[int] = []
    for offset in offsets:
        if edges and edges[-1] == offset - 1:
            edges[-1] = offset
        else:
            edges += offset, offset
    return edges[: 2 * MAX_GAPS]
