"""Turns one guest's events into records."""

from collections.abc import Callable

from vimp_tui.capture.keyframes import GuestState
from vimp_tui.capture.lobby_event_records import lobby_record
from vimp_tui.capture.records import (
    JoinRecord,
    LobbyEventKind,
    ReceivedRecord,
    SentRecord,
    StoredRecord,
)
from vimp_tui.guest import Guest
from vimp_tui.protocol import events, messages
from vimp_tui.protocol.link_interface import Channel
from vimp_tui.protocol.votes import HOST_VOTE


class GuestRecorder:
    """A listener that gives one guest's records to `add`, and its frames to `add_frame`."""

    def __init__(
        self,
        guest: Guest,
        joined: JoinRecord,
        add: Callable[[StoredRecord], None],
        add_frame: Callable[[int, float, Channel, bytes], None],
    ) -> None:
        self.number = joined.guest
        self.state = GuestState(guest, joined)
        self.spawned_at: float | None = None
        self._add = add
        self._add_frame = add_frame
        guest.on(events.Received, self._received)
        guest.on(events.Sent, self._sent)
        guest.on(events.KeysetChanged, self._keyset)
        guest.on(events.ChatLine, self._chat)
        guest.on(events.VoteOffered, self._vote)
        guest.on(events.Interrupted, lambda event: self._add_event("interrupted", event))
        guest.on(events.HostChanged, lambda event: self._add_event("host_changed", event))

    def _received(self, event: events.Received) -> None:
        data = event.data
        if isinstance(data, bytes):
            self._add_frame(self.number, event.at, event.channel, data)
        else:
            self.state.last_text = data
            self._add(ReceivedRecord(self.number, event.at, event.channel, data))

    def _sent(self, event: events.Sent) -> None:
        self._add(SentRecord(self.number, event.at, event.channel, event.data))

    def _keyset(self, event: events.KeysetChanged) -> None:
        if event.playing:
            self.spawned_at = event.at

    def _chat(self, event: events.ChatLine) -> None:
        text, self.state.last_text = self.state.last_text, ""
        if text and messages.decode(text)[0] == messages.HostPort.CHAT:
            self.state.chat.append(text)
        else:
            self._add_event("chat", event)

    def _vote(self, event: events.VoteOffered) -> None:
        if event.name == HOST_VOTE:
            self._add_event("host_vote", event)

    def _add_event(self, kind: LobbyEventKind, event: events.Event) -> None:
        self._add(lobby_record(self.number, kind, event))
