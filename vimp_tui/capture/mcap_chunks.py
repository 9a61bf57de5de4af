"""Unpacks MCAP's chunks. We write none, but other programs do when they save a capture again."""

import io
import struct

import lz4.frame
import zstandard

MAX_CHUNK_BYTES = 128 << 20

_HEAD = struct.Struct("<16xQ4xI")  # past two times and a checksum: its size, and its method's
_LENGTH_BYTES = 8


class UnreadableChunk(Exception):
    """The error for a chunk that may be sound, but is too large or oddly compressed.

    Its text completes the sentence "the file has a chunk that is ...".
    """


def unpack_chunk(record: bytes) -> bytes:
    """The records in a chunk. Damage raises `ValueError`, `struct.error` or `ZstdError`."""
    size, length = _HEAD.unpack_from(record)
    method = record[_HEAD.size : _HEAD.size + min(length, 20)].decode()
    packed = record[_HEAD.size + length + _LENGTH_BYTES :]
    if size > MAX_CHUNK_BYTES:
        raise UnreadableChunk(f"over the limit of {MAX_CHUNK_BYTES >> 20} MiB")
    if method == "":
        data = packed
    elif method == "zstd":
        reader = zstandard.ZstdDecompressor().stream_reader(
            io.BytesIO(packed), read_across_frames=True
        )
        data = reader.read(size)
    elif method == "lz4":
        try:
            data = lz4.frame.LZ4FrameDecompressor().decompress(packed, size)
        except RuntimeError as error:
            raise ValueError(error) from error
    else:
        raise UnreadableChunk(f"compressed with {method!r}; save it with zstd, lz4 or neither")
    if len(data) != size:
        raise ValueError("a chunk is not of its stated size")
    return data
