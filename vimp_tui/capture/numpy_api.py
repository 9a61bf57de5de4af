"""`Capture`, the public class that reads a recorded room as numpy arrays."""

import math
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from vimp_tui.capture import records
from vimp_tui.capture.reader import CaptureReader
from vimp_tui.capture.replayer import read_events
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.protocol import events
from vimp_tui.protocol.frames import FrameError, read_body, read_header
from vimp_tui.protocol.schema import Block, Schema
from vimp_tui.text import sanitize

MAX_ARRAY_BYTES = 1 << 30
MAX_TRACKS = 1_000_000
# How far apart, in frames, two guests may have got the same one.
_SEEN_FRAMES = 4096

Table = NDArray[np.void]

_FRAME = struct.Struct("=dIdI2fhI8f")
_FRAME_TYPE = np.dtype(
    [
        *[("at", "f8"), ("seq", "u4"), ("server_time", "f8"), ("bytes", "u4")],
        *[("camera", "f4", 2), ("player", "i2"), ("input_seq", "u4"), ("state", "f4", 8)],
    ]
)
_NO_PLAYER = events.Player(-1, 0, (math.nan,) * 8, False)


class RecordedGuest(NamedTuple):
    """One join. `left` and `cause` are None for a guest that was still there at the end."""

    number: int
    name: str
    joined: float
    left: float | None
    cause: str | None


class RecordedFailure(NamedTuple):
    """A failed check. `guest` is a number, or None if the check is about the whole room."""

    at: float
    check: str
    message: str
    guest: int | None


class Capture:
    """A capture file. All times are milliseconds since its start. Raises `UsageError`.

    A `guest` is given by name or number. `start` and `end` select a part of the capture.
    """

    def __init__(self, path: str | Path) -> None:
        self._reader = CaptureReader(Path(path))

    @property
    def game(self) -> str:
        return self._reader.game.id

    @property
    def duration(self) -> float:
        return self._reader.end - self._reader.start

    @property
    def seed(self) -> int | None:
        """The seed of the swarm that was recorded."""
        return self._reader.info.seed

    @property
    def warning(self) -> str | None:
        """Set if the file is cut, or once damage has been met; the capture then ends there."""
        return self._reader.warning

    @property
    def dropped(self) -> dict[str, int]:
        """What a flight recorder left out, by kind."""
        return dict(self._reader.info.dropped)

    @property
    def guests(self) -> list[RecordedGuest]:
        zero = self._reader.start
        guests = []
        for span in self._reader.spans.values():
            left, cause = (span.left.at - zero, span.left.cause) if span.left else (None, None)
            guests.append(RecordedGuest(span.number, span.name, span.joined.at - zero, left, cause))
        return guests

    @property
    def failures(self) -> list[RecordedFailure]:
        zero = self._reader.start
        failures = []
        for each in self._reader.failures:
            guest = None if each.guest == records.ROOM else each.guest
            failures.append(RecordedFailure(each.at - zero, each.name, each.message, guest))
        return failures

    @property
    def keys(self) -> list[str]:
        """The game's snapshot keys, for `tracks`."""
        return list(self._schema)

    def events(self, guest: int | str | None = None) -> Iterator[events.Event]:
        """All that happened to one guest."""
        reader, span = self._reader, self._reader.find(guest)
        for _, _, event in read_events(reader, span.joined.at, only={span.number}):
            yield replace(event, at=event.at - reader.start)
            if isinstance(event, events.Closed):
                return

    def frames(
        self, guest: int | str | None = None, *, start: float = 0, end: float = math.inf
    ) -> Table:
        """One guest's frames in the order of arrival. With no actor, `player` is -1."""
        data = bytearray()
        for frame in self._frames(self._reader.find(guest).number, start, end):
            player = frame.player or _NO_PLAYER
            data += _FRAME.pack(
                *(frame.at, frame.seq, frame.server_time, len(frame.data)),
                *(frame.camera or (math.nan, math.nan)),
                *(player.id, player.input_seq, *player.state),
            )
            self._check_size(len(data))
        return np.frombuffer(data, _FRAME_TYPE)

    def tracks(self, key: str, *, start: float = 0, end: float = math.inf) -> dict[str, Table]:
        """The rows of one snapshot key by entity id, from each frame that any guest got.

        The columns are `at`, `seq`, `gone` and the game's own fields, unrounded. A row that is
        `gone` is the entity's removal. Rows with no id, such as shots, are all under "".
        """
        if key not in self._schema:
            raise UsageError(unknown_name("snapshot key", key, self._schema))
        block = self._schema[key]
        layout = struct.Struct(f"=dI?{block.row.format[1:]}")
        nothing = [math.nan if field.ty == "f32" else 0 for field in block.fields]
        tracks: defaultdict[str, bytearray] = defaultdict(bytearray)
        size = 0
        for frame in _once_each(self._frames(None, start, end)):
            with suppress(FrameError):
                rows = read_body(frame, self._schema)[0].get(key, {})
                entries = rows.items() if isinstance(rows, dict) else [("", row) for row in rows]
                for id, row in entries:
                    tracks[id] += layout.pack(frame.at, frame.seq, row is None, *(row or nothing))
                size += len(rows) * layout.size
                self._check_size(size, len(tracks))
        columns = _columns(block)
        return {id: np.frombuffer(data, columns) for id, data in tracks.items()}

    @cached_property
    def _schema(self) -> Schema:
        for _, _, event in read_events(self._reader, bodies=False):
            if isinstance(event, events.Configured):
                return event.config.snapshot
        return {}

    def _frames(self, guest: int | None, start: float, end: float) -> Iterator["_Frame"]:
        reader = self._reader
        for record in reader.records(reader.start + start, only=None if guest is None else {guest}):
            if type(record) is records.FrameRecord and (at := record.at - reader.start) >= start:
                if at > end:
                    return
                with suppress(FrameError):
                    yield read_header(record.data, at)

    def _check_size(self, size: int, tracks: int = 0) -> None:
        if size > MAX_ARRAY_BYTES or tracks > MAX_TRACKS:
            raise UsageError(
                f"{self._reader.path} holds more than {MAX_ARRAY_BYTES >> 20} MiB "
                f"of such rows, or {MAX_TRACKS} tracks; read it in parts, with `start` and `end`"
            )


_Frame = events.Frame  # inside `Capture`, `events` is the method


def _once_each(frames: Iterator[events.Frame]) -> Iterator[events.Frame]:
    seen: dict[tuple[int, float], None] = {}
    for frame in frames:
        if (name := (frame.seq, frame.server_time)) not in seen:
            seen[name] = None
            if len(seen) > _SEEN_FRAMES:
                del seen[next(iter(seen))]
            yield frame


def _columns(block: Block) -> np.dtype[np.void]:
    columns = {"at": "d", "seq": "I", "gone": "?"}
    for field, code in zip(block.fields, block.row.format[1:], strict=True):
        name = sanitize(field.name, 64) or "_"
        while name in columns:
            name += "_"
        columns[name] = code
    return np.dtype(list(columns.items()))
