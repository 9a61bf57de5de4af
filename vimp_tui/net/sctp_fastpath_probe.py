"""Puts a link on the fast path, if the libraries have every private name that the path uses.

Otherwise the link takes aiortc's own path, which costs more CPU. `VIMP_SHORT_PATH=0` chooses that.
"""

import logging
import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from aiortc import RTCPeerConnection

if TYPE_CHECKING:
    from vimp_tui.net.sctp_fastpath import SctpFastPath

log = logging.getLogger(__name__)

# By the object that must have them; `_owners` finds one of each.
NEEDED_NAMES = {
    "RTCSctpTransport": """
        _abort _association_state _data_channel_queue _data_channel_receive _handle_data
        _last_received_tsn _local_port _local_verification_tag _outbound_queue _receive_chunk
        _receive_sack_chunk _reconfig_deferred _remote_port _remote_verification_tag
        _reset_deferred_streams _send _set_state""",
    "RTCDtlsTransport": "_send_data _ssl",
    "RTCIceTransport": "_connection",
    "aioice.Connection": "_nominated",
    "CandidatePair": "local_candidate remote_addr",
    "StunProtocol": "datagram_received",
    "SSL.Connection": "_from_ssl _into_ssl _ssl",
    "rtcsctptransport": """
        CHUNK_TYPES ForwardTsnChunk InitChunk parse_packet WEBRTC_BINARY WEBRTC_STRING""",
    "OpenSSL._util.lib": "BIO_read BIO_write ERR_clear_error SSL_read SSL_write",
}

_usable: bool | None = None  # not known until the first link


def install(peer: RTCPeerConnection) -> "SctpFastPath | None":
    """Call it after `createDataChannel`, and before the peer connects."""
    global _usable
    if os.environ.get("VIMP_SHORT_PATH") == "0":
        return None
    if _usable is None:
        missing = _missing_names(peer)
        _usable = not missing
        if missing:
            log.warning(
                "WebRTC takes aiortc's own path, which costs more CPU, because the installed "
                "libraries lack private names: %s",
                ", ".join(missing),
            )
    if not _usable:
        return None
    from vimp_tui.net.sctp_fastpath import SctpFastPath

    return SctpFastPath(peer.sctp)


def _missing_names(peer: RTCPeerConnection) -> list[str]:
    try:
        import_module("vimp_tui.net.sctp_fastpath")  # which itself imports private names
        owners = _owners(peer.sctp)
    except (ImportError, AttributeError) as error:
        return [str(error)]
    return [
        f"{owner}.{name}"
        for owner, names in NEEDED_NAMES.items()
        for name in names.split()
        if not hasattr(owners[owner], name)
    ]


def _owners(sctp: Any) -> dict[str, object]:
    from aioice import ice
    from aiortc import rtcsctptransport
    from OpenSSL import SSL, _util

    dtls = sctp.transport
    return {
        "RTCSctpTransport": sctp,
        "RTCDtlsTransport": dtls,
        "RTCIceTransport": dtls.transport,
        "aioice.Connection": dtls.transport._connection,
        "CandidatePair": ice.CandidatePair,
        "StunProtocol": ice.StunProtocol,
        "SSL.Connection": SSL.Connection(SSL.Context(SSL.DTLS_METHOD)),
        "rtcsctptransport": rtcsctptransport,
        "OpenSSL._util.lib": _util.lib,
    }
