"""Reads a capture's records, from any time on."""

import bisect
import logging
import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec

from vimp_tui.capture import writer
from vimp_tui.capture.keyframes import keyframe_records
from vimp_tui.capture.mcap_index import DAMAGE, IndexEntry, McapIndex
from vimp_tui.capture.records import (
    MAX_RECORDS,
    FailureRecord,
    FrameBodies,
    FrameRecord,
    IndexRecord,
    JoinRecord,
    Keyframe,
    LeaveRecord,
    Record,
    StoredFrame,
    StoredRecord,
)
from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.text import sanitize
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.profile import Profile

log = logging.getLogger(__name__)

MAX_INDEX_BYTES = 256 << 20
INDEX_RECORD_BYTES = 256  # what Python needs for one, beside its text
# A batch's times are whole nanoseconds, and so differ a little from those of its records.
CLOCK_SLACK_MS = 0.01

_Records = Annotated[list[StoredRecord], msgspec.Meta(max_length=MAX_RECORDS)]
_IndexRecords = Annotated[list[IndexRecord], msgspec.Meta(max_length=MAX_RECORDS)]


@dataclass
class GuestSpan:
    """One guest's time in the capture. `left` is None if it was still there at the end."""

    joined: JoinRecord
    left: LeaveRecord | None = None

    @property
    def number(self) -> int:
        return self.joined.guest

    @property
    def name(self) -> str:
        return sanitize(self.joined.name, 40)


class CaptureReader:
    """An open capture. Its methods raise only `UsageError`.

    Times are on the guests' clock, from `start` to `end`. `spans` has each guest's stay by its
    number. `warning` is set if the file is cut, or once damage is met; the capture then ends there.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = McapIndex(path)
        self._batches = self._file.batches
        self.info = self._file.info
        self.start = self._batches[0].start
        self.warning: str | None = None
        self.spans: dict[int, GuestSpan] = {}
        self.failures: list[FailureRecord] = []
        self._index_size = 0
        if not self._file.complete:
            self._warn("is cut short")
        self._read_index()
        self.failures.sort(key=lambda failure: failure.at)

    @property
    def end(self) -> float:
        return self._batches[-1].end

    @cached_property
    def game(self) -> Game:
        with self._essential("game"):
            attachment = self._file.attachment
            manifest = msgspec.json.decode(attachment(writer.MANIFEST), type=dict[str, Any])
            profile = msgspec.json.decode(attachment(writer.GAME_PROFILE), type=Profile)
            game = Game(manifest, attachment(writer.CORE), profile)
        try:
            sheets = attachment(writer.TILE_SHEETS)
            game.tile_sheets = msgspec.msgpack.decode(sheets, type=dict[str, bytes])
        except DAMAGE as error:
            log.debug("the capture has no tile sheets that can be read: %r", error)
        return game

    @cached_property
    def maps(self) -> dict[str, dict[str, Any]]:
        """The maps that the server served, by name."""
        with self._essential("maps"):
            data = self._file.attachment(writer.MAPS)
            return msgspec.json.decode(data, type=dict[str, dict[str, Any]])

    @cached_property
    def bodies_from(self) -> float:
        """Before this time, a flight recorder has dropped the bodies of the frames."""
        if not self.info.dropped.get("frame_bodies"):
            return self.start
        return next((b.start for b in self._batches if writer.BODIES in b.parts), self.start)

    def find(self, guest: int | str | None) -> GuestSpan:
        """The guest with that number or name; with None, the first of those that stayed long."""
        spans = list(self.spans.values())
        if not spans:
            raise UsageError(f"no guest joined while {self.path} was recorded")
        if guest is None:
            stays = [end - start for start, end in map(self.start_and_end, spans)]
            enough = max(stays) / 2
            return next((v for v, s in zip(spans, stays, strict=True) if s >= enough), spans[0])
        for span in spans:
            if guest in (span.name, span.number, str(span.number)):
                return span
        raise UsageError(unknown_name("guest", guest, dict.fromkeys(span.name for span in spans)))

    def start_and_end(self, span: GuestSpan) -> tuple[float, float]:
        """When a guest joined and left."""
        return span.joined.at, span.left.at if span.left else self.end

    def records(
        self,
        start: float = -math.inf,
        *,
        only: Collection[int] | None = None,
        bodies: bool = True,
    ) -> Iterator[Record]:
        """In their order, from the last keyframe at or before `start`: up to 10 s earlier.

        `only` names the guests wanted. Without `bodies`, which is quicker, frames end after the
        player block.
        """
        index = max(0, bisect.bisect_right(self._batches, start, key=lambda b: b.start) - 1)
        while writer.KEYFRAME not in self._batches[index].parts:
            index -= 1
        leaves = [
            self.start_and_end(self.spans[number])[1]
            for number in only or ()
            if number in self.spans
        ]
        last = max(leaves, default=math.inf) + CLOCK_SLACK_MS
        try:
            keyframe: Keyframe = self._file.part(
                self._batches[index].parts[writer.KEYFRAME], Keyframe
            )
            yield from (
                each for each in keyframe_records(keyframe) if only is None or each.guest in only
            )
            # A frame may have reached another guest first, in the batch before.
            earlier = self._bodies(self._batches[index - 1]) if bodies and index else {}
            while index < len(self._batches) and self._batches[index].start <= last:
                batch = self._batches[index]
                own = self._bodies(batch) if bodies else {}
                yield from self._with_bodies(batch, earlier | own, only)
                earlier, index = own, index + 1
        except DAMAGE:
            self._end_at(index)

    def _with_bodies(
        self, batch: IndexEntry, bodies: dict[int, bytes], only: Collection[int] | None
    ) -> Iterator[Record]:
        records: list[StoredRecord] = self._file.part(batch.parts[writer.RECORDS], _Records)
        for record in records:
            if only is not None and record.guest not in only:
                continue
            if type(record) is StoredFrame:
                body = bodies.get(record.body)
                data = record.data + body if body else record.data
                yield FrameRecord(record.guest, record.at, record.channel, data)
            else:
                yield record

    def _bodies(self, batch: IndexEntry) -> dict[int, bytes]:
        if writer.BODIES not in batch.parts:
            return {}
        part: FrameBodies = self._file.part(batch.parts[writer.BODIES], FrameBodies)
        return dict(enumerate(part.bodies, part.first))

    def _read_index(self) -> None:
        with self._essential("beginning"):
            keyframe: Keyframe = self._file.part(self._batches[0].parts[writer.KEYFRAME], Keyframe)
            self._add_to_index(
                [record for record in keyframe_records(keyframe) if isinstance(record, JoinRecord)]
            )
        for index, batch in enumerate(self._batches):
            try:
                if writer.INDEX in batch.parts:
                    self._add_to_index(self._file.part(batch.parts[writer.INDEX], _IndexRecords))
            except DAMAGE:
                return self._end_at(index)
        return None

    def _add_to_index(self, records: list[IndexRecord]) -> None:
        self._index_size += len(msgspec.msgpack.encode(records)) + INDEX_RECORD_BYTES * len(records)
        if self._index_size > MAX_INDEX_BYTES:
            limit = f"{MAX_INDEX_BYTES >> 20} MiB"
            raise UsageError(f"{self.path} has more joins and failures than the limit of {limit}")
        for record in records:
            if isinstance(record, JoinRecord):
                self.spans[record.guest] = GuestSpan(record)
            elif isinstance(record, FailureRecord):
                self.failures.append(
                    FailureRecord(
                        record.guest, record.at, sanitize(record.name), sanitize(record.message)
                    )
                )
            elif span := self.spans.get(record.guest):
                span.left = LeaveRecord(
                    record.guest, record.at, sanitize(record.cause), sanitize(record.message)
                )

    def _end_at(self, index: int) -> None:
        if index == 0:
            raise UsageError(f"{self.path} is damaged from its first second on")
        del self._batches[index:]
        self._warn("is damaged")

    def _warn(self, problem: str) -> None:
        seconds = (self.end - self.start) / 1000
        self.warning = sanitize(f"{self.path} {problem}; its first {seconds:.1f} s can be read")

    @contextmanager
    def _essential(self, what: str) -> Iterator[None]:
        try:
            yield
        except DAMAGE as error:
            raise UsageError(f"{self.path} is damaged: its {what} cannot be read") from error
