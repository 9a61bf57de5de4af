"""Records the guests of one room."""

import asyncio
import itertools
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path, PurePath
from typing import Any, ClassVar, Self

import msgspec

from vimp_tui.capture.batching import Batcher
from vimp_tui.capture.guest_recorder import GuestRecorder
from vimp_tui.capture.keyframes import take_keyframe
from vimp_tui.capture.records import (
    ROOM,
    BotTickRecord,
    CaptureInfo,
    FailureRecord,
    JoinRecord,
    Keyframe,
    LeaveRecord,
    StoredRecord,
)
from vimp_tui.capture.strip_local_paths import with_relative_paths, without_folders
from vimp_tui.capture.writer import CaptureWriter, RecordBatch, new_path, pack_game
from vimp_tui.errors import JoinError, UsageError
from vimp_tui.guest import Guest
from vimp_tui.lobby.client import Room, ServerClient
from vimp_tui.protocol import events
from vimp_tui.protocol.link_interface import Channel
from vimp_tui.text import sanitize
from vimp_tui.util.monotonic_time import now_ms
from vimp_tui.util.redaction import redact
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.view_shared_by_bots import SharedViewpoint

log = logging.getLogger(__name__)

BATCH_S = 1
BATCHES_PER_KEYFRAME = 10


class BaseRecorder(ABC):
    """The base of both recorders, which gathers what its guests do into batches once started.

    `paths` are the files made so far. If writing fails, recording stops, `error` says why and
    `on_error` is called with it; nothing is raised into the run. Without `has_timer` it needs no
    event loop, and its owner calls `end_batch`.
    """

    KEEPS_TILE_SHEETS: ClassVar[bool] = False

    def __init__(
        self,
        folder: Path,
        game: Game,
        *,
        room: str = "",
        server: str = "",
        dedicated: bool = False,
        maps: Mapping[str, Any] | None = None,
        seed: int | None = None,
        on_error: Callable[[str], object] = lambda message: None,
        clock: Callable[[], float] = now_ms,
        has_timer: bool = True,
    ) -> None:
        self.folder = folder
        self.paths: list[Path] = []
        self.marked: set[str] = set()  # the names of the failures noted
        self.error: str | None = None
        self.on_error = on_error
        self._game = game
        self._attachments = pack_game(game, maps or {})
        self._clock = clock
        self._info = CaptureInfo(time.time_ns(), clock(), room, server, dedicated, seed)
        self._guests: dict[Guest, GuestRecorder] = {}
        self._numbers = itertools.count()
        self._batcher: Batcher | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._has_timer = has_timer
        self._timed_batches = 0
        self._bot_folders: set[PurePath] = set()

    @classmethod
    async def of(
        cls, server: ServerClient, room: Room, game: Game, folder: Path, **options: Any
    ) -> Self:
        """With the maps that `server` serves, by which a scenario's map is named later.

        One that `KEEPS_TILE_SHEETS` also fetches those, and leaves them with `game`.
        """
        maps: Mapping[str, Any] = {}
        try:
            maps = await server.maps(game.manifest)
        except JoinError as error:
            log.debug("the capture will hold no maps: %s", error)
        if cls.KEEPS_TILE_SHEETS and not game.tile_sheets:
            game.tile_sheets = await server.tile_sheets(game.manifest, maps.values())
        options |= {"room": room.id, "server": str(server.origin), "dedicated": server.dedicated}
        return cls(folder, game, maps=maps, **options)

    async def __aenter__(self) -> Self:
        self.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    @property
    def recording(self) -> bool:
        return self._batcher is not None

    def watch(self, guest: Guest, **about: Any) -> int:
        """Adds a guest that has yet to connect, and gives its number. `about` is kept with it.

        Of a `bot` in `about`, only the name of its file is kept.
        """
        if isinstance(bot := about.get("bot"), str):
            self._bot_folders.add(PurePath(bot).parent)
            about["bot"] = PurePath(bot).name
        shared = isinstance(guest.view, SharedViewpoint)
        notes = msgspec.json.encode(with_relative_paths(msgspec.to_builtins(about))).decode()
        joined = JoinRecord(next(self._numbers), self._clock(), guest.name, shared, notes)
        self._guests[guest] = GuestRecorder(guest, joined, self._add, self._add_frame)
        guest.on(events.Closed, partial(self._closed, guest))
        self._add(joined)
        return joined.guest

    def tick(self, guest: Guest, now: float, seq: int, hash: int) -> None:
        """Notes that a bot looked at the world at `now`, and the hash of its commands."""
        if recorder := self._guests.get(guest):
            self._add(BotTickRecord(recorder.number, now, seq, hash))

    def mark(self, name: str, message: str, guest: int | None = None) -> Path | None:
        """Notes a failed check, and gives the file that will show it, if any."""
        self.marked.add(name)
        self._add(
            FailureRecord(
                ROOM if guest is None else guest, self._clock(), name, self._shareable(message)
            )
        )
        return self.paths[-1] if self.recording and self.paths else None

    @abstractmethod
    def mark_provisional(self, name: str, message: str) -> None:
        """Notes a threshold that is broken so far, and that may yet hold over the whole run."""

    @abstractmethod
    def withdraw(self, name: str) -> None:
        """Takes back what `mark_provisional` did."""

    def start(self) -> None:
        """Begins, also in mid-match. Raises `UsageError` if the folder cannot be written."""
        if self.recording:
            return
        try:
            self._begin()
        except OSError as error:
            raise UsageError(f"cannot record to {self.folder}: {error.strerror}") from error
        self.error = None
        self._timed_batches = 0
        self._batcher = Batcher(self._keyframe(self._clock()))
        self._start_timer()

    def stop(self) -> None:
        self._cut(self._clock())
        self._halt()

    async def close(self) -> None:
        self.stop()

    def end_batch(self) -> None:
        """Ends a batch. The timer calls this, and so may a program with a clock of its own."""
        if self._timer:
            self._timer.cancel()
        now = self._clock()
        self._cut(now)
        if self._batcher:
            self._start_timer()
            self._timed_batches += 1
            if self._timed_batches % BATCHES_PER_KEYFRAME == 0:
                self._batcher.keyframe = self._keyframe(now)

    @abstractmethod
    def _begin(self) -> None:
        """Prepares the place for the batches. May raise `OSError`."""

    @abstractmethod
    def _keep(self, batch: RecordBatch) -> None:
        """Stores a finished batch. May raise `OSError`."""

    def _start_timer(self) -> None:
        if self._has_timer:
            self._timer = asyncio.get_running_loop().call_later(BATCH_S, self.end_batch)

    def _add(self, record: StoredRecord) -> None:
        if batcher := self._batcher:
            batcher.add(record)
            if batcher.full:
                self._cut(self._clock())

    def _add_frame(self, guest: int, at: float, channel: Channel, data: bytes) -> None:
        if batcher := self._batcher:
            batcher.add_frame(guest, at, channel, data)
            if batcher.full:
                self._cut(self._clock())

    def _closed(self, guest: Guest, event: events.Closed) -> None:
        number = self._guests[guest].number
        self._add(LeaveRecord(number, event.at, event.cause, self._shareable(event.message)))
        del self._guests[guest]

    def _shareable(self, message: str) -> str:
        """`message` without secrets, or paths of this machine."""
        return sanitize(redact(without_folders(sanitize(message, 5000), self._bot_folders)))

    def _new_path(self, *words: str) -> Path:
        self.paths.append(new_path(self.folder, self._game.id, self._info.room or "room", *words))
        log.info("recording to %s", self.paths[-1])
        return self.paths[-1]

    def _keyframe(self, now: float) -> Keyframe:
        return take_keyframe([each.state for each in self._guests.values()], now)

    def _cut(self, now: float) -> None:
        if self._batcher:
            try:
                self._keep(self._batcher.cut(now))
            except OSError as error:
                self._fail(error)

    def _halt(self) -> None:
        self._batcher = None
        if self._timer:
            self._timer.cancel()

    def _fail(self, error: OSError) -> None:
        self._halt()
        self.error = (
            f"the recording stopped: cannot write to {self.folder}: {error.strerror}; "
            "what was written before can still be replayed"
        )
        self.on_error(self.error)


class Recorder(BaseRecorder):
    """A recorder that writes everything, to a new file in `folder` at each `start`."""

    KEEPS_TILE_SHEETS = True

    _file: CaptureWriter

    def __init__(self, folder: Path, game: Game, **options: Any) -> None:
        super().__init__(folder, game, **options)
        self._pending: dict[str, FailureRecord] = {}

    def mark_provisional(self, name: str, message: str) -> None:
        """The failure is written last, with this moment as its time."""
        self._pending[name] = FailureRecord(ROOM, self._clock(), name, self._shareable(message))

    def withdraw(self, name: str) -> None:
        self._pending.pop(name, None)

    def stop(self) -> None:
        while self._pending:
            self._add(self._pending.popitem()[1])
        self._cut(self._clock())
        if self.recording:
            self._halt()
            try:
                self._file.close()
            except OSError as error:
                self._fail(error)

    def _begin(self) -> None:
        self._file = CaptureWriter(self._new_path(), self._info, self._attachments)

    def _keep(self, batch: RecordBatch) -> None:
        self._file.write(batch)
