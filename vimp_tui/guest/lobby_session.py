"""A guest's session with a lobby: its signaling socket, and what the lobby says of its room."""

import asyncio
import logging
import uuid

from vimp_tui.errors import Disconnected, JoinError
from vimp_tui.guest.connection_states import Reconnection
from vimp_tui.guest.guest import Guest
from vimp_tui.lobby.client import Room, ServerClient
from vimp_tui.net.signaling import Signal, Signaling
from vimp_tui.protocol import events
from vimp_tui.protocol.chat import coded_line
from vimp_tui.protocol.votes import HOST_VOTE
from vimp_tui.text import sanitize

log = logging.getLogger(__name__)

HOST_WAIT_MS = (40_000, 120_000)
JOIN_RETRIES_S = (1, 2, 4, 8, 8, 8, 8)
MAX_RECONNECT_PAUSE_S = 30

# Only a member that can host is ever made the host.
_CAPS = {"canHost": False, "mobile": False, "hidden": False, "iceType": None, "fps": None}

# The engine's chat codes for a host vote. `protocol.chat` has their texts.
_STARTED, _COUNTED, _USAGE, _NO_LOBBY = "v:1", "v:2", "v:6", "v:8"
_REFUSED, _PASSED, _FAILED, _CALLED_OFF = "v:12", "v:13", "v:14", "v:15"
_VOTE_REFUSALS = {
    "host": "v:7",
    "roomCooldown": "v:9",
    "userCooldown": "v:9",
    "noSuccessor": "v:10",
    "active": "v:11",
}


class LobbySession:
    """A guest's membership of a lobby's room. It reports host changes to `reconnection`."""

    def __init__(
        self,
        guest: Guest,
        server: ServerClient,
        room: Room,
        source: str | None,
        reconnection: Reconnection,
    ) -> None:
        self.id = str(uuid.uuid4())
        self._reconnection = reconnection
        self._guest = guest
        self._server = server
        self._room = room
        self._source = source
        self._signaling: Signaling | None = None
        self._opening = asyncio.Lock()
        self._reopener: asyncio.Task[None] | None = None
        self._admitted = False
        self._join_retries = iter(JOIN_RETRIES_S)
        self._retry: asyncio.TimerHandle | None = None
        self._vote_id: int | str | None = None
        guest.on(events.Admitted, self._admit)
        guest.on(events.Closed, self._ended)
        guest.lobby = self

    async def signaling(self) -> Signaling:
        """The socket, opened anew if the last one has dropped."""
        async with self._opening:
            if self._signaling is None or self._signaling.closed.is_set():
                if self._signaling:
                    await self._signaling.close()
                self._signaling = await Signaling.open(self._server, self._source)
                self._signaling.listeners.append(self._on_signal)
                self._reopener = self._reopener or asyncio.create_task(self._keep_open())
                self._join()
            return self._signaling

    def send(self, type: str, **fields: object) -> None:
        if self._signaling:
            self._signaling.send(type, roomId=self._room.id, **fields)

    def take_command(self, line: str) -> bool:
        """Starts a host vote for `/changehost`, if this lobby holds such votes."""
        command, _, arguments = line.partition(" ")
        if command.lower() != "/changehost" or not self._reconnection.epoch:
            return False
        if arguments:
            self._show_in_chat(_USAGE)
        elif self._signaling and not self._signaling.closed.is_set():
            self.send("host_vote_start")
        else:
            self._show_in_chat(_NO_LOBBY)
        return True

    def answer_host_vote(self, agree: bool) -> None:
        if self._vote_id is not None:
            self.send("host_vote_answer", voteId=self._vote_id, value="yes" if agree else "no")

    async def close(self) -> None:
        for pending in (self._reopener, self._retry):
            if pending:
                pending.cancel()
        if self._reopener:
            await asyncio.wait([self._reopener])
        if self._signaling:
            await self._signaling.close()

    async def _keep_open(self) -> None:
        """Opens the socket again whenever it drops."""
        pause = 1
        while self._signaling:
            await self._signaling.closed.wait()
            await asyncio.sleep(pause)
            pause = min(2 * pause, MAX_RECONNECT_PAUSE_S)
            try:
                await self.signaling()
                pause = 1
            except JoinError as error:
                log.debug("%s cannot reach the lobby again: %s", self._guest.name, error)
            except Exception as error:  # a fault of ours, raised to whoever awaits the guest
                self._guest.end(error)
                return

    def _admit(self, event: events.Admitted) -> None:
        self._admitted = True
        self._join()

    def _ended(self, event: events.Closed) -> None:
        """A member whose socket only closes is still counted for 15 s, in host votes too."""
        if event.cause != "left" and self._reconnection.epoch:
            self.send("leave_room")

    def _join(self) -> None:
        if self._admitted:
            self.send("join_room", memberId=self.id, token=self._guest.token, caps=_CAPS)

    def _on_signal(self, signal: Signal) -> None:
        try:
            if signal.room_id in (None, self._room.id):
                self._handle(signal)
        except Exception as error:  # a fault of ours, which would otherwise only stop the reader
            self._guest.end(error)

    def _handle(self, signal: Signal) -> None:
        match signal.type:
            case "room_joined":
                self._join_retries = iter(JOIN_RETRIES_S)
            case "host_migrating" if (signal.epoch or 0) > self._reconnection.epoch:
                self._migrating(signal)
            case "host_changed" if (signal.epoch or 0) >= self._reconnection.epoch:
                self._changed(signal)
            case "room_closed":
                self._guest.end(Disconnected("the room closed: its host left", "room_closed"))
            case "host_vote" | "host_vote_started" | "host_vote_accepted" | "host_vote_result":
                self._on_vote_signal(signal)
            case "error":
                self._error(signal)

    def _migrating(self, signal: Signal) -> None:
        wait = min(max(signal.wait_ms or 0, HOST_WAIT_MS[0]), HOST_WAIT_MS[1])
        self._reconnection.host_leaving(self._guest.clock() + wait)

    def _changed(self, signal: Signal) -> None:
        if not self._reconnection.host_announced(signal.epoch or 0, signal.mode == "reclaimed"):
            return
        if signal.mode == "cold":  # the new host knows nothing of our place
            self._guest.forget_place()
        self._vote_id = None
        mode, reason = sanitize(signal.mode or "", 40), sanitize(signal.reason or "", 40)
        log.info("%s: the room's host has changed (%s)", self._guest.name, mode)
        self._guest.emit(events.HostChanged(self._guest.clock(), mode, reason))

    def _error(self, signal: Signal) -> None:
        log.debug("the lobby answered %r with the error %r", signal.re, signal.code)
        if signal.re == "join_room" and signal.code == "unknownRoom":
            if pause := next(self._join_retries, None):
                if self._retry:
                    self._retry.cancel()
                self._retry = asyncio.get_running_loop().call_later(pause, self._join)
        elif signal.code in ("voteRejected", "noSuccessor"):
            self._show_in_chat(_VOTE_REFUSALS.get(signal.reason or signal.code or "", _REFUSED))

    def _on_vote_signal(self, signal: Signal) -> None:
        if signal.type == "host_vote":
            self._vote_id = signal.vote_id
            title = f"{sanitize(signal.initiator_nick or 'A player', 40)} wants another host"
            now, duration = self._guest.clock(), signal.duration_ms or 15_000
            self._guest.emit(events.VoteOffered(now, HOST_VOTE, title, ("Yes", "No"), duration))
        elif signal.type == "host_vote_result":
            self._vote_id = None
            if signal.cancelled:
                self._show_in_chat(_CALLED_OFF)
            else:
                code = _PASSED if signal.passed else _FAILED
                self._show_in_chat(code, str(signal.yes), str(signal.eligible_count))
        else:
            self._show_in_chat(_STARTED if signal.type == "host_vote_started" else _COUNTED)

    def _show_in_chat(self, code: str, *params: str) -> None:
        guest = self._guest
        guest.emit(coded_line(code, params, guest.config.modules.chat.params, guest.clock()))
