"""Peer connections that gather only the addresses we choose, and ask only the servers we name.

aioice gathers every interface but never loopback, and has no setting for it, so its look-up is
replaced. This is the only module that uses aioice's private behaviour.
"""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import aioice.ice
from aiortc import RTCConfiguration, RTCIceServer, RTCPeerConnection

_addresses: ContextVar[Sequence[str]] = ContextVar("addresses", default=())
_interfaces = aioice.ice.get_host_addresses


def _host_addresses(use_ipv4: bool, use_ipv6: bool) -> list[str]:
    return list(_addresses.get()) or _interfaces(use_ipv4, use_ipv6)


aioice.ice.get_host_addresses = _host_addresses


@contextmanager
def gathering(addresses: Sequence[str]) -> Iterator[None]:
    """Wraps `setLocalDescription`. With no addresses, every interface is gathered."""
    token = _addresses.set(addresses)
    try:
        yield
    finally:
        _addresses.reset(token)


def new_peer(ice_servers: Iterable[RTCIceServer] = ()) -> RTCPeerConnection:
    """Without an explicit list, even an empty one, aiortc would ask a public STUN server."""
    return RTCPeerConnection(RTCConfiguration(iceServers=list(ice_servers)))


async def close_peer(peer: RTCPeerConnection) -> None:
    """Shielded, because a cancelled `close` makes the next one hang."""
    await asyncio.shield(peer.close())
