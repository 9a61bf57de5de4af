"""A room as the lobby sees it: its host, its members and its status."""

import asyncio
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from vimp_tui.practice.game.served_files import GAME_ID, PracticePackage
from vimp_tui.practice.host.host import MatchHost

ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
ID_LENGTH = 8
MEMBER_GRACE = 15
RESUME_WAIT = 3
SEQ_GAP = 30
# No two hosts' clocks agree.
CLOCK_JUMP_MS = 5000
HOST_CHANGED_LINE = "s:7"


@dataclass(eq=False)
class RoomMember:
    """A member is a guest that has joined a room through the lobby, and gets its signals."""

    nick: str
    account: str
    send: Callable[..., None]
    joined_at: float = field(default_factory=time.monotonic)
    lost_at: float | None = None  # when its signaling socket closed


class LobbyRoom:
    """This is one room of the lobby, with its host and its members."""

    def __init__(self, package: PracticePackage) -> None:
        self.id = "".join(secrets.choice(ID_ALPHABET) for _ in range(ID_LENGTH))
        self.host = MatchHost(package)
        self.status = "online"
        self._members: dict[str, RoomMember] = {}

    @property
    def members(self) -> dict[str, RoomMember]:
        """By member id."""
        for member_id, member in list(self._members.items()):
            if member.lost_at and time.monotonic() - member.lost_at > MEMBER_GRACE:
                del self._members[member_id]
        return self._members

    def describe(self) -> dict[str, Any]:
        return {
            "roomId": self.id,
            "hostId": self.id,
            "gameId": GAME_ID,
            "info": self.host.match.map_name,
            "mapName": self.host.match.map_name,
            "currentPlayers": len(self.host.players.guests()),
            "maxPlayers": self.host.options.size,
            "region": "local",
        }

    def broadcast(self, kind: str, **fields: Any) -> None:
        for member in self.members.values():
            member.send(kind, roomId=self.id, **fields)

    def close(self) -> None:
        self.status = "closed"
        self.broadcast("room_closed", reason="noHost")
        self.host.freeze()
        self.drop_links()

    async def hand_over(self, reason: str, seconds: float) -> None:
        """Acts out a planned change of host that takes `seconds`, as guests would see it."""
        self.status = "handing_off"
        self.host.freeze()
        self.announce_change(reason, seconds)
        await asyncio.sleep(seconds)
        if self.status == "closed":
            return
        self.pose_as_new_host()
        self.finish_change("planned", reason)
        await self.wait_for_resumes()
        if self.status == "online":
            self.host.thaw()
            self.host.players.send_system_chat(HOST_CHANGED_LINE)

    def announce_change(self, reason: str, seconds: float) -> None:
        wait_ms = round(seconds * 1000) + 10_000
        self.broadcast("host_migrating", epoch=self.host.epoch + 1, reason=reason, waitMs=wait_ms)

    def pose_as_new_host(self) -> None:
        """Makes our host look like another machine that has taken over its match."""
        self.drop_links()
        self.host.epoch += 1
        self.host.seq += SEQ_GAP
        self.host.clock_skew_ms += CLOCK_JUMP_MS

    def finish_change(self, mode: str, reason: str) -> None:
        self.status = "online"
        self.broadcast("host_changed", epoch=self.host.epoch, mode=mode, reason=reason)

    async def wait_for_resumes(self) -> None:
        players, deadline = self.host.players, time.monotonic() + RESUME_WAIT
        while time.monotonic() < deadline and not all(p.connection for p in players.guests()):
            await asyncio.sleep(0.02)

    def drop_links(self) -> None:
        for connection in list(self.host.connections):
            connection.close(None)
