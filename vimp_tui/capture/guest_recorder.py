"""Turns one guest's events into records, and the lobby's news back into events."""

from typing import TYPE_CHECKING

import msgspec

from vimp_tui.capture.keyframes import GuestState
from vimp_tui.capture.records import (
    JoinRecord,
    LeaveRecord,
    LobbyEventKind,
    LobbyEventRecord,
    ReceivedRecord,
    SentRecord,
)
from vimp_tui.guest import Guest
from vimp_tui.protocol import events, messages
from vimp_tui.protocol.votes import HOST_VOTE
from vimp_tui.text import sanitize

if TYPE_CHECKING:
    from vimp_tui.capture.recorder import BaseRecorder

# Each kind of `LobbyEventRecord`: its event, and the fields of it that are stored.
_TOLD: dict[str, tuple[type[events.Event], tuple[str, ...]]] = {
    "interrupted": (events.Interrupted, ("cause",)),
    "host_changed": (events.HostChanged, ("mode", "reason")),
    "host_vote": (events.VoteOffered, ("name", "title", "options", "duration")),
    "chat": (events.ChatLine, ("text", "code", "params")),
}


class GuestRecorder:
    def __init__(self, recorder: "BaseRecorder", guest: Guest, joined: JoinRecord) -> None:
        self.number = joined.guest
        self.memory = GuestState(guest, joined)
        self.spawned_at: float | None = None
        self._recorder = recorder
        guest.on(events.Received, self._received)
        guest.on(events.Sent, self._sent)
        guest.on(events.KeysetChanged, self._keyset)
        guest.on(events.ChatLine, self._chat)
        guest.on(events.VoteOffered, self._vote)
        guest.on(events.Interrupted, lambda event: self._told("interrupted", event))
        guest.on(events.HostChanged, lambda event: self._told("host_changed", event))
        guest.on(events.Closed, self._closed)

    def _received(self, event: events.Received) -> None:
        data = event.data
        if isinstance(data, bytes):
            self._recorder.add_frame(self.number, event.at, event.channel, data)
        else:
            self.memory.heard = data
            self._recorder.add(
                ReceivedRecord(self.number, event.at, event.channel, data), len(data)
            )

    def _sent(self, event: events.Sent) -> None:
        self._recorder.add(
            SentRecord(self.number, event.at, event.channel, event.data), len(event.data)
        )

    def _keyset(self, event: events.KeysetChanged) -> None:
        if event.playing:
            self.spawned_at = event.at

    def _chat(self, event: events.ChatLine) -> None:
        heard, self.memory.heard = self.memory.heard, ""
        if heard and messages.decode(heard)[0] == messages.HostPort.CHAT:
            self.memory.chat.append(heard)
        else:
            self._told("chat", event)

    def _vote(self, event: events.VoteOffered) -> None:
        if event.name == HOST_VOTE:
            self._told("host_vote", event)

    def _told(self, kind: LobbyEventKind, event: events.Event) -> None:
        fields = {name: getattr(event, name) for name in _TOLD[kind][1]}
        self._recorder.add(
            LobbyEventRecord(self.number, event.at, kind, msgspec.json.encode(fields).decode())
        )

    def _closed(self, event: events.Closed) -> None:
        message = self._recorder.public(event.message)
        self._recorder.add(LeaveRecord(self.number, event.at, event.cause, message))
        self._recorder.forget(self.memory.guest)


def lobby_event(told: LobbyEventRecord) -> events.Event:
    """Raises `msgspec.DecodeError` if the record is damaged."""
    kind, names = _TOLD[told.kind]
    stored = msgspec.json.decode(told.fields_json, type=dict[str, object])
    fields = {name: _plain(stored[name]) for name in names if name in stored}
    return msgspec.convert(fields | {"at": told.at}, kind)


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [sanitize(each) for each in value[:64]]
    return sanitize(value) if isinstance(value, str) else value
