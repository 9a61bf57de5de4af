"""A room as the lobby sees it: a host that may change, and members."""

import asyncio
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from vimp_tui.practice.game.package import GAME_ID, PracticePackage
from vimp_tui.practice.host import handlers
from vimp_tui.practice.host.host import MatchHost

ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
ID_LENGTH = 8
MEMBER_GRACE = 15
RESUME_WAIT = 3
SEQ_GAP = 30
# No two hosts' clocks agree.
CLOCK_JUMP_MS = 5000
HOST_CHANGED_LINES = {"overload": "s:9", "hidden": "s:10", "network": "s:11"}

Mode = Literal["checkpoint", "planned", "reclaimed", "cold"]


@dataclass(eq=False)
class RoomMember:
    nick: str
    account: str
    send: Callable[..., None]
    joined_at: float = field(default_factory=time.monotonic)
    lost_at: float | None = None  # when its signaling socket closed


class LobbyRoom:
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
        self._drop_links()

    async def migrate(
        self, mode: Mode, reason: str, seconds: float, announce: bool = True, mid_round: bool = True
    ) -> None:
        """Plays a change of host that takes `seconds`, as guests would see it."""
        host = self.host
        orderly = mode in ("planned", "reclaimed")
        self.status = "handing_off" if orderly else "migrating"
        host.freeze()
        if announce:
            wait_ms = round(seconds * 1000) + 10_000
            self.broadcast("host_migrating", epoch=host.epoch + 1, reason=reason, waitMs=wait_ms)
        if not orderly:
            self._drop_links()
        await asyncio.sleep(seconds)
        if self.status == "closed":
            return
        if mode != "reclaimed":
            self._drop_links()
        if mode == "cold":
            self.host = MatchHost(host.package, host.epoch + 1)
        elif mode != "reclaimed":
            host.epoch += 1
            host.seq += SEQ_GAP
            host.clock_skew_ms += CLOCK_JUMP_MS
        self.status = "online"
        self.broadcast("host_changed", epoch=self.host.epoch, mode=mode, reason=reason)
        if mode == "reclaimed":
            host.thaw()
            for player in host.players.ready():
                handlers.send_world_again(host, player)
        elif mode != "cold":
            await self._restart(reason, mid_round)

    async def _restart(self, reason: str, mid_round: bool) -> None:
        host, deadline = self.host, time.monotonic() + RESUME_WAIT
        while time.monotonic() < deadline and not all(p.connection for p in host.players.guests()):
            await asyncio.sleep(0.02)
        if self.status == "online":
            host.thaw()
            if not mid_round:
                host.match.start_round()
            host.players.tell(HOST_CHANGED_LINES.get(reason, "s:7"))

    def _drop_links(self) -> None:
        for connection in list(self.host.connections):
            connection.close(None)
