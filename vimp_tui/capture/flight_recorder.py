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
from vimp_tui.world.loaded_game import Game

log = logging.getLogger(__name__)

AFTERMATH_S = 2
ENDED_GUEST_BATCHES = 30


@dataclass
class _KeyframeGroup:
    """The batches from one keyframe to the next: the least that can be dropped."""

    batches: list[RecordBatch] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    size: int = 0


class FlightRecorder(BaseRecorder):
    """A recorder that keeps the recent past in memory, and writes a file only for a failure.

    It keeps the last `seconds` whole, and all but the frames' bodies back to the oldest spawn. It
    holds at most `max_bytes` and the ten seconds under way. It writes at most `max_files`, and
    calls `on_error` for the first failure after that.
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
        self._has_warned = False
        self._seconds = seconds
        self._max_bytes = max_bytes
        self._max_files = max_files
        self._whole: deque[_KeyframeGroup] = deque()
        self._bodiless: deque[_KeyframeGroup] = deque()
        self._dropped: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()  # of the batch being cut
        self._recent_spawns: deque[float] = deque(maxlen=ENDED_GUEST_BATCHES)
        self._save_timer: asyncio.TimerHandle | None = None
        self._reasons: dict[Path, set[str]] = {}  # the names of the failures that each file shows
        self._writing: set[asyncio.Task[None]] = set()

    @property
    def size(self) -> int:
        """The bytes held."""
        return sum(group.size for group in (*self._bodiless, *self._whole))

    def mark(self, name: str, message: str, guest: int | None = None) -> Path | None:
        """The file is written a moment later, to show what followed and other checks that fail."""
        super().mark(name, message, guest)
        if self.recording and not self._save_timer and len(self.paths) < self._max_files:
            try:
                self._new_path(name)
            except OSError as error:
                self._fail(error)
            else:
                self._save_timer = asyncio.get_running_loop().call_later(AFTERMATH_S, self._save)
        if self._save_timer:
            self._reasons.setdefault(self.paths[-1], set()).add(name)
            return self.paths[-1]
        if self.recording and not self._has_warned:
            self._has_warned = True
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
                if self._save_timer and path == self.paths[-1]:
                    self._save_timer.cancel()
                    self._save_timer = None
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
            self._whole.append(_KeyframeGroup())
        group = self._whole[-1]
        group.batches.append(batch)
        group.counts += self._counts
        group.size += sum(map(len, batch.parts.values()))
        self._trim(batch.end)

    def _trim(self, now: float) -> None:
        whole, bodiless = self._whole, self._bodiless
        # Bodies get three quarters of `max_bytes`, so that they never crowd out all older inputs.
        while len(whole) > 1 and (
            whole[0].batches[-1].end < now - self._seconds * 1000
            or sum(group.size for group in whole) > self._max_bytes * 3 // 4
        ):
            bodiless.append(_without_bodies(whole.popleft()))
        spawns = [each.spawned_at for each in self._guests.values() if each.spawned_at is not None]
        # Guests that have just ended, as when the server dies, are the ones whose past matters.
        self._recent_spawns.append(min(spawns, default=now))
        needed = -math.inf if self._save_timer else min(self._recent_spawns)
        while bodiless and (bodiless[0].batches[-1].end < needed or self.size > self._max_bytes):
            self._dropped += bodiless.popleft().counts

    def _save(self) -> None:
        if not self._save_timer:
            return
        self._cut(self._clock())
        self._save_timer.cancel()
        self._save_timer = None
        bodies = sum(group.counts["frames"] for group in self._bodiless)
        info = replace(self._info, dropped=dict(self._dropped + Counter(frame_bodies=bodies)))
        batches = [batch for group in (*self._bodiless, *self._whole) for batch in group.batches]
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


def _without_bodies(group: _KeyframeGroup) -> _KeyframeGroup:
    batches = [
        batch._replace(parts={topic: p for topic, p in batch.parts.items() if topic != BODIES})
        for batch in group.batches
    ]
    size = sum(len(part) for batch in batches for part in batch.parts.values())
    return _KeyframeGroup(batches, group.counts, size)
