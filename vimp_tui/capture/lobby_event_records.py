"""Converts between records and the events that do not come in a message from the host."""

import msgspec

from vimp_tui.capture.records import LobbyEventKind, LobbyEventRecord
from vimp_tui.protocol import events
from vimp_tui.text import sanitize

# Each kind of `LobbyEventRecord`: its event, and the fields of it that are stored.
_KINDS: dict[str, tuple[type[events.Event], tuple[str, ...]]] = {
    "interrupted": (events.Interrupted, ("cause",)),
    "host_changed": (events.HostChanged, ("mode", "reason")),
    "host_vote": (events.VoteOffered, ("name", "title", "options", "duration")),
    "chat": (events.ChatLine, ("text", "code", "params")),
}


def lobby_record(guest: int, kind: LobbyEventKind, event: events.Event) -> LobbyEventRecord:
    fields = {name: getattr(event, name) for name in _KINDS[kind][1]}
    return LobbyEventRecord(guest, event.at, kind, msgspec.json.encode(fields).decode())


def lobby_event(record: LobbyEventRecord) -> events.Event:
    """Raises `msgspec.DecodeError` if the record is damaged."""
    kind, names = _KINDS[record.kind]
    stored = msgspec.json.decode(record.fields_json, type=dict[str, object])
    fields = {name: _sanitized(stored[name]) for name in names if name in stored}
    return msgspec.convert(fields | {"at": record.at}, kind)


def _sanitized(value: object) -> object:
    if isinstance(value, list):
        return [sanitize(each) for each in value[:64]]
    return sanitize(value) if isinstance(value, str) else value
