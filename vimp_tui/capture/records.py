"""What a capture holds. These layouts are stored user data: docs/guides/captures.md has the format.

A later version may add a field with a default at the end of a record, and nothing else without
raising `VERSION`. `guest` numbers each join, and `at` is the guests' clock in milliseconds, stored
as it was read so that a replay computes with the very same numbers.
"""

from typing import Annotated, Any, Literal

import msgspec

from vimp_tui.protocol.link import Channel

VERSION = 1
MAX_RECORDS = 200_000  # in one batch
MAX_GUESTS_AT_ONCE = 1024

Time = Annotated[float, msgspec.Meta(ge=-1e15, le=1e15)]
# What has no fixed shape is JSON text, so that a hostile file cannot unpack to endless objects.
Json = Annotated[str, msgspec.Meta(max_length=1 << 20)]
LobbyEventKind = Literal["interrupted", "host_changed", "host_vote", "chat"]


class Record(msgspec.Struct, array_like=True, gc=False):
    guest: int
    at: Time


class JoinRecord(Record, tag=0):
    """`shared`: it sat in the room's shared view. `about` is the recording program's own notes.

    A guest that had connected before the first record read is `midway`: the messages that follow at
    the same `at` are its recap, which no host sent in that form.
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
    """`cause` is `left`, or the cause of the error that ended the guest."""

    cause: str
    message: str


class ReceivedRecord(Record, tag=2):
    channel: Channel
    text: str


class SentRecord(Record, tag=3):
    channel: Channel
    text: str


class StoredFrame(Record, tag=4):
    """A binary message as it is stored: the guest's own bytes, and the number of the rest."""

    channel: Channel
    data: bytes
    body: int


class LobbyEventRecord(Record, tag=5):
    """What did not come over the link, but from the lobby or the guest's own watch on it."""

    kind: LobbyEventKind
    fields_json: Json


class BotTickRecord(Record, tag=6):
    """A bot looked at the world at `at`, after frame `seq`, and gave commands with this hash."""

    seq: int
    hash: int


class FailureRecord(Record, tag=7):
    """A check or threshold failed. `guest` is `ROOM` if it is about no guest in particular."""

    name: str
    message: str


class FrameRecord(Record):
    """A binary message as it is read. If it is not `whole`, it ends after the player block."""

    channel: Channel
    data: bytes
    whole: bool = True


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
IndexRecord = JoinRecord | LeaveRecord | FailureRecord


class FrameBodies(msgspec.Struct, array_like=True):
    """The frame bodies that first came in one batch, numbered from `first`."""

    first: int
    bodies: Annotated[list[bytes], msgspec.Meta(max_length=MAX_RECORDS)]


class GuestKeyframe(msgspec.Struct, array_like=True):
    """`messages` are (whether the guest sent it, its place in the recap's `texts`)."""

    joined: JoinRecord
    messages: Annotated[list[tuple[bool, int]], msgspec.Meta(max_length=512)]


class Keyframe(msgspec.Struct, array_like=True):
    """For each guest present, a few messages that bring a new guest to the same state."""

    at: Time
    texts: Annotated[list[str], msgspec.Meta(max_length=MAX_RECORDS)]
    guests: Annotated[list[GuestKeyframe], msgspec.Meta(max_length=MAX_GUESTS_AT_ONCE)]


class CaptureInfo(msgspec.Struct, frozen=True):
    """`clock` is the guests' clock at the Unix time `started_ns`."""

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
