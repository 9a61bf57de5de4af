"""Peer connections that gather only the addresses we choose, and ask only the servers we name.

aioice gathers every interface but never loopback, and has no setting for it, so its look-up is
replaced. It also leaves its STUN and TURN queries running when gathering is cancelled, so they are
tracked.
"""

import asyncio
import functools
import logging
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import aioice.ice
from aiortc import RTCConfiguration, RTCIceServer, RTCPeerConnection

log = logging.getLogger(__name__)

CLOSE_S = 5

_addresses: ContextVar[Sequence[str]] = ContextVar("addresses", default=())
_queries: ContextVar[list[asyncio.Future[Any]]] = ContextVar("queries")


@functools.cache
def _patch_aioice() -> None:
    """Happens once, for the first link. Outside `gathering`, aioice behaves as it did."""
    interfaces = aioice.ice.get_host_addresses

    def host_addresses(use_ipv4: bool, use_ipv6: bool) -> list[str]:
        return list(_addresses.get()) or interfaces(use_ipv4, use_ipv6)

    aioice.ice.get_host_addresses = host_addresses
    for name in ("server_reflexive_candidate", "relayed_candidate"):
        if query := getattr(aioice.ice, name, None):
            setattr(aioice.ice, name, _tracked(query))
        else:
            log.debug("aioice has no %s, so a cancelled query runs to its end", name)


def _tracked(query: Callable[..., Awaitable[Any]]) -> Callable[..., Any]:
    async def run(*arguments: Any, **options: Any) -> Any:
        if task := asyncio.current_task():
            _queries.get([]).append(task)
        return await query(*arguments, **options)

    return run


@contextmanager
def gathering(addresses: Sequence[str]) -> Iterator[None]:
    """Wraps `setLocalDescription`. With no addresses, every interface is gathered."""
    _patch_aioice()
    tokens = _addresses.set(addresses), _queries.set([])
    try:
        yield
    finally:
        for query in _queries.get():
            query.cancel()
        _addresses.reset(tokens[0])
        _queries.reset(tokens[1])


def new_peer(ice_servers: Iterable[RTCIceServer] = ()) -> RTCPeerConnection:
    """Without an explicit list, even an empty one, aiortc would ask a public STUN server."""
    return RTCPeerConnection(RTCConfiguration(iceServers=list(ice_servers)))


async def close_peer(peer: RTCPeerConnection) -> None:
    """Goes on if we are cancelled, because a cancelled `close` makes the next one hang.

    It has a deadline, since `close` never ends once aiortc's own tasks have been cancelled.
    """
    closing = asyncio.create_task(_close(peer))
    deadline = asyncio.get_running_loop().call_later(CLOSE_S, closing.cancel)
    closing.add_done_callback(lambda _: deadline.cancel())
    await asyncio.wait([closing])


async def _close(peer: RTCPeerConnection) -> None:
    try:
        await peer.close()
    finally:
        # An acknowledgement that is handled after the close restarts aiortc's retransmission
        # timer, which would then keep the whole peer alive for good.
        if sctp := peer.sctp:
            try:
                sctp._sent_queue.clear()
                sctp._outbound_queue.clear()
                sctp._t3_cancel()
            except AttributeError as error:
                log.debug("cannot stop aiortc's retransmissions: %s", error)
