"""Puts together, for each frame, the world and the state of every guest at that frame.

The guests of a room get a frame at different times, and the panel and stat messages that go with a
frame come after it. So a guest's state is noted as its next frame arrives, and a moment is complete
when all the guests have moved on. The world is read from the frames alone. No game core is asked,
so checking a match cannot change what its bots see.
"""

from array import array
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from vimp_tui.checks.fast_frame_scan import BodyScanner
from vimp_tui.checks.frame_checks import WINDOW
from vimp_tui.checks.room_terrains import RoomTerrains
from vimp_tui.checks.user_view import GUEST_EVENTS, GuestState
from vimp_tui.guest.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.protocol.config import Config
from vimp_tui.protocol.frames import FrameError, Rows, read_block, read_body
from vimp_tui.protocol.panel import Panel
from vimp_tui.protocol.stat import Stat
from vimp_tui.world.frame_row_store import RowStore
from vimp_tui.world.state import World

# How many frames a moment waits for a guest that is behind the others.
MAX_WAITING = 30
# Of a guest that gets no frames.
MAX_EVENTS = 1024


class Moment(NamedTuple):
    """One frame of a room, with the world that it shows and the guests that are in the match."""

    frame: events.Frame
    config: Config
    world: World
    guests: list[GuestState]


class _Note(NamedTuple):
    """What a guest knew once it had got all that goes with the frame `seq`."""

    seq: int
    name: str
    id: str | None
    team: str | None
    playing: bool
    panel: Panel
    stat: Stat
    events: list[events.Event]
    is_last: bool  # the guest then left the match, if only to load a map


class _GuestHistory:
    """The notes on one guest that no moment has used yet."""

    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        self.seq: int | None = None  # of its newest frame, while that has no note
        self.events: deque[events.Event] = deque(maxlen=MAX_EVENTS)
        self.world_changes: list[events.Cleared | events.FirstShot] = []  # since its last frame
        self.notes: deque[_Note] = deque()
        self._current: _Note | None = None

    def take_note(self, is_last: bool = False) -> None:
        if self.seq is not None:
            guest = self.guest
            who = guest.name, guest.id, guest.team, guest.playing
            note = _Note(self.seq, *who, guest.panel, guest.stat, [*self.events], is_last)
            self.notes.append(note)
            self.events.clear()
            self.seq = None

    def state_at(self, seq: int, world: World) -> GuestState | None:
        """None if the guest was not in the match. If it lost that frame, its last state stands."""
        happened: list[events.Event] = []
        while self.notes and self.notes[0].seq <= seq:
            self._current = self.notes.popleft()
            happened += self._current.events
        note = self._current
        if note is None or (note.is_last and note.seq < seq):
            return None
        who = note.name, note.id, note.team, note.playing
        return GuestState(*who, note.panel, note.stat, happened, world)


class MomentCollector:
    """The collector of one room's moments. It gives each to `on_moment` once, in order."""

    def __init__(self, terrains: RoomTerrains, on_moment: Callable[[Moment], None]) -> None:
        self._terrains = terrains
        self._on_moment = on_moment
        self._histories: list[_GuestHistory] = []
        self._store = RowStore({})
        self._scanner = BodyScanner({})
        self._last_blocks: dict[str, tuple[bytes, Rows]] = {}
        self._waiting: deque[tuple[events.Frame, Config, World]] = deque()
        self._newest = -1
        self._read: deque[int] = deque(maxlen=WINDOW)  # the `seq` of each recent frame

    def watch(self, guest: Guest) -> None:
        history = _GuestHistory(guest)
        self._histories.append(history)
        for kind in GUEST_EVENTS:
            guest.on(kind, history.events.append)
        guest.on(events.Frame, lambda frame: self._frame(history, frame))
        guest.on(events.Configured, lambda event: self._configured(event.config))
        guest.on(events.Cleared, history.world_changes.append)
        guest.on(events.FirstShot, history.world_changes.append)
        guest.on(events.HostChanged, lambda event: self._begin_again())
        for ending in events.Loading, events.Interrupted, events.Closed:
            guest.on(ending, lambda event: self._left_match(history))

    def flush(self) -> None:
        """Gives out the moments that still wait for a guest's next frame."""
        for history in self._histories:
            history.take_note()
        self._give_out_complete()

    def _configured(self, config: Config) -> None:
        if config.snapshot != self._store.schema:
            self._store = RowStore(config.snapshot)
            self._scanner = BodyScanner(config.snapshot)
            self._last_blocks.clear()

    def _left_match(self, history: _GuestHistory) -> None:
        history.take_note(is_last=True)
        self._give_out_complete()
        if not any(each.guest.entered for each in self._histories):
            self._begin_again()

    def _begin_again(self) -> None:
        """A new host, or a server that has started again, may use a `seq` a second time."""
        self.flush()
        self._newest = -1
        self._read.clear()
        for history in self._histories:
            history.notes.clear()

    def _frame(self, history: _GuestHistory, frame: events.Frame) -> None:
        if history.seq is None or frame.seq > history.seq:
            history.take_note()
            history.seq = frame.seq
        if frame.seq > self._newest:
            self._add_world(history, frame)
        elif frame.seq > self._newest - WINDOW and frame.seq not in self._read:
            self._read_rows(frame, is_late=True)
        history.world_changes.clear()  # applied, or the guest that came first had the same ones
        self._give_out_complete()

    def _add_world(self, history: _GuestHistory, frame: events.Frame) -> None:
        guest, store, now = history.guest, self._store, frame.server_time
        self._newest = frame.seq
        for change in history.world_changes:
            if isinstance(change, events.Cleared):
                store.clear(change.keys)
            else:
                store.clear(None)
                store.apply(change.rows, now)
        if self._read_rows(frame, is_late=False):
            store.expire(now)
            terrain, rows = self._terrains.of_guest.get(guest), store.copy()
            world = World(now, store.schema, guest.profile, terrain, (0, 0), rows, [*store.effects])
            self._waiting.append((frame, guest.config, world))

    def _read_rows(self, frame: events.Frame, is_late: bool) -> bool:
        """A frame has all hot rows, and changes to the others. If it is late, only those count."""
        self._read.append(frame.seq)
        store = self._store
        try:
            body = self._body(frame)
        except FrameError:  # which `frameFormat` reports
            return False
        for key, block in store.schema.items():
            rows = body.get(key, {})
            if block.class_ != "hot" or not isinstance(rows, dict):
                if rows:
                    store.apply({key: rows}, frame.server_time)
            elif not is_late:
                store.rows[key] = {id: array("d", row) for id, row in rows.items() if row}
        return True

    def _body(self, frame: events.Frame) -> dict[str, Rows]:
        """Most of a frame is often the block of the map's bodies, which seldom changes."""
        schema = self._store.schema
        if (blocks := self._scanner.sound_blocks(frame.data[frame.body_at :])) is None:
            return read_body(frame, schema)[0]
        for key, data in blocks.items():
            if key not in self._last_blocks or self._last_blocks[key][0] != data:
                self._last_blocks[key] = data, read_block(data, schema[key])
        return {key: self._last_blocks[key][1] for key in blocks}

    def _give_out_complete(self) -> None:
        waiting = self._waiting
        while waiting and (len(waiting) > MAX_WAITING or self._all_have_passed(waiting[0][0].seq)):
            frame, config, world = waiting.popleft()
            states = (history.state_at(frame.seq, world) for history in self._histories)
            if guests := [state for state in states if state]:
                self._on_moment(Moment(frame, config, world, guests))
        self._histories = [
            each for each in self._histories if not each.guest.closed or (each.notes and waiting)
        ]

    def _all_have_passed(self, seq: int) -> bool:
        return all(each.seq is None or each.seq > seq for each in self._histories)
