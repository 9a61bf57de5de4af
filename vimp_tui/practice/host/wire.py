"""What lies between a host and its links, and where a test can reach in."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from vimp_tui.practice.host.connection import Connection

# While more than this waits on a link, unreliable messages are dropped.
MOST_BACKLOG = 256 << 10

DROP = object()

# Gets a message's payload, and returns it, another one, or DROP.
Filter = Callable[["Connection", int, Any], Any]


class HostLink(Protocol):
    """The host's end of a link."""

    def send(self, data: str | bytes, reliable: bool) -> None: ...

    def close(self, code: int | None) -> None:
        """Sends what is queued and ends the link. With no code, a WebSocket is cut off."""


@dataclass
class Tap:
    """One room's faults, and the log of what it received. A healthy room has no filters."""

    outgoing: list[Filter] = field(default_factory=list)
    incoming: list[Filter] = field(default_factory=list)
    benched: list[Callable[[str], bool]] = field(default_factory=list)  # by name; never spawned
    frame_rate: float = 30
    admits_all: bool = False
    restarts_rounds: bool = True
    received: deque[dict[str, Any]] = field(default_factory=lambda: deque(maxlen=10_000))

    def log(self, guest: str | None, via: str, text: str, tick: int | None = None) -> None:
        self.received.append({"guest": guest, "via": via, "text": text[:4096], "tick": tick})


def filtered(filters: list[Filter], connection: "Connection", port: int, payload: Any) -> Any:
    for change in filters:
        if (payload := change(connection, port, payload)) is DROP:
            break
    return payload
