"""What the host needs of a link, be it WebRTC or a WebSocket."""

from typing import Protocol

# While more bytes than this wait on a link, unreliable messages are dropped.
MOST_BACKLOG = 256 << 10


class HostLink(Protocol):
    """A host link carries messages to one guest, and can be closed."""

    def send(self, data: str | bytes, reliable: bool) -> None: ...

    def close(self, code: int | None) -> None:
        """Sends what is queued and ends the link. With no code, a WebSocket is cut off."""
