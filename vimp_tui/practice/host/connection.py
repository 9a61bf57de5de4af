"""Takes one guest's connection from its entry or resume to its end."""

import asyncio
import secrets
from collections.abc import Callable
from typing import Any

import msgspec

from vimp_tui.practice.game.motion import TankControls
from vimp_tui.practice.game.served_files import NAME_FIELD, SETTINGS
from vimp_tui.practice.host import message_handlers
from vimp_tui.practice.host.host import KICK_IDLE, KICK_LATENCY, KICK_PINGS, ROOM_FULL, MatchHost
from vimp_tui.practice.host.link_interface import HostLink
from vimp_tui.practice.host.player import MatchPlayer, is_valid_name
from vimp_tui.protocol.close_reasons import LOADING
from vimp_tui.protocol.messages import GuestPort, HostPort, encode
from vimp_tui.util.monotonic_time import monotonic

CLOSE_CODES = {KICK_LATENCY: 4003, KICK_PINGS: 4004, KICK_IDLE: 4005, ROOM_FULL: 4006}
NORMAL_CLOSE, TOO_SLOW = 1000, 4008
FORM_SECONDS = 120
RESUME_SECONDS = 5

# Gives the nick that a token stands for, or None for a bad token.
TokenReader = Callable[[object], str | None]

_IN_GAME = {*message_handlers.HANDLERS, GuestPort.LEAVE}


class GuestConnection:
    """This is the host's side of one guest's connection, which accepts messages in order.

    With `read_token`, the guest's name comes from its token. Otherwise the form asks for one.
    """

    def __init__(
        self,
        host: MatchHost,
        link: HostLink,
        resumable: bool,
        read_token: TokenReader | None = None,
    ) -> None:
        self.host = host
        self.link = link
        self.resumable = resumable
        self.read_token = read_token
        self.player: MatchPlayer | None = None
        self.name: str | None = None  # stays when the player has gone
        self._open_ports: set[int] = set()
        self._deadline: asyncio.TimerHandle | None = None
        host.connections.add(self)

    def begin(self, resume: bool = False) -> None:
        if resume:
            self._expect(GuestPort.RESUME, RESUME_SECONDS)
        elif self.host.full:
            self.kick(ROOM_FULL)
        else:
            self._expect(GuestPort.CONFIG_READY, FORM_SECONDS)
            self.send(HostPort.CONFIG, self.host.package.config)

    def send(self, port: int, payload: Any = None, reliable: bool = True) -> None:
        self.link.send(payload if port == HostPort.FRAME else encode(port, payload), reliable)

    def receive(self, text: str) -> None:
        self.host.advance()
        try:
            port, payload = msgspec.json.decode(text, type=tuple[int, Any])
        except (msgspec.DecodeError, RecursionError):
            return
        self.handle(port, payload)

    def handle(self, port: int, payload: Any) -> None:
        if port not in self._open_ports:
            return
        match port, self.player:
            case GuestPort.CONFIG_READY, _:
                self._send_form()
            case GuestPort.FORM, _ if isinstance(payload, dict):
                self._check_form(payload)
            case GuestPort.RESUME, _:
                self._resume(payload if isinstance(payload, dict) else {})
            case GuestPort.LEAVE, _:
                self.close(NORMAL_CLOSE, leave=True)
            case GuestPort.MODULES_READY, MatchPlayer() as player:
                self._open_ports = _IN_GAME
                self.host.match.send_map(player)
            case _, MatchPlayer() as player:
                message_handlers.HANDLERS[port](self.host, player, payload)
                if port == GuestPort.FIRST_SHOT_READY and self.resumable and not player.resume_key:
                    self._send_session(player)

    def kick(self, code: int) -> None:
        params = [[self.host.options.size]] if code == ROOM_FULL else []
        self.send(HostPort.TECH_INFORM, [code, *params])
        self.close(CLOSE_CODES.get(code, NORMAL_CLOSE), leave=True)

    def refuse_resume(self, reason: str) -> None:
        self.send(HostPort.RESUME_RESULT, {"ok": False, "reason": reason})
        self.close(NORMAL_CLOSE)

    def close(self, code: int | None, leave: bool = False) -> None:
        self.link.close(code)
        self.forget(leave)

    def forget(self, leave: bool = False) -> None:
        """The link is over. A guest that can resume keeps its slot and tank, with no key held."""
        self.host.connections.discard(self)
        self._expect(None)
        player, self.player = self.player, None
        if player is None:
            return
        player.connection, player.dropped_at = None, monotonic()
        if leave or not player.resume_key:
            self.host.remove(player)
        elif tank := self.host.match.arena.tanks.get(player.id):
            tank.controls = TankControls()

    def _expect(self, port: GuestPort | None, seconds: float | None = None) -> None:
        self._open_ports = set() if port is None else {port}
        if self._deadline:
            self._deadline.cancel()
        if seconds:
            self._deadline = asyncio.get_running_loop().call_later(seconds, self.close, TOO_SLOW)

    def _send_form(self) -> None:
        form = self.host.package.form
        params = [*([] if self.read_token else [NAME_FIELD]), *form["params"]]
        self._open_ports = {GuestPort.FORM}
        self.send(HostPort.FORM, {**form, "params": params})

    def _check_form(self, answers: dict[str, Any]) -> None:
        model = answers.get("model", "m1")
        name = self.read_token(answers.get("token")) if self.read_token else answers.get("name")
        if str(model) not in SETTINGS["prediction"]["models"]:
            self.send(HostPort.FORM_RESULT, [{"name": "model", "error": "not valid"}])
        elif self.read_token and not name:
            self.send(HostPort.FORM_RESULT, [{"name": "token", "error": "invalid"}])
        elif not is_valid_name(name):
            self.send(HostPort.FORM_RESULT, [{"name": "name", "error": "not valid"}])
        elif self.host.full:
            self.kick(ROOM_FULL)
        else:
            self._attach(self.host.admit(str(name), model))
            self._expect(GuestPort.MODULES_READY)
            self.send(HostPort.TECH_INFORM, [LOADING])
            self.send(HostPort.FORM_RESULT)

    def _attach(self, player: MatchPlayer) -> None:
        self.player, self.name = player, player.name
        player.connection, player.missed_pings, player.acted_at = self, 0, monotonic()

    def _resume(self, request: dict[str, Any]) -> None:
        guests = (p for p in self.host.players.guests() if str(p.id) == request.get("gameId"))
        player = next(guests, None)
        if request.get("v") != 1:
            self.refuse_resume("version")
        elif not player or not player.resume_key or player.resume_key != request.get("resumeKey"):
            self.refuse_resume("unknown")
        elif self.read_token and self.read_token(request.get("token")) != player.identity:
            self.refuse_resume("auth")
        else:
            self._take_back(player)

    def _take_back(self, player: MatchPlayer) -> None:
        if player.connection:
            player.connection.close(NORMAL_CLOSE)
        self._attach(player)
        self._expect(None)
        self._open_ports = _IN_GAME
        result = {"ok": True, "gameId": str(player.id), "epoch": self.host.epoch}
        self.send(HostPort.RESUME_RESULT, result)
        if player.ready:
            message_handlers.send_world_again(self.host, player)
        else:
            self.host.match.send_map(player)
        self._send_session(player)

    def _send_session(self, player: MatchPlayer) -> None:
        player.resume_key = secrets.token_hex(16)
        self.send(HostPort.SESSION, {"resumeKey": player.resume_key, "gameId": str(player.id)})
