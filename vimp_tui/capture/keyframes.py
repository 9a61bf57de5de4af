"""Makes and reads keyframes, from which a seek or a recording in mid-match starts."""

from collections import deque
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from vimp_tui.capture.records import (
    GuestKeyframe,
    JoinRecord,
    Keyframe,
    ReceivedRecord,
    Record,
    SentRecord,
)
from vimp_tui.errors import ProtocolError
from vimp_tui.guest import Guest
from vimp_tui.protocol import events, messages
from vimp_tui.protocol.messages import GuestPort, HostPort
from vimp_tui.protocol.state_machine import EntryStage

CHAT_LINES = 8
MAX_PANEL_ITEMS = 1024


class GuestState:
    """The messages behind a guest's state that the guest itself does not keep."""

    def __init__(self, guest: Guest, joined: JoinRecord) -> None:
        self.guest = guest
        self.joined = joined
        self.last_text = ""  # the newest text from the host, which the events after it came from
        self.chat: deque[str] = deque(maxlen=CHAT_LINES)
        self._config = self._form = self.map = ""
        self._panel: dict[str, str] = {}
        guest.on(events.Configured, self._configured)
        guest.on(events.FormOffered, self._form_offered)
        guest.on(events.MapLoaded, self._map_loaded)
        guest.on(events.PanelChanged, self._panel_changed)

    def messages(self, first_shot: str) -> Iterator[tuple[bool, str]]:
        """The messages that rebuild the guest's state, each with whether the guest sends it."""
        yield from ((False, text) for text in (self._config, self._form) if text)
        if self.guest.stage < EntryStage.FORM:
            return
        yield True, messages.encode(GuestPort.FORM, self.guest.submitted)
        if self.guest.stage >= EntryStage.LOADING:
            yield from ((False, text) for text in self._match(first_shot) if text)
            for action in self.guest.held:
                yield True, messages.encode(GuestPort.KEYS, f"0:down:{action}")

    def _match(self, first_shot: str) -> Iterator[str]:
        guest, stat = self.guest, self.guest.stat
        yield messages.encode(HostPort.FORM_RESULT)
        if guest.id:
            yield messages.encode(HostPort.SESSION, {"resumeKey": "", "gameId": guest.id})
        yield self.map
        if guest.entered:
            yield first_shot
        rows = [*stat.participants.values()]
        yield messages.encode(HostPort.STAT, [rows, [*stat.heads.items()], True])
        yield messages.encode(HostPort.ACCOLADES, stat.accolades)
        yield messages.encode(HostPort.KEYSET, int(guest.playing))
        yield messages.encode(HostPort.PANEL, [*self._panel.values()])
        yield from self.chat

    def _configured(self, event: events.Configured) -> None:
        self._config, self._form, self.map, self._panel = self.last_text, "", "", {}

    def _form_offered(self, event: events.FormOffered) -> None:
        self._form = self.last_text

    def _map_loaded(self, event: events.MapLoaded) -> None:
        self.map = self.last_text

    def _panel_changed(self, event: events.PanelChanged) -> None:
        for item in event.items:
            key = item.partition(":")[0]
            if key in self._panel or len(self._panel) < MAX_PANEL_ITEMS:
                self._panel[key] = item


def take_keyframe(states: Iterable[GuestState], at: float) -> Keyframe:
    """Call this between messages, never from an event's handler: the guests must be at rest."""
    indexes: dict[str, int] = {}
    first_shots: dict[str, str] = {}  # guests on one map have the same rows
    guests = []
    for state in states:
        if state.guest.entered and state.map not in first_shots:
            first_shots[state.map] = _first_shot(state.guest)
        listed = [
            (sent, indexes.setdefault(text, len(indexes)))
            for sent, text in state.messages(first_shots.get(state.map, ""))
        ]
        guests.append(GuestKeyframe(state.joined, listed))
    return Keyframe(at, [*indexes], guests)


def _first_shot(guest: Guest) -> str:
    try:
        rows = guest.view.rows()
    except ProtocolError:  # the same rows are about to end the guest
        rows = {}
    listed = {key: {id: [*row] for id, row in rows[key].items()} for key in rows if rows[key]}
    return messages.encode(HostPort.FIRST_SHOT, [listed])


def keyframe_records(keyframe: Keyframe) -> Iterator[Record]:
    """A keyframe as the records that it stands for. Raises `IndexError` if it is damaged."""
    for each in keyframe.guests:
        yield replace(each.joined, at=keyframe.at, midway=bool(each.messages))
        for sent, index in each.messages:
            kind = SentRecord if sent else ReceivedRecord
            yield kind(each.joined.guest, keyframe.at, "meta", keyframe.texts[index])
