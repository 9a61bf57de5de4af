"""Encodes binary frames of version 5, for any snapshot schema."""

import struct
from collections.abc import Mapping, Sequence

from vimp_tui.protocol import frames
from vimp_tui.protocol.messages import HostPort
from vimp_tui.protocol.schema import Block, Schema

# Per kind: the format of a block's count and of an entry's id, and whether a marker follows.
_KINDS = {
    "indexed8": ("B", "B", True),
    "indexed32": ("H", "I", True),
    "indexedNoNull8": ("B", "B", False),
    "list16": ("H", "", False),
}

Rows = Mapping[int, Sequence[float] | None] | Sequence[Sequence[float]]


def write_header(
    seq: int,
    server_time: float,
    camera: tuple[float, float],
    reset: bool = False,
    shake: str = "",
    player: tuple[int, int, Sequence[float]] | None = None,
) -> bytes:
    """The part of a frame that is one guest's own. `player` is its id, last input and state."""
    flags = frames.CAMERA
    for flag, present in (frames.RESET, reset), (frames.SHAKE, shake), (frames.PLAYER, player):
        if present:
            flags |= flag
    header = frames.HEAD.pack(HostPort.FRAME, frames.VERSION, seq, server_time, flags)
    header += frames.POINT.pack(*camera)
    if shake:
        header += bytes([len(shake)]) + shake.encode("ascii")
    if player:
        game_id, input_seq, state = player
        header += frames.PLAYER_BLOCK.pack(game_id, input_seq, *state, 0)
    return header


def write_body(blocks: Mapping[str, Rows], schema: Schema) -> bytes:
    """The part of a frame that is the same for every guest."""
    return b"".join(_write_block(schema[key], rows) for key, rows in blocks.items())


def _write_block(block: Block, rows: Rows) -> bytes:
    count_format, id_format, marked = _KINDS[block.kind]
    out = bytearray(struct.pack(f">B{count_format}", block.id, len(rows)))
    for entry_id, row in rows.items() if isinstance(rows, Mapping) else enumerate(rows):
        if id_format:
            out += struct.pack(f">{id_format}", entry_id)
        if marked:
            out.append(row is not None)
        if row is not None:
            out += _write_row(block, row)
    return bytes(out)


def _write_row(block: Block, row: Sequence[float]) -> bytes:
    if block.optional_from is None:
        return block.row.pack(*row)
    if any(row[block.optional_from :]):
        return b"\1" + block.row.pack(*row)
    return b"\0" + block.short_row.pack(*row[: block.optional_from])
