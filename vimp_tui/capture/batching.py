"""Gathers a room's records into batches, with each frame's body kept once."""

from vimp_tui.capture.records import (
    MAX_RECORDS,
    FrameBodies,
    IndexRecord,
    Keyframe,
    ReceivedRecord,
    SentRecord,
    StoredFrame,
    StoredRecord,
)
from vimp_tui.capture.writer import BODIES, INDEX, KEYFRAME, RECORDS, RecordBatch, pack
from vimp_tui.protocol.frames import FrameError, read_header
from vimp_tui.protocol.link_interface import Channel

MAX_BATCH_BYTES = 8 << 20
# A frame's port, version, `seq` and server time. The time tells one host's `seq` from the next's.
_FRAME_ID_BYTES = 14


class Batcher:
    """The batch that is being gathered. `cut` ends it and begins the next."""

    def __init__(self, keyframe: Keyframe) -> None:
        self.records: list[StoredRecord] = []
        self._size = 0  # of the texts and bodies gathered
        self.keyframe: Keyframe | None = keyframe  # the state at the start of the batch under way
        self._start = keyframe.at
        self._bodies = FrameBodies(0, [])
        self._known: dict[bytes, tuple[int, bytes]] = {}
        self._known_before: dict[bytes, tuple[int, bytes]] = {}

    @property
    def full(self) -> bool:
        return self._size > MAX_BATCH_BYTES or len(self.records) >= MAX_RECORDS

    def add(self, record: StoredRecord) -> None:
        self.records.append(record)
        if isinstance(record, ReceivedRecord | SentRecord):
            self._size += len(record.text)

    def add_frame(self, guest: int, at: float, channel: Channel, data: bytes) -> None:
        """A body that another guest got in this batch or the one before is not stored again."""
        id = data[:_FRAME_ID_BYTES]
        known = self._known.get(id) or self._known_before.get(id)
        if known and data.endswith(known[1]):
            number, body = known
        else:
            number, body = self._add_body(data)
            self._known.setdefault(id, (number, body))
        head = data[: len(data) - len(body)]
        self._size += len(head)
        self.records.append(StoredFrame(guest, at, channel, head, number))

    def cut(self, now: float) -> RecordBatch:
        """Ends the batch under way."""
        records, bodies = self.records, self._bodies
        indexed = [record for record in records if isinstance(record, IndexRecord)]
        parts = {KEYFRAME: self.keyframe, BODIES: bodies if bodies.bodies else None, INDEX: indexed}
        packed = {topic: pack(part) for topic, part in parts.items() if part}
        batch = RecordBatch(self._start, now, packed | {RECORDS: pack(records)})
        self.records, self._size, self.keyframe, self._start = [], 0, None, now
        self._bodies = FrameBodies(bodies.first + len(bodies.bodies), [])
        self._known_before, self._known = self._known, {}
        return batch

    def _add_body(self, data: bytes) -> tuple[int, bytes]:
        try:
            body = data[read_header(data).body_at :]
        except FrameError:
            body = b""
        self._bodies.bodies.append(body)
        self._size += len(body)
        return self._bodies.first + len(self._bodies.bodies) - 1, body
