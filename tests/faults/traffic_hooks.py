"""Hooks that the tests put into the practice room, to see its traffic and to change it."""

import json
from collections import Counter, deque
from contextlib import ExitStack, suppress
from fnmatch import fnmatchcase
from unittest import mock

from aiohttp import web

from vimp_tui.practice.host.connection import GuestConnection
from vimp_tui.practice.host.match import Match
from vimp_tui.practice.lobby.signaling import SignalingSession
from vimp_tui.practice.lobby.webrtc import HostPeer

DROP = object()


class Hooks:
    """The lasting faults of one practice process, and the log of what its rooms received."""

    def __init__(self, lobby):
        self.lobby = lobby
        # Each filter gets a connection, a port and a payload, and returns a payload or DROP.
        self.outgoing = []
        self.incoming = []
        self.responses = {}  # by path pattern: gives the answer that replaces the route's own
        self.patches = ExitStack()
        self.withheld = set()  # the phases in which `hang` has held a guest up
        self.sessions = set()
        self.rounds = Counter(room.host.match for room in lobby.rooms)  # started, by match
        self.received = {room: deque(maxlen=10_000) for room in lobby.rooms}
        self._channel = "ws"  # on which the message that is being handled came

    def install(self, app):
        app.middlewares.append(self._respond)
        wrap(GuestConnection, "send", self._send).start()
        wrap(GuestConnection, "receive", self._receive).start()
        wrap(Match, "start_round", self._start_round).start()
        wrap(HostPeer, "_add_channel", self._add_channel).start()
        wrap(SignalingSession, "run", self._run_session).start()
        wrap(SignalingSession, "_receive", self._receive_signal).start()

    def clear(self):
        self.patches.close()
        for each in (self.outgoing, self.incoming, self.responses, *self.received.values()):
            each.clear()

    @web.middleware
    async def _respond(self, request, handler):
        for pattern, respond in self.responses.items():
            if fnmatchcase(request.path, pattern):
                return await respond()
        return await handler(request)

    def _send(self, send, connection, port, payload=None, reliable=True):
        payload = _filtered(self.outgoing, connection, port, payload)
        if payload is not DROP:
            send(connection, port, payload, reliable)

    def _receive(self, receive, connection, text):
        def handle(port, payload):
            payload = _filtered(self.incoming, connection, port, payload)
            if payload is not DROP:
                GuestConnection.handle(connection, port, payload)

        host = connection.host
        host.advance()
        tank = connection.player and host.match.arena.tanks.get(connection.player.id)
        via = self._channel if isinstance(connection.link, HostPeer) else "ws"
        for room in self.lobby.rooms:
            if room.host is host:
                self._log(room, connection.name, via, text, tank.age + 1 if tank else None)
        # The world must not move on between the step that was logged and the input.
        connection.handle, host.advance = handle, lambda: None
        try:
            receive(connection, text)
        finally:
            del connection.handle, host.advance

    def _start_round(self, start_round, match):
        self.rounds[match] += 1
        start_round(match)

    def _add_channel(self, add_channel, peer, channel):
        channel.on("message", lambda _: setattr(self, "_channel", channel.label))
        add_channel(peer, channel)

    async def _run_session(self, run, session):
        self.sessions.add(session)
        try:
            await run(session)
        finally:
            self.sessions.remove(session)

    async def _receive_signal(self, receive, session, text):
        with suppress(ValueError, AttributeError, RecursionError):
            message = json.loads(text)
            room_id = message.get("roomId") or message.get("hostId") or message.get("targetId")
            if room := self.lobby.find(room_id):
                self._log(room, session.name, "signal", text)
        await receive(session, text)

    def _log(self, room, guest, via, text, tick=None):
        self.received[room].append({"guest": guest, "via": via, "text": text[:4096], "tick": tick})


def wrap(cls, name, wrapper):
    """A patch after which `wrapper` gets each call of a method, with that method first."""
    method = getattr(cls, name)

    def wrapped(*arguments, **keywords):
        return wrapper(method, *arguments, **keywords)

    return mock.patch.object(cls, name, wrapped)


def _filtered(filters, connection, port, payload):
    for change in filters:
        if (payload := change(connection, port, payload)) is DROP:
            break
    return payload
