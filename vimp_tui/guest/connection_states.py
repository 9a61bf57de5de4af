"""The state machine of a guest's connection: its states, and what leads from one to the next.

It does no I/O. `Connection` reports what happens to the link, `LobbySession` what the lobby says
of the host, and `Rejoiner` does the work of the two states in which the guest is on its way back.
"""

import asyncio
import contextlib
import logging
from enum import Enum, auto

from vimp_tui.errors import Disconnected

log = logging.getLogger(__name__)


class ConnectionState(Enum):
    """Where a connection stands."""

    JOINING = auto()  # on the first link, and not yet in the match
    CONNECTED = auto()
    AWAITING_HOST = auto()  # the lobby is looking for a new host
    REJOINING = auto()  # trying new links to the host
    CLOSED = auto()


class ConnectionChange(Enum):
    """What can happen to a connection."""

    ENTERED = auto()
    LINK_LOST = auto()
    HOST_LEAVING = auto()
    HOST_REPLACED = auto()
    HOST_RETURNED = auto()  # the same host has reclaimed its room
    ENDED = auto()


# A change that a state does not list is ignored. One that leads back to the same state still
# interrupts the entry or the wait that is under way.
TRANSITIONS: dict[ConnectionState, dict[ConnectionChange, ConnectionState]] = {
    ConnectionState.JOINING: {
        ConnectionChange.ENTERED: ConnectionState.CONNECTED,
        ConnectionChange.LINK_LOST: ConnectionState.CLOSED,
        ConnectionChange.HOST_LEAVING: ConnectionState.AWAITING_HOST,
        ConnectionChange.HOST_REPLACED: ConnectionState.REJOINING,
        ConnectionChange.ENDED: ConnectionState.CLOSED,
    },
    ConnectionState.CONNECTED: {
        ConnectionChange.LINK_LOST: ConnectionState.REJOINING,
        ConnectionChange.HOST_LEAVING: ConnectionState.AWAITING_HOST,
        ConnectionChange.HOST_REPLACED: ConnectionState.REJOINING,
        ConnectionChange.ENDED: ConnectionState.CLOSED,
    },
    ConnectionState.AWAITING_HOST: {
        ConnectionChange.HOST_LEAVING: ConnectionState.AWAITING_HOST,
        ConnectionChange.HOST_REPLACED: ConnectionState.REJOINING,
        ConnectionChange.HOST_RETURNED: ConnectionState.REJOINING,
        ConnectionChange.ENDED: ConnectionState.CLOSED,
    },
    ConnectionState.REJOINING: {
        ConnectionChange.ENTERED: ConnectionState.CONNECTED,
        ConnectionChange.LINK_LOST: ConnectionState.REJOINING,
        ConnectionChange.HOST_LEAVING: ConnectionState.AWAITING_HOST,
        ConnectionChange.HOST_REPLACED: ConnectionState.REJOINING,
        ConnectionChange.ENDED: ConnectionState.CLOSED,
    },
    ConnectionState.CLOSED: {},
}


class Reconnection:
    """One connection's state, with the facts that go with it. Only its methods change them."""

    def __init__(self, name: str) -> None:
        self.state = ConnectionState.JOINING
        # The lobby's number for the last host reached or announced. It stays 0 with a dedicated
        # server and with engine 0.14, neither of which takes a guest back.
        self.epoch = 0
        self.lost: Disconnected | None = None  # why the last link ended, until there is a new one
        self.host_deadline = 0.0  # in AWAITING_HOST, when to give up, on the guest's clock
        self.interruption: ConnectionChange | None = None  # the last change since `begin_step`
        self._name = name
        self._interrupted = asyncio.Event()

    # What happens

    def host_reached(self, epoch: int) -> None:
        self.epoch = max(self.epoch, epoch)

    def link_opened(self) -> None:
        self.lost = None

    def entered(self) -> None:
        """An entry that was interrupted does not count: its link or its host is already gone."""
        if self.interruption is None and self._apply(ConnectionChange.ENTERED):
            self.begin_step()

    def link_lost(self, reason: Disconnected) -> None:
        self.lost = reason
        self._apply(ConnectionChange.LINK_LOST if self.epoch else ConnectionChange.ENDED)

    def host_leaving(self, deadline: float) -> None:
        if self.state is ConnectionState.AWAITING_HOST:
            deadline = max(deadline, self.host_deadline)
        self.host_deadline = deadline
        self._apply(ConnectionChange.HOST_LEAVING)

    def host_announced(self, epoch: int, same_host: bool) -> bool:
        """False if nothing follows from it, as when the link to the same host never dropped."""
        self.epoch = epoch
        return self._apply(
            ConnectionChange.HOST_RETURNED if same_host else ConnectionChange.HOST_REPLACED
        )

    def ended(self) -> None:
        self._apply(ConnectionChange.ENDED)

    # Waiting for it

    def begin_step(self) -> None:
        """Call it before acting on the state, so that only later changes interrupt."""
        self.interruption = None
        self._interrupted.clear()

    async def interrupted(self, within: float | None = None) -> bool:
        """Waits for a change, for at most `within` seconds. Gives whether one has come."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(within):
                await self._interrupted.wait()
        return self._interrupted.is_set()

    def _apply(self, change: ConnectionChange) -> bool:
        if (state := TRANSITIONS[self.state].get(change)) is None:
            return False
        log.debug("%s: %s + %s -> %s", self._name, self.state.name, change.name, state.name)
        self.state, self.interruption = state, change
        self._interrupted.set()
        return True
