"""The reader of binary frames (version 5), which needs only the schema and no game core."""

import struct
from typing import Any

from vimp_tui.protocol.events import Frame, Player
from vimp_tui.protocol.messages import HostPort
from vimp_tui.protocol.schema import Block, Schema

VERSION = 5
_PORT = HostPort.FRAME.value
CAMERA, RESET, SHAKE, PLAYER = 1, 2, 4, 8

HEAD = struct.Struct(">BBIdB")
POINT = struct.Struct(">ff")
PLAYER_BLOCK = struct.Struct(">BI8fB")
# Nearly every frame of a guest that has an actor begins so.
_USUAL = struct.Struct(HEAD.format + POINT.format[1:] + PLAYER_BLOCK.format[1:])
# What comes before a row: its id and, where rows can be removed, whether it is present.
_ENTRY_HEADS = {
    "indexed8": struct.Struct(">BB"),
    "indexed32": struct.Struct(">IB"),
    "indexedNoNull8": struct.Struct(">B"),
}

Row = tuple[float, ...]
Rows = dict[str, Row | None] | list[Row]


class FrameError(ValueError):
    """An error for a frame that is cut short, or is of another version."""


class Rejected(FrameError):
    """An error for a frame, `data`, that the game core could not read, perhaps a while ago."""

    def __init__(self, data: bytes) -> None:
        super().__init__("the game's core cannot read it")
        self.data = data


def read_header(data: bytes, at: float = 0.0) -> Frame:
    if len(data) >= _USUAL.size and data[HEAD.size - 1] == CAMERA | PLAYER:
        got = _USUAL.unpack_from(data)
        if got[0] == _PORT and got[1] == VERSION:
            own = tuple.__new__(Player, (got[7], got[8], got[9:17], got[17] == 1))
            return Frame(at, got[2], got[3], got[5:7], False, None, own, data, _USUAL.size)
    try:
        port, version, seq, server_time, flags = HEAD.unpack_from(data)
        if port != HostPort.FRAME or version != VERSION:
            raise FrameError(f"it begins {port}, {version} instead of 5, 5")
        offset = HEAD.size
        camera = shake = player = None
        if flags & CAMERA:
            camera = POINT.unpack_from(data, offset)
            offset += POINT.size
            if flags & SHAKE:
                (text,) = struct.unpack_from(f"{data[offset]}s", data, offset + 1)
                shake = text.decode(errors="replace")
                offset += 1 + len(text)
        if flags & PLAYER:
            block = PLAYER_BLOCK.unpack_from(data, offset)
            player = Player(block[0], block[1], block[2:10], block[10] == 1)
            offset += PLAYER_BLOCK.size
    except (struct.error, IndexError) as error:
        raise FrameError(f"its header is cut short at {len(data)} bytes") from error
    return Frame(at, seq, server_time, camera, bool(flags & RESET), shake, player, data, offset)


def without_player(frame: Frame) -> bytes:
    """The frame as a spectator with no camera would get it."""
    head = HEAD.pack(HostPort.FRAME, VERSION, frame.seq, frame.server_time, 0)
    return head + frame.data[frame.body_at :]


def read_body(frame: Frame, schema: Schema) -> tuple[dict[str, Rows], int]:
    """The unrounded rows by key, and how many bytes an unknown key id left unread."""
    by_id = {block.id: (key, block) for key, block in schema.items()}
    reader = _Reader(frame.data, frame.body_at)
    body: dict[str, Rows] = {}
    try:
        while reader.left and frame.data[reader.offset] in by_id:
            key, block = by_id[reader.number(1)]
            body[key] = reader.rows(block)
    except struct.error as error:
        raise FrameError(f"its body is cut short at {len(frame.data)} bytes") from error
    return body, reader.left


def read_block(data: bytes, block: Block) -> Rows:
    """The rows of one whole block, whose `data` begins with its count."""
    return _Reader(data, 0).rows(block)


class _Reader:
    """A cursor that reads numbers and rows from a frame's bytes."""

    _NUMBERS = {1: struct.Struct("B"), 2: struct.Struct(">H"), 4: struct.Struct(">I")}  # noqa: RUF012

    def __init__(self, data: bytes, offset: int) -> None:
        self.data = data
        self.offset = offset

    @property
    def left(self) -> int:
        return len(self.data) - self.offset

    def take(self, layout: struct.Struct) -> tuple[Any, ...]:
        values = layout.unpack_from(self.data, self.offset)
        self.offset += layout.size
        return values

    def number(self, size: int) -> int:
        return int(self.take(self._NUMBERS[size])[0])

    def row(self, block: Block) -> Row:
        if block.optional_from is None or self.number(1):
            return self.take(block.row)
        head = self.take(block.short_row)
        return head + (0,) * (len(block.fields) - len(head))

    def rows(self, block: Block) -> Rows:
        if block.kind == "list16":
            return [self.row(block) for _ in range(self.number(2))]
        rows: dict[str, Row | None] = {}
        head, always_present = _ENTRY_HEADS[block.kind], block.kind == "indexedNoNull8"
        for _ in range(self.number(2 if block.kind == "indexed32" else 1)):
            entry = self.take(head)
            rows[row_id(block, entry[0])] = self.row(block) if always_present or entry[1] else None
        return rows


def row_id(block: Block, number: int) -> str:
    """An entity's id as the engine spells it."""
    if block.kind == "indexed8":
        return str(number)
    if block.kind == "indexedNoNull8":
        return f"d{number}"
    digits = ""
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits
