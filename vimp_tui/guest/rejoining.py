"""Gets a guest back into its room after a drop or a host change, on engine 0.36."""

import logging
from typing import Protocol

from vimp_tui.errors import Disconnected, JoinError, VimpError
from vimp_tui.guest.connection_states import ConnectionChange, ConnectionState, Reconnection
from vimp_tui.guest.guest import Guest
from vimp_tui.guest.lobby_session import LobbySession
from vimp_tui.protocol import close_reasons, events

log = logging.getLogger(__name__)

RESUME_S = 15
RESUME_PAUSES_S = (0.5, 1, 2)
LAST_PAUSE_S = 4


class Links(Protocol):
    """The part of a `Connection` that opens and closes its links."""

    @property
    def has_entered(self) -> bool: ...

    async def try_entry(self) -> VimpError | None: ...

    async def hang_up(self) -> None: ...


class Rejoiner:
    """One return to the match, through the states AWAITING_HOST and REJOINING."""

    def __init__(
        self, guest: Guest, lobby_session: LobbySession, reconnection: Reconnection, links: Links
    ) -> None:
        self._guest = guest
        self._lobby_session = lobby_session
        self._reconnection = reconnection
        self._links = links
        self._lost = reconnection.lost
        self._reset_attempts()

    async def run(self, report_host: bool) -> None:
        """Returns once the guest is in the match again, or raises why it cannot be."""
        guest, reconnection = self._guest, self._reconnection
        dropped = self._lost is not None and reconnection.state is ConnectionState.REJOINING
        log.info("%s is rejoining: %s", guest.name, self._lost if dropped else "a change of host")
        guest.suspend()
        guest.emit(events.Interrupted(guest.clock(), "dropped" if dropped else "host_change"))
        if dropped and report_host:
            self._lobby_session.send("host_unreachable", epoch=reconnection.epoch)
        while True:
            await self._links.hang_up()
            guest.suspend()
            reconnection.begin_step()
            match reconnection.state:
                case ConnectionState.AWAITING_HOST:
                    await self._await_host()
                case ConnectionState.REJOINING:
                    await self._rejoin()
                case _:
                    raise guest.close_error
            if self._links.has_entered:
                reconnection.entered()
                return

    async def _await_host(self) -> None:
        seconds = (self._reconnection.host_deadline - self._guest.clock()) / 1000
        if not await self._reconnection.interrupted(within=seconds):
            raise Disconnected("the room found no new host; pick another", "room_closed")
        self._reset_attempts()

    async def _rejoin(self) -> None:
        """Makes one attempt, and pauses after a failure unless the lobby has reported a change."""
        guest, reconnection = self._guest, self._reconnection
        if guest.clock() > self._deadline:
            raise self._lost or close_reasons.by_close_code(None)
        if failure := await self._links.try_entry():
            log.debug("%s could not rejoin: %s", guest.name, failure)
        no_room = isinstance(failure, JoinError) and failure.cause == "no_room"
        if no_room and reconnection.state is ConnectionState.REJOINING:
            raise Disconnected("the room has closed; pick another", "room_closed")
        if not self._links.has_entered and reconnection.interruption in (
            None,
            ConnectionChange.LINK_LOST,
        ):
            reconnection.begin_step()
            await reconnection.interrupted(within=next(self._pauses, LAST_PAUSE_S))

    def _reset_attempts(self) -> None:
        self._pauses = iter(RESUME_PAUSES_S)
        self._deadline = self._guest.clock() + RESUME_S * 1000
