"""Reads the MCAP container of a capture, which may be cut, damaged or hostile.

The mcap library's readers need the index at a file's end or read every byte, so the records are
walked here, and only the small ones are handed to it.
"""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar

import msgspec
import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.writer import MCAP0_MAGIC

from vimp_tui.errors import UsageError
from vimp_tui.recording.records import VERSION, Info
from vimp_tui.recording.writing import ATTACHMENTS, PROFILE, RECAP, RECORDS, TOPICS

T = TypeVar("T")

MAX_PART_BYTES = 64 << 20
MAX_BATCHES = 500_000
MAX_OTHER_RECORDS = 1000

_RECORD = struct.Struct("<BQ")
_MESSAGE = struct.Struct("<HIQQ")

DAMAGE = (
    *(msgspec.DecodeError, zstandard.ZstdError, McapError, struct.error),
    *(ValueError, LookupError, OverflowError, RecursionError),
)


class Place(NamedTuple):
    offset: int
    size: int


class Entry(NamedTuple):
    """Where one batch is, with its span on the guests' clock."""

    start: float
    end: float
    parts: dict[str, Place]


class Container:
    """`whole` is False for a file that was cut; `batches` are those before the cut."""

    info: Info

    def __init__(self, path: Path) -> None:
        self.path = path
        self.batches: list[Entry] = []
        self.whole = False
        self._attachments: dict[str, bytes] = {}
        self._topics: dict[int, str] = {}
        self._parts: dict[str, Place] = {}
        with self._open() as file:
            self._read_start(file)
            self._read_rest(file)
        if len(self._attachments) < len(ATTACHMENTS) or not self.batches:
            raise UsageError(f"{path} ends before its first second, so it has nothing to show")
        if RECAP not in self.batches[0].parts:
            raise UsageError(f"{path} is damaged: its beginning is missing")

    def attachment(self, name: str) -> bytes:
        """Raises one of `DAMAGE`."""
        return _decompress(self._attachments[name])

    def part(self, place: Place, kind: type[T] | Any) -> T:
        """Raises one of `DAMAGE`."""
        with self._open() as file:
            file.seek(place.offset)
            data = file.read(place.size)
        value: T = msgspec.msgpack.decode(_decompress(data), type=kind)
        return value

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("rb") as file:
                yield file
        except OSError as error:
            raise UsageError(f"cannot read {self.path}: {error.strerror or error}") from error

    def _read_start(self, file: BinaryIO) -> None:
        try:
            if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
                raise ValueError("not MCAP")
            if records.Header.read(_next_record(file)).profile != PROFILE:
                raise ValueError("another program's")
            about = records.Metadata.read(_next_record(file)).metadata
            if (version := int(about["version"])) > VERSION:
                raise UsageError(
                    f"{self.path} is a capture of version {version}, and this vimp-tui reads up "
                    f"to {VERSION}; upgrade it"
                )
            self.info = msgspec.json.decode(about["info"], type=Info)
        except DAMAGE as error:
            raise UsageError(
                f"{self.path} is not a vimp-tui capture; `--record DIR` makes one"
            ) from error

    def _read_rest(self, file: BinaryIO) -> None:
        offset, end, others = file.tell(), file.seek(0, io.SEEK_END), 0
        with suppress(*DAMAGE):
            while others < MAX_OTHER_RECORDS and not self.whole:
                file.seek(offset)
                opcode, size = _RECORD.unpack(file.read(_RECORD.size))
                offset += _RECORD.size + size
                if offset > end or size > MAX_PART_BYTES:
                    return
                if opcode == Opcode.MESSAGE:
                    self._message(file, size - _MESSAGE.size)
                else:
                    others += 1
                    self._other(opcode, file.read(size))

    def _message(self, file: BinaryIO, size: int) -> None:
        channel, sequence, start, end = _MESSAGE.unpack(file.read(_MESSAGE.size))
        topic = self._topics[channel]
        if size < 0 or sequence != len(self.batches) or topic in self._parts:
            raise ValueError("a batch is missing")
        if topic in TOPICS:
            self._parts[topic] = Place(file.tell(), size)
        if topic != RECORDS:
            return
        entry = Entry(self.info.to_clock(start), self.info.to_clock(end), self._parts)
        if end < start or (self.batches and entry.start < self.batches[-1].end):
            raise ValueError("time runs backward")
        if len(self.batches) == MAX_BATCHES:
            raise UsageError(f"{self.path} has over {MAX_BATCHES} batches, which is the limit")
        self.batches.append(entry)
        self._parts = {}

    def _other(self, opcode: int, data: bytes) -> None:
        stream = ReadDataStream(io.BytesIO(data))
        if opcode == Opcode.CHANNEL:
            channel = records.Channel.read(stream)
            self._topics[channel.id] = channel.topic[:64]
        elif opcode == Opcode.ATTACHMENT:
            attachment = records.Attachment.read(stream)
            if attachment.name in ATTACHMENTS:
                self._attachments[attachment.name] = attachment.data
        elif opcode == Opcode.DATA_END:
            self.whole = True


def _next_record(file: BinaryIO) -> ReadDataStream:
    _, size = _RECORD.unpack(file.read(_RECORD.size))
    return ReadDataStream(io.BytesIO(file.read(min(size, 1 << 20))))


def _decompress(data: bytes) -> bytes:
    # The library allocates whatever size the data claims, unless it is checked first.
    if not 0 <= zstandard.frame_content_size(data) <= MAX_PART_BYTES:
        raise ValueError(f"a part is over {MAX_PART_BYTES >> 20} MiB")
    return zstandard.decompress(data)
