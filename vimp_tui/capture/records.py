"""The records that a capture holds, whose layouts are stored user data.

A later version may add a field with a default at the end of a record, and nothing else without
raising `VERSION`. The manual describes the file format.
"""

from typing import Annotated, Any, Literal

import msgspec

from vimp_tui.protocol.link_interface import Channel

VERSION = 1
MAX_RECORDS = 200_000  # in one batch
MAX_GUESTS_AT_ONCE = 1024

Time = Annotated[float, msgspec.Meta(ge=-1e15, le=1e15)]
# What has no fixed shape is JSON text, so that a hostile file cannot unpack to endless objects.
Json = Annotated[str, msgspec.Meta(max_length=1 << 20)]
LobbyEventKind = Literal["interrupted", "host_changed", "host_vote", "chat"]


class Record(msgspec.Struct, array_like=True, gc=False):
    """One thing that happened in a room.

    `guest` numbers each join. `at` is the guests' clock in milliseconds, stored as it was read so
    that a replay computes with the very same numbers.
    """

    guest: int
    at: Time


class JoinRecord(Record, tag=0):
    """A guest's arrival, with the recording program's own notes on it in `about`.

    `shared` says that it used the room's shared view. A guest that had connected before the first
    record read is `midway`: the messages that follow at the same `at` come from a keyframe, and no
    host sent them in that form.
    """

    name: str
    shared: bool = False
    about_json: Json = "{}"
    midway: bool = False

    @property
    def about(self) -> dict[str, Any]:
        """Empty if the notes are damaged."""
        try:
            return msgspec.json.decode(self.about_json, type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError):
            return {}


class LeaveRecord(Record, tag=1):
    """A guest's end. `cause` is `left`, or the cause of the error that ended it."""

    cause: str
    message: str


class ReceivedRecord(Record, tag=2):
    """A text message from the host."""

    channel: Channel
    text: str


class SentRecord(Record, tag=3):
    """A text message to the host."""

    channel: Channel
    text: str


class StoredFrame(Record, tag=4):
    """A binary message as it is stored: the guest's own bytes, and the number of its body."""

    channel: Channel
    data: bytes
    body: int


class LobbyEventRecord(Record, tag=5):
    """An event that came from the lobby or from a lost link, and so is in no message."""

    kind: LobbyEventKind
    fields_json: Json


class BotTickRecord(Record, tag=6):
    """One tick of a bot, after frame `seq`, with the hash of its commands so far."""

    seq: int
    hash: int


class FailureRecord(Record, tag=7):
    """A failed check or threshold. `guest` is `ROOM` if it is about no guest in particular."""

    name: str
    message: str


class FrameRecord(Record):
    """A binary message as it is read. Without its body, it ends after the player block."""

    channel: Channel
    data: bytes


ROOM = -1

StoredRecord = (
    JoinRecord
    | LeaveRecord
    | ReceivedRecord
    | SentRecord
    | StoredFrame
    | LobbyEventRecord
    | BotTickRecord
    | FailureRecord
)
# These are stored a second time in the index, so that opening a capture need not read the rest.
IndexRecord = JoinRecord | LeaveRecord | FailureRecord


class FrameBodies(msgspec.Struct, array_like=True):
    """The frame bodies that first came in one batch, numbered from `first`."""

    first: int
    bodies: Annotated[list[bytes], msgspec.Meta(max_length=MAX_RECORDS)]


class GuestKeyframe(msgspec.Struct, array_like=True):
    """One guest's part of a keyframe.

    Each of `messages` is whether the guest sent it, and its index in the keyframe's `texts`.
    """

    joined: JoinRecord
    messages: Annotated[list[tuple[bool, int]], msgspec.Meta(max_length=512)]


class Keyframe(msgspec.Struct, array_like=True):
    """A point to start reading from: the messages that bring a new guest to each one's state."""

    at: Time
    texts: Annotated[list[str], msgspec.Meta(max_length=MAX_RECORDS)]
    guests: Annotated[list[GuestKeyframe], msgspec.Meta(max_length=MAX_GUESTS_AT_ONCE)]


class CaptureInfo(msgspec.Struct, frozen=True):
    """A capture's header. `clock` is the guests' clock at the Unix time `started_ns`."""

    started_ns: Annotated[int, msgspec.Meta(ge=0, le=2**62)]
    clock: Time
    room: str = ""
    server: str = ""
    dedicated: bool = False
    seed: int | None = None
    dropped: dict[str, int] = {}

    def to_ns(self, at: float) -> int:
        return max(0, self.started_ns + round((at - self.clock) * 1e6))

    def to_clock(self, ns: int) -> float:
        return self.clock + (ns - self.started_ns) / 1e6
