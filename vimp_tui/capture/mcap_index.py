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

from vimp_tui.capture.mcap_chunks import MAX_CHUNK_BYTES, UnreadableChunk, unpack_chunk
from vimp_tui.capture.records import VERSION, CaptureInfo
from vimp_tui.capture.writer import ATTACHMENTS, KEYFRAME, PROFILE, RECORDS, TILE_SHEETS, TOPICS
from vimp_tui.errors import UsageError

T = TypeVar("T")

MAX_PART_BYTES = 64 << 20
MAX_BATCHES = 500_000
MAX_OTHER_RECORDS = 1000
# A capture's parts are compressed already, so honest chunks hardly shrink them.
MAX_EXPANSION = 8
KEPT_CHUNKS = 2

_RECORD = struct.Struct("<BQ")
_MESSAGE = struct.Struct("<HIQQ")

DAMAGE = (
    *(msgspec.DecodeError, zstandard.ZstdError, McapError, struct.error),
    *(ValueError, LookupError, OverflowError, RecursionError),
)


class FileOffset(NamedTuple):
    """A range of bytes in the file or, if `chunk` is not 0, in the chunk at that offset."""

    offset: int
    size: int
    chunk: int = 0


class IndexEntry(NamedTuple):
    """The place of one batch in the file, with its times on the guests' clock."""

    start: float
    end: float
    parts: dict[str, FileOffset]


class McapIndex:
    """The list of a capture file's batches, from which their parts are read on demand.

    `complete` is False for a file that was cut; `batches` are then those before the cut.
    """

    info: CaptureInfo

    def __init__(self, path: Path) -> None:
        self.path = path
        self.batches: list[IndexEntry] = []
        self.complete = False
        self._attachments: dict[str, bytes] = {}
        self._topics: dict[int, str] = {}
        self._parts: dict[str, FileOffset] = {}
        self._chunks: dict[int, bytes] = {}  # the last few that were unpacked
        with self._open() as file:
            self._read_header(file)
            self._read_batches(file)
        if not self._has_attachments() or not self.batches:
            raise UsageError(f"{path} ends before its first second, so it has nothing to show")
        if KEYFRAME not in self.batches[0].parts:
            raise UsageError(f"{path} is damaged: its beginning is missing")

    def attachment(self, name: str) -> bytes:
        """Raises one of `DAMAGE`."""
        return _decompress(self._attachments[name])

    def part(self, place: FileOffset, kind: type[T] | Any) -> T:
        """Raises one of `DAMAGE`."""
        with self._open() as file:
            source = io.BytesIO(self._chunk(file, place.chunk)) if place.chunk else file
            source.seek(place.offset)
            data = source.read(place.size)
        value: T = msgspec.msgpack.decode(_decompress(data), type=kind)
        return value

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("rb") as file:
                yield file
        except OSError as error:
            raise UsageError(f"cannot read {self.path}: {error.strerror or error}") from error

    def _has_attachments(self) -> bool:
        return all(name in self._attachments for name in ATTACHMENTS)

    def _read_header(self, file: BinaryIO) -> None:
        """We write the metadata and attachments first. Another program may put them last."""
        about: dict[str, str] = {}
        with suppress(*DAMAGE):
            is_mcap = file.read(len(MCAP0_MAGIC)) == MCAP0_MAGIC
            for opcode, size in _walk(file, len(MCAP0_MAGIC)) if is_mcap else ():
                if opcode == Opcode.HEADER:
                    if records.Header.read(_stream(file, size)).profile not in (PROFILE, ""):
                        break
                elif opcode == Opcode.METADATA:
                    metadata = records.Metadata.read(_stream(file, size))
                    about = metadata.metadata if metadata.name == PROFILE else about
                elif opcode == Opcode.ATTACHMENT:
                    attachment = records.Attachment.read(_stream(file, size))
                    if attachment.name in (*ATTACHMENTS, TILE_SHEETS):
                        self._attachments[attachment.name] = attachment.data
                if about and self._has_attachments():
                    break
        try:
            if (version := int(about["version"])) > VERSION:
                raise UsageError(
                    f"{self.path} is a capture of version {version}, and this vimp-tui reads up "
                    f"to {VERSION}; upgrade it"
                )
            self.info = msgspec.json.decode(about["info"], type=CaptureInfo)
        except DAMAGE as error:
            raise UsageError(
                f"{self.path} is not a vimp-tui capture; `--record DIR` makes one"
            ) from error

    def _read_batches(self, file: BinaryIO) -> None:
        allowed = MAX_EXPANSION * file.seek(0, io.SEEK_END)
        with suppress(*DAMAGE):
            for opcode, size in _walk(file, len(MCAP0_MAGIC)):
                if opcode == Opcode.DATA_END:
                    self.complete = True
                    return
                if opcode != Opcode.CHUNK:
                    self._record(file, opcode, size)
                    continue
                offset = file.tell() - _RECORD.size
                data = self._chunk(file, offset)
                if (allowed := allowed - len(data)) < 0:
                    limit = f"{MAX_EXPANSION} times its size, which is the limit"
                    raise UsageError(f"{self.path} has chunks that unpack to over {limit}")
                chunk = io.BytesIO(data)
                for inner, length in _walk(chunk, 0):
                    self._record(chunk, inner, length, offset)

    def _chunk(self, file: BinaryIO, offset: int) -> bytes:
        if offset not in self._chunks:
            if len(self._chunks) == KEPT_CHUNKS:
                del self._chunks[next(iter(self._chunks))]
            file.seek(offset)
            _, size = _RECORD.unpack(file.read(_RECORD.size))
            try:
                self._chunks[offset] = unpack_chunk(file.read(size))
            except UnreadableChunk as error:
                raise UsageError(f"{self.path} has a chunk that is {error}") from error
        return self._chunks[offset]

    def _record(self, source: BinaryIO, opcode: int, size: int, chunk: int = 0) -> None:
        if opcode == Opcode.MESSAGE:
            self._message(source, size - _MESSAGE.size, chunk)
        elif opcode == Opcode.CHANNEL:
            channel = records.Channel.read(_stream(source, size))
            self._topics[channel.id] = channel.topic[:64]

    def _message(self, source: BinaryIO, size: int, chunk: int) -> None:
        channel, sequence, start, end = _MESSAGE.unpack(source.read(_MESSAGE.size))
        if (topic := self._topics[channel]) not in TOPICS and size >= 0:
            return
        # A program that saves a capture again may number no message.
        if size < 0 or sequence not in (len(self.batches), 0) or topic in self._parts:
            raise ValueError("a batch is missing")
        self._parts[topic] = FileOffset(source.tell(), size, chunk)
        if topic != RECORDS:
            return
        entry = IndexEntry(self.info.to_clock(start), self.info.to_clock(end), self._parts)
        if end < start or (self.batches and entry.start < self.batches[-1].end):
            raise ValueError("time runs backward")
        if len(self.batches) == MAX_BATCHES:
            raise UsageError(f"{self.path} has over {MAX_BATCHES} batches, which is the limit")
        self.batches.append(entry)
        self._parts = {}


def _walk(source: BinaryIO, offset: int) -> Iterator[tuple[int, int]]:
    """Each record's opcode and size, with `source` at its content. A cut raises one of `DAMAGE`."""
    end, others = source.seek(0, io.SEEK_END), 0
    while offset < end:
        source.seek(offset)
        opcode, size = _RECORD.unpack(source.read(_RECORD.size))
        offset += _RECORD.size + size
        others += opcode not in (Opcode.MESSAGE, Opcode.CHUNK, Opcode.MESSAGE_INDEX)
        limit = MAX_CHUNK_BYTES if opcode == Opcode.CHUNK else MAX_PART_BYTES
        if offset > end or size > limit or others > MAX_OTHER_RECORDS:
            raise ValueError("the file is cut or damaged")
        yield opcode, size


def _stream(source: BinaryIO, size: int) -> ReadDataStream:
    return ReadDataStream(io.BytesIO(source.read(size)))


def _decompress(data: bytes) -> bytes:
    # The library allocates whatever size the data claims, unless it is checked first.
    if not 0 <= zstandard.frame_content_size(data) <= MAX_PART_BYTES:
        raise ValueError(f"a part is over {MAX_PART_BYTES >> 20} MiB")
    return zstandard.decompress(data)
