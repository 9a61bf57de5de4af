"""The flight recorder: keeps the recent past in memory, and writes it when something fails."""

import asyncio
import logging
import math
from collections import Counter, deque
from collections.abc import Coroutine
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from vimp_tui.capture.recorder import BaseRecorder
from vimp_tui.capture.records import CaptureInfo, StoredFrame
from vimp_tui.capture.writer import BODIES, KEYFRAME, CaptureWriter, RecordBatch
from vimp_tui.world.game import Game

log = logging.getLogger(__name__)

AFTERMATH_S = 2
ENDED_GUEST_BATCHES = 30


@dataclass
class _Chunk:
    """The batches from one recap to the next: the least that can be dropped."""

    batches: list[RecordBatch] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    size: int = 0


class FlightRecorder(BaseRecorder):
    """Keeps the last `seconds` whole, and all but the frames' bodies back to the oldest spawn.

    It holds at most `max_bytes` and the ten seconds under way, and writes at most `max_files`.
    `unsaved` counts the failures that came after the last file, and `on_error` hears of the first.
    """

    def __init__(
        self,
        folder: Path,
        game: Game,
        *,
        seconds: float = 120,
        max_bytes: int = 64 << 20,
        max_files: int = 5,
        **options: Any,
    ) -> None:
        super().__init__(folder, game, **options)
        self.unsaved = 0
        self._seconds = seconds
        self._max_bytes = max_bytes
        self._max_files = max_files
        self._whole: deque[_Chunk] = deque()
        self._thin: deque[_Chunk] = deque()
        self._dropped: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()  # of the batch being cut
        self._recent_spawns: deque[float] = deque(maxlen=ENDED_GUEST_BATCHES)
        self._due: asyncio.TimerHandle | None = None
        self._reasons: dict[Path, set[str]] = {}  # the names of the failures that each file shows
        self._writing: set[asyncio.Task[None]] = set()

    @property
    def size(self) -> int:
        """The bytes held."""
        return sum(stretch.size for stretch in (*self._thin, *self._whole))

    def mark(self, name: str, message: str, guest: int | None = None) -> Path | None:
        """The file is written a moment later, to show what followed and other checks that fail."""
        super().mark(name, message, guest)
        if self.recording and not self._due and len(self.paths) < self._max_files:
            try:
                self._new_path(name)
            except OSError as error:
                self._fail(error)
            else:
                self._due = asyncio.get_running_loop().call_later(AFTERMATH_S, self._save)
        if self._due:
            self._reasons.setdefault(self.paths[-1], set()).add(name)
            return self.paths[-1]
        self.unsaved += 1
        if self.unsaved == 1 and self.recording:
            self.on_error(
                f"{name} and later failures have no capture: "
                f"the limit is {self._max_files} captures of a room"
            )
        return None

    def mark_provisional(self, name: str, message: str) -> None:
        self.mark(name, message)

    def withdraw(self, name: str) -> None:
        """Deletes each file that was written for this failure alone."""
        for path, names in [*self._reasons.items()]:
            names.discard(name)
            if not names:
                if self._due and path == self.paths[-1]:
                    self._due.cancel()
                    self._due = None
                del self._reasons[path]
                self.paths.remove(path)
                self._in_background(_delete(path, after={*self._writing}))

    async def close(self) -> None:
        self._save()
        self._halt()
        await asyncio.gather(*self._writing)

    def _begin(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)

    def _cut(self, now: float) -> None:
        records = self._batcher.records if self._batcher else []
        frames = sum(type(record) is StoredFrame for record in records)
        self._counts = Counter(frames=frames, other_records=len(records) - frames)
        super()._cut(now)

    def _keep(self, batch: RecordBatch) -> None:
        if KEYFRAME in batch.parts:
            self._whole.append(_Chunk())
        stretch = self._whole[-1]
        stretch.batches.append(batch)
        stretch.counts += self._counts
        stretch.size += sum(map(len, batch.parts.values()))
        self._trim(batch.end)

    def _trim(self, now: float) -> None:
        whole, thin = self._whole, self._thin
        # Bodies get three quarters of the room, so that they never crowd out all older inputs.
        while len(whole) > 1 and (
            whole[0].batches[-1].end < now - self._seconds * 1000
            or sum(stretch.size for stretch in whole) > self._max_bytes * 3 // 4
        ):
            thin.append(_without_bodies(whole.popleft()))
        spawns = [tap.spawned_at for tap in self._taps.values() if tap.spawned_at is not None]
        # Guests that have just ended, as when the server dies, are the ones whose past matters.
        self._recent_spawns.append(min(spawns, default=now))
        needed = -math.inf if self._due else min(self._recent_spawns)
        while thin and (thin[0].batches[-1].end < needed or self.size > self._max_bytes):
            self._dropped += thin.popleft().counts

    def _save(self) -> None:
        if not self._due:
            return
        self._cut(self._clock())
        self._due.cancel()
        self._due = None
        bodies = sum(stretch.counts["frames"] for stretch in self._thin)
        info = replace(self._info, dropped=dict(self._dropped + Counter(frame_bodies=bodies)))
        batches = [batch for stretch in (*self._thin, *self._whole) for batch in stretch.batches]
        self._in_background(self._write(self.paths[-1], info, batches))

    def _in_background(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._writing.add(task)
        task.add_done_callback(self._writing.discard)

    async def _write(self, path: Path, info: CaptureInfo, batches: list[RecordBatch]) -> None:
        def write() -> None:
            file = CaptureWriter(path, info, self._attachments)
            for batch in batches:
                file.write(batch)
            file.close()

        try:
            await asyncio.to_thread(write)
        except OSError as error:
            self._fail(error)


async def _delete(path: Path, after: set[asyncio.Task[None]]) -> None:
    await asyncio.gather(*after)
    try:
        await asyncio.to_thread(path.unlink)
    except OSError:
        log.debug("cannot delete %s", path, exc_info=True)


def _without_bodies(stretch: _Chunk) -> _Chunk:
    batches = [
        batch._replace(parts={topic: p for topic, p in batch.parts.items() if topic != BODIES})
        for batch in stretch.batches
    ]
    size = sum(len(part) for batch in batches for part in batch.parts.values())
    return _Chunk(batches, stretch.counts, size)
