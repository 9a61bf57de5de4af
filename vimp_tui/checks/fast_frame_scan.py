"""Tells quickly that a frame's body is sound, without decoding a row.

A big-endian f32 that is NaN or infinite begins with the byte 7F or FF. Rows of one shape lie at a
fixed stride, so one slice gathers that byte from a whole column. `protocol.frames.read_body` does
the slow, exact reading, and is needed only to say what is wrong.
"""

import struct
from collections.abc import Iterable
from typing import NamedTuple

from vimp_tui.protocol.frames import read_block
from vimp_tui.protocol.schema import Block, Field, Schema

_SIZES = {"f32": 4, "u8": 1, "u16": 2, "u32": 4}
# For each kind: the bytes of its count, of an entry's id, and whether a marker follows the id.
_KINDS = {
    "indexed8": (1, 1, True),
    "indexed32": (2, 4, True),
    "list16": (2, 0, False),
    "indexedNoNull8": (1, 1, False),
}


class _Shape(NamedTuple):
    """The layout of one entry: its size, and the offset of each float in it."""

    stride: int
    floats: tuple[int, ...]


def _shape(head: int, fields: tuple[Field, ...]) -> _Shape:
    floats = []
    for field in fields:
        if field.ty == "f32":
            floats.append(head)
        head += _SIZES[field.ty]
    return _Shape(head, tuple(floats))


class _BlockScanner:
    """The scanner of one snapshot key's block."""

    def __init__(self, key: str, block: Block) -> None:
        self.key = key
        self.has_had_rows = False
        self._count_size, id_size, marked = _KINDS[block.kind]
        optional = block.optional_from is not None
        head = id_size + int(marked) + int(optional)  # a marker and a flag take a byte each
        self._full = _shape(head, block.fields)
        self._removal = _shape(id_size + 1, ())
        # The bytes that decide an entry's shape, each with the shape that a 0 there means.
        self._switches: list[tuple[int, _Shape]] = []
        if marked:
            self._switches.append((id_size, self._removal))
        if optional:
            self._switches.append((head - 1, _shape(head, block.fields[: block.optional_from])))
        self.last = b""  # the bytes of the last sound block

    def end(self, data: bytes, start: int) -> int:
        """Where the block whose count is at `start` ends; -1 if it may not be sound."""
        if self.last and data.startswith(self.last, start):  # as with bodies at rest
            return start + len(self.last)
        at = start + self._count_size
        count = int.from_bytes(data[start:at])
        while count and at < len(data):
            (stride, floats), run = self._run(data, at, count)
            stop = at + run * stride
            first_bytes = b"".join([data[at + offset : stop : stride] for offset in floats])
            if not run or 0x7F in first_bytes or 0xFF in first_bytes:
                return -1
            at, count = stop, count - run
        if count or at > len(data):
            return -1
        self.last = data[start:at]
        return at

    def _run(self, data: bytes, at: int, count: int) -> tuple[_Shape, int]:
        """The shape of the entry at `at`, and how many entries in a row have it."""
        shape = self._full
        for offset, other in self._switches:
            if data[at + offset : at + offset + 1] == b"\0":
                shape = other
                break
        for offset, other in self._switches:
            column = data[at + offset : at + count * shape.stride : shape.stride]
            count = len(column) - len(column.lstrip(column[:1]))
            if shape is other:
                break
        if shape is not self._removal:
            self.has_had_rows = True
        return shape, count


class BodyScanner:
    """The scanner of whole frame bodies, for one game's schema."""

    def __init__(self, schema: Schema) -> None:
        self._blocks = {block.id: _BlockScanner(key, block) for key, block in schema.items()}

    def sound_blocks(self, body: bytes) -> dict[str, bytes] | None:
        """Each block by its key, from its count on. None if the body may not be sound.

        That is also so for a float beyond 1.7e38, which only the exact reading tells apart.
        """
        at, found = 0, {}
        while at < len(body):
            block = self._blocks.get(body[at])
            if block is None or (at := block.end(body, at + 1)) < 0:
                return None
            found[block.key] = block.last
        return found

    def keys_with_rows(self) -> set[str]:
        return {block.key for block in self._blocks.values() if block.has_had_rows}


class PositionReader:
    """A reader of just two fields, `x` and `y`, from each row of one snapshot key's blocks."""

    def __init__(self, block: Block, x: object, y: object) -> None:
        self._block = block
        self._count_size, id_size, marked = _KINDS[block.kind]
        head = id_size + int(marked) + int(block.optional_from is not None)
        names = [field.name for field in block.fields]
        wanted = [name for name in names if name in (x, y)]
        self._is_reversed = wanted == [y, x]
        self._row = None
        self._columns = [names.index(name) for name in wanted]
        if wanted in ([x, y], [y, x]):
            formats = zip(block.fields, block.row.format[1:], strict=True)
            parts = (code if f.name in wanted else f"{_SIZES[f.ty]}x" for f, code in formats)
            self._row = struct.Struct(f">{head}x{''.join(parts)}")

    def positions(self, block: bytes) -> Iterable[tuple[float, ...]]:
        """Raises `struct.error` unless `x` and `y` are the names of fields."""
        if self._row is None:
            raise struct.error("the positions are not in two fields of their own")
        count, rows = int.from_bytes(block[: self._count_size]), block[self._count_size :]
        pairs: Iterable[tuple[float, ...]]
        if len(rows) == count * self._row.size:
            pairs = self._row.iter_unpack(rows)
        else:  # some entries are removals, or short
            first, second = self._columns
            read = read_block(block, self._block)
            entries = read.values() if isinstance(read, dict) else read
            pairs = ((row[first], row[second]) for row in entries if row)
        return (pair[::-1] for pair in pairs) if self._is_reversed else pairs
