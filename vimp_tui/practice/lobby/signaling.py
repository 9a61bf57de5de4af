"""Answers a guest's signaling messages.

The lobby and its hosts are one process, so nothing is relayed.
"""

import json
import time
import uuid
from contextlib import suppress
from typing import Any

import msgspec

from vimp_tui.practice.host.connection import GuestConnection
from vimp_tui.practice.lobby import tokens
from vimp_tui.practice.lobby.lobby import Lobby
from vimp_tui.practice.lobby.room import LobbyRoom, RoomMember
from vimp_tui.practice.lobby.webrtc import HostPeer
from vimp_tui.practice.lobby.websocket import ServerWebSocket

MEMBER_ID_LENGTH = 36

# What aiortc raises for a description or a candidate that it cannot read.
_UNREADABLE = (ValueError, AssertionError, LookupError, AttributeError)


class SignalingSession:
    """A signaling session serves one guest's WebSocket to the lobby.

    `address` is our own address as the guest reached it, so its WebRTC link is offered there too.
    """

    def __init__(self, lobby: Lobby, socket: ServerWebSocket, address: str) -> None:
        self.lobby = lobby
        self.socket = socket
        self._address = address
        self._peer: HostPeer | None = None
        self._connection: GuestConnection | None = None
        self._membership: tuple[LobbyRoom, str, RoomMember] | None = None

    @property
    def name(self) -> str | None:
        if self._connection and self._connection.name:
            return self._connection.name
        return self._membership[2].nick if self._membership else None

    def send(self, kind: str, **fields: Any) -> None:
        self.socket.send(json.dumps({"type": kind, **fields}))

    async def run(self) -> None:
        self.send("welcome", id=str(uuid.uuid4()), iceServers=self.lobby.options.ice_servers)
        try:
            await self.socket.serve(self._receive)
        finally:
            # The member may be back on a new socket before this one is seen to close.
            if self._membership and self._membership[2].send == self.send:
                self._membership[2].lost_at = time.monotonic()

    async def _receive(self, text: str) -> None:
        try:
            message = msgspec.json.decode(text, type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError):
            return
        room_id = message.get("roomId") or message.get("hostId") or message.get("targetId")
        room = self.lobby.find(room_id)
        member = self._membership[2] if self._membership and self._membership[0] is room else None
        match message:
            case {"type": "webrtc_offer" | "join_room" as kind} if not room:
                alias = {"alias": "unknownHost"} if kind == "webrtc_offer" else {}
                self.send("error", code="unknownRoom", re=kind, roomId=room_id, **alias)
            case {"type": "webrtc_offer", "sdp": {"sdp": str(offer)}} if room:
                await self._answer(room, offer, message.get("resume") is True)
            case {"type": "ice_candidate", "candidate": {"candidate": str(candidate)}}:
                await self._add_candidate(candidate)
            case {"type": "ping_host"} if room:
                self.send("pong_host", roomId=room.id, hostId=room.id, pingId=message.get("pingId"))
            case {"type": "join_room", "memberId": str(member_id)} if room:
                self._join(room, member_id, message.get("token"))
            case {"type": "leave_room"} if member:
                self._leave()
            case {"type": "host_vote_start"} if room and member:
                self.lobby.host_votes[room].start(member)
            case {"type": "host_vote_answer", "value": "yes" | "no" as value} if room and member:
                self.lobby.host_votes[room].answer(member, message.get("voteId"), value)

    async def _answer(self, room: LobbyRoom, offer: str, resume: bool) -> None:
        if room.status != "online":
            self.send("error", code="migrating", re="webrtc_offer", roomId=room.id)
            return
        if self._peer and not self._peer.closed:
            if not resume:
                return
            self._peer.close(None)
            if self._connection:
                self._connection.forget()
        host = room.host

        def connect(peer: HostPeer) -> GuestConnection | None:
            if host is not room.host or room.status != "online":
                peer.close(None)
                return None
            read_token = tokens.read if host.options.require_token else None
            self._connection = GuestConnection(host, peer, resumable=True, read_token=read_token)
            self._connection.begin(resume)
            return self._connection

        self._peer = peer = HostPeer(connect)
        try:
            answer, candidates = await peer.answer(offer, self._address)
        except _UNREADABLE:
            peer.close(None)
            return
        sdp = {"type": "answer", "sdp": answer}
        self.send("webrtc_answer", roomId=room.id, hostId=room.id, epoch=host.epoch, sdp=sdp)
        for candidate in candidates:
            self.send("ice_candidate", fromId=room.id, epoch=host.epoch, candidate=candidate)

    async def _add_candidate(self, candidate: str) -> None:
        if self._peer and not self._peer.closed:
            with suppress(*_UNREADABLE):
                await self._peer.add_candidate(candidate)

    def _join(self, room: LobbyRoom, member_id: str, token: object) -> None:
        if len(member_id) != MEMBER_ID_LENGTH:
            return
        if not self.lobby.options.require_token:
            nick, account = self.name or "Guest", member_id
        elif nick := tokens.read(token) or "":
            account = nick.lower()
        else:
            self.send("error", code="invalidToken", re="join_room", roomId=room.id)
            return
        member = room.members.setdefault(member_id, RoomMember(nick, account, self.send))
        if member.account != account:
            self.send("error", code="memberTaken", re="join_room", roomId=room.id)
            return
        member.send, member.lost_at = self.send, None
        self._membership = room, member_id, member
        self.send("room_joined", roomId=room.id, epoch=room.host.epoch)

    def _leave(self) -> None:
        if self._membership:
            room, member_id, _ = self._membership
            self._membership = None
            room.members.pop(member_id, None)
            self.lobby.host_votes[room].count()
