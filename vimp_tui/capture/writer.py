"""Writes the MCAP container of a capture."""

import contextlib
import itertools
import time
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import zstandard
from mcap.writer import Writer

from vimp_tui.capture.records import VERSION, CaptureInfo
from vimp_tui.text import file_name
from vimp_tui.world.loaded_game import Game

PROFILE = "vimp-capture"
# In the order of writing: a batch counts only once its records are in the file.
TOPICS = KEYFRAME, BODIES, INDEX, RECORDS = "/recap", "/bodies", "/notes", "/records"
MANIFEST = "manifest.json.zst"
CORE = "core.wasm.zst"
GAME_PROFILE = "profile.json.zst"
MAPS = "maps.json.zst"
ATTACHMENTS = MANIFEST, CORE, GAME_PROFILE, MAPS
# A capture may lack this one. It is written first, since a reader stops once it has the others.
TILE_SHEETS = "tile_sheets.msgpack.zst"


class RecordBatch(NamedTuple):
    """The records of about a second, from `start` to `end`, as packed `parts` by topic."""

    start: float
    end: float
    parts: dict[str, bytes]


def pack(value: object) -> bytes:
    return _compress(msgspec.msgpack.encode(value))


def pack_game(game: Game, maps: Mapping[str, Any]) -> dict[str, bytes]:
    """The attachments by name."""
    encode = msgspec.json.encode
    contents = encode(game.manifest), game.wasm, encode(game.profile), encode(maps)
    sheets = {TILE_SHEETS: pack(game.tile_sheets)} if game.tile_sheets else {}
    return sheets | dict(zip(ATTACHMENTS, map(_compress, contents), strict=True))


def _compress(data: bytes) -> bytes:
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data)


def new_path(folder: Path, *words: str, suffix: str = ".mcap") -> Path:
    """Makes an empty file whose name no earlier recording has, in this process or another."""
    folder.mkdir(parents=True, exist_ok=True)
    stem = "-".join([time.strftime("%Y%m%d-%H%M%S"), *map(file_name, words)])
    for count in itertools.count(1):
        path = folder / (f"{stem}{suffix}" if count == 1 else f"{stem}-{count}{suffix}")
        with contextlib.suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    return path


class CaptureWriter:
    """A capture file that is being written.

    Every method may raise `OSError`, after which the file is closed and reads as cut.
    """

    def __init__(self, path: Path, info: CaptureInfo, attachments: Mapping[str, bytes]) -> None:
        self._info = info
        self._sequence = 0
        self._file = path.open("wb")
        # Each part is compressed alone instead of in MCAP's chunks, so that a reader can skip
        # what it does not need, also in a cut file, which has no index.
        self._writer = Writer(self._file, use_chunking=False)
        with self._closed_on_error():
            self._writer.start(PROFILE, f"vimp-tui {version('vimp-tui')}")
            about = {"version": str(VERSION), "info": msgspec.json.encode(info).decode()}
            self._writer.add_metadata(PROFILE, about)
            for name, data in attachments.items():
                self._writer.add_attachment(0, info.started_ns, name, "application/zstd", data)
            self._channels = {
                topic: self._writer.register_channel(topic, "msgpack+zstd", 0) for topic in TOPICS
            }
            self._file.flush()

    def write(self, batch: RecordBatch) -> None:
        start, end = self._info.to_ns(batch.start), self._info.to_ns(batch.end)
        with self._closed_on_error():
            for topic, channel in self._channels.items():
                if topic in batch.parts:
                    self._writer.add_message(
                        channel, start, batch.parts[topic], end, self._sequence
                    )
            self._file.flush()
        self._sequence += 1

    def close(self) -> None:
        with self._file:
            self._writer.finish()  # type: ignore[no-untyped-call]

    @contextlib.contextmanager
    def _closed_on_error(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            with contextlib.suppress(OSError):
                self._file.close()
            raise
