"""A guest's connection to a room, which enters it, watches the link, and leaves."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from typing import Self

from vimp_tui.errors import CoreError, Disconnected, JoinError, ProtocolError, VimpError
from vimp_tui.guest.connection_states import ConnectionState, Reconnection
from vimp_tui.guest.form_refusals import explain
from vimp_tui.guest.guest import Guest
from vimp_tui.guest.lobby_session import LobbySession
from vimp_tui.guest.rejoining import Rejoiner
from vimp_tui.guest.safe_leave import LeaveGuard
from vimp_tui.lobby.client import Room, ServerClient
from vimp_tui.local.server import LocalServer
from vimp_tui.net.websocket import MESSAGE_TOO_BIG, SocketLink
from vimp_tui.protocol import close_reasons, events
from vimp_tui.protocol.link_interface import Channel, Link
from vimp_tui.protocol.messages import MAX_MESSAGE_BYTES
from vimp_tui.protocol.state_machine import EntryStage

log = logging.getLogger(__name__)

ENTRY_S = 15
SILENCE_S = 10
# A place that can be resumed is held for only 20 s, so its link is given up sooner.
RESUMABLE_SILENCE_S = 3
LEAVE_WAIT_S = 1.5
WATCH_S = 0.5


class Connection:
    """A guest's connection to one room. `async with` enters the room, and leaves it politely.

    `source` is the local address to connect from, and `wrap` puts something between the guest and
    each link. `person` reports a dead host to the lobby, which bots must not: enough reports
    depose a live one. `timings` has the clock at each phase of joining.
    """

    def __init__(
        self,
        guest: Guest,
        server: ServerClient,
        room: Room,
        *,
        source: str | None = None,
        wrap: Callable[[Link], Link] | None = None,
        person: bool = False,
    ) -> None:
        self.guest = guest
        self.server = server
        self.room = room
        self.timings: dict[str, float] = {}
        self._source = source
        self._wrap = wrap
        self._person = person
        self._person_fills_form = guest.answers is None  # so it has no deadline
        self._reconnection = Reconnection(guest.name)
        self._lobby_session: LobbySession | None = None
        if not server.dedicated:
            self._lobby_session = LobbySession(guest, server, room, source, self._reconnection)
        self._local_match = server.matches[room.id] if isinstance(server, LocalServer) else None
        self._leave_guard = LeaveGuard(guest)
        self._heard = False
        self._entered_on_link = False
        self._watcher: asyncio.Task[None] | None = None
        self._closing: asyncio.Task[None] | None = None
        guest.on(events.FormRefused, self._refused)
        guest.on(events.Entered, self._entered)
        guest.on(events.Closed, self._closed)
        for phase, kind in _PHASES.items():
            self._time(phase, kind)

    async def __aenter__(self) -> Self:
        await self.open()
        return self

    async def __aexit__(self, kind: object, raised: BaseException | None, trace: object) -> None:
        await self.close()
        error = self.guest.error
        if raised is None and error and not isinstance(error, VimpError):
            raise error  # a fault in a listener or in our code, which nothing may have awaited

    async def open(self) -> None:
        """Returns once the guest is in the match. Raises `JoinError` or `UsageError`."""
        self.timings["start"] = self.guest.clock()
        log.info("%s is joining the room %s", self.guest.name, self.room.id)
        try:
            await self._enter_first()
        except BaseException as error:
            refusal = None
            if isinstance(error, Disconnected) and not isinstance(error, CoreError):
                refusal = JoinError(str(error), error.cause)
            self.guest.end(refusal or (error if isinstance(error, Exception) else None))
            await self.close()
            if refusal:
                raise refusal from None
            raise
        self._person_fills_form = False
        self._watcher = asyncio.create_task(self._watch())

    async def close(self, abrupt: bool = False) -> None:
        """Leaves. An `abrupt` guest goes at once, with no goodbye; that can kill a host."""
        guest = self.guest
        try:
            has_host = self._local_match is None or self._local_match.is_running
            if has_host and not guest.closed:
                with contextlib.suppress(TimeoutError, VimpError):
                    await guest.until(lambda: self._can_leave(abrupt), timeout=LEAVE_WAIT_S)
                if not abrupt:
                    self._say_goodbye()
        finally:
            guest.end()
            self._closed()
            assert self._closing
            await asyncio.shield(self._closing)

    def _can_leave(self, abrupt: bool) -> bool:
        """A local host may be ahead of its guests, and have spawned this one unknown to it."""
        if self._local_match and self._local_match.next_delivery is not None:
            return False
        return abrupt or self._leave_guard.can_leave()

    # The link's receiver

    def receive(self, data: str | bytes, channel: Channel) -> None:
        self._heard = True
        self.guest.receive(data, channel)

    def link_closed(self, code: int | None) -> None:
        reason = close_reasons.by_close_code(code)
        if code == MESSAGE_TOO_BIG:
            reason = ProtocolError(f"the host sent a message over {MAX_MESSAGE_BYTES >> 20} MiB")
        elif self._local_match and self._local_match.crash:
            reason = self._local_match.crash
        self._lose_link(reason)

    def _lose_link(self, reason: Disconnected) -> None:
        self._reconnection.link_lost(reason)
        if self._reconnection.state is ConnectionState.CLOSED:
            self.guest.end(reason)

    # Getting in

    @property
    def has_entered(self) -> bool:
        """Whether the guest got in on this link. It stays true while the next map loads."""
        return self._entered_on_link and not self.guest.closed

    def _entered(self, event: events.Entered) -> None:
        self._entered_on_link = True

    async def _enter_first(self) -> None:
        guest, failure = self.guest, await self.try_entry()
        if guest.closed:
            raise guest.close_error
        if self.has_entered:
            self._reconnection.entered()
        elif failure and self._reconnection.state is ConnectionState.JOINING:
            raise failure
        else:
            await self._rejoin()

    async def try_entry(self) -> VimpError | None:
        """Enters on a new link, unless the state changes first. Gives the failure, if any."""
        entry = asyncio.create_task(self._enter())
        interrupted = asyncio.create_task(self._reconnection.interrupted())
        try:
            await asyncio.wait((entry, interrupted), return_when=asyncio.FIRST_COMPLETED)
        finally:
            entry.cancel()
            interrupted.cancel()
            (outcome,) = await asyncio.gather(entry, return_exceptions=True)
        if isinstance(outcome, Exception) and not isinstance(outcome, VimpError):
            raise outcome
        return outcome if isinstance(outcome, VimpError) else None

    async def _enter(self) -> None:
        guest, reconnection = self.guest, self._reconnection
        resuming = guest.can_resume
        link = await self._dial(resuming)
        self.timings.setdefault("link", guest.clock())
        reconnection.link_opened()
        guest.link = self._wrap(link) if self._wrap else link
        guest.link.start(self)
        if resuming:
            guest.resume()

        def gave_up() -> bool:
            return bool(reconnection.lost or (resuming and not guest.can_resume))

        if not resuming:
            await self._reach(
                lambda: guest.stage == EntryStage.FORM or self.has_entered, "its form"
            )
            if self._person_fills_form:
                await guest.until(lambda: guest.stage > EntryStage.FORM, timeout=None)
        await self._reach(lambda: self.has_entered or gave_up(), "the map")
        if not self.has_entered:
            raise reconnection.lost or Disconnected("the host would not resume our place")

    async def _reach(self, condition: Callable[[], bool], what: str) -> None:
        try:
            await self.guest.until(condition, timeout=ENTRY_S)
        except TimeoutError:
            raise JoinError(
                f"the host did not send {what} within {ENTRY_S} s; try again", "timeout"
            ) from None

    async def _dial(self, resume: bool) -> Link:
        server, lobby_session = self.server, self._lobby_session
        if self._local_match:
            return self._local_match.connect()
        if lobby_session is None:
            return SocketLink(await server.http.socket(server.socket_path, self._source))
        from vimp_tui.net.webrtc import Dial  # aiortc takes a third of a second to import

        signaling = await lobby_session.signaling()
        self.timings.setdefault("signaling", self.guest.clock())
        dial = Dial(signaling, self.room.id, lobby_session.id, self._reconnection.epoch)
        local = [self._source] if self._source else _local_addresses(server)
        ice_servers = [] if server.loopback else signaling.ice_servers
        dial.reached = lambda phase: self.timings.setdefault(phase, self.guest.clock())
        link = await dial.open(ice_servers, local, resume)
        self._reconnection.host_reached(dial.epoch)
        return link

    def _time(self, phase: str, kind: type[events.Event]) -> None:
        def note(event: events.Event) -> None:
            self.timings[phase] = event.at
            undo()

        undo = self.guest.on(kind, note)

    def _refused(self, event: events.FormRefused) -> None:
        """A person with the form in front of them may try again, but not with another token."""
        if not self._person_fills_form or any(each.name == "token" for each in event.refusals):
            self.guest.end(explain(event.refusals[0], self.guest))

    # Staying in

    async def _watch(self) -> None:
        try:
            while True:
                await self._until_interrupted()
                await self._rejoin()
        except Exception as error:  # the guest keeps it whole, and raises it to whoever waits
            self.guest.end(error)

    async def _until_interrupted(self) -> None:
        loop = asyncio.get_running_loop()
        timer: asyncio.Handle

        # Silent rounds are counted, not timed, so that a pause of our own is not the host's.
        def listen(silent: float) -> None:
            nonlocal timer
            if self._heard:
                self._heard, silent = False, 0
            # A new host may be still for some seconds before its first frame.
            resumable = self.guest.can_resume and self.guest.entered and self.guest.frame
            if silent >= (RESUMABLE_SILENCE_S if resumable else SILENCE_S):
                message = f"the host has sent nothing for {silent:g} s; join again"
                self._lose_link(Disconnected(message, "silent"))
            else:  # at a moment that all guests share, since waking the loop is most of the cost
                moment = round(loop.time() / WATCH_S + 1) * WATCH_S
                timer = loop.call_at(moment, listen, silent + WATCH_S)

        timer = loop.call_soon(listen, 0)
        try:
            await self._reconnection.interrupted()
        finally:
            timer.cancel()

    async def _rejoin(self) -> None:
        if self.guest.closed:
            raise self.guest.close_error
        assert self._lobby_session  # with no lobby, every change leads to CLOSED
        rejoiner = Rejoiner(self.guest, self._lobby_session, self._reconnection, self)
        await rejoiner.run(report_host=self._person)

    # Getting out

    def _say_goodbye(self) -> None:
        self.guest.announce_leave()
        if self._lobby_session:
            self._lobby_session.send("leave_room")

    def _closed(self, event: events.Closed | None = None) -> None:
        self._closing = self._closing or asyncio.create_task(self._shut())
        self._reconnection.ended()

    async def _shut(self) -> None:
        if self._watcher:
            self._watcher.cancel()
            await asyncio.wait([self._watcher])
        await self.hang_up()
        if self._lobby_session:
            await self._lobby_session.close()

    async def hang_up(self) -> None:
        link, self.guest.link = self.guest.link, None
        if link:
            await link.close()
        self._entered_on_link = False


def _local_addresses(server: ServerClient) -> list[str]:
    """The addresses to offer a host; none stands for every interface but loopback."""
    if not server.loopback:
        return []
    # A host behind a lobby on [::1] may have either kind of address.
    return ["127.0.0.1", "::1"] if server.origin.host == "::1" else ["127.0.0.1"]


_PHASES: dict[str, type[events.Event]] = {
    "config": events.Configured,
    "admitted": events.Admitted,
    "map": events.MapLoaded,
    "entered": events.Entered,
    "frame": events.Frame,
}
