"""Plays a capture's records to passive guests, on a clock that follows the records."""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterator

import msgspec

from vimp_tui.capture.lobby_event_records import lobby_event
from vimp_tui.capture.reader import CaptureReader
from vimp_tui.capture.records import (
    MAX_GUESTS_AT_ONCE,
    FailureRecord,
    FrameRecord,
    JoinRecord,
    LeaveRecord,
    LobbyEventRecord,
    ReceivedRecord,
    Record,
    SentRecord,
)
from vimp_tui.core import ClientCore
from vimp_tui.errors import Disconnected, ProtocolError, UsageError
from vimp_tui.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.text import sanitize
from vimp_tui.world.events_to_world import View, Viewpoint
from vimp_tui.world.profile import INFERRED, Profile
from vimp_tui.world.state import Row, World
from vimp_tui.world.view_shared_by_bots import SharedView


class Replayer:
    """A player of a capture, whose `guests` are those present, by number.

    It starts from the last keyframe at or before `start`. `only` names the guests to play. Each has
    the kind of view that it was recorded with, unless `view` makes another. `on_join` gets each
    guest before its first message.
    """

    def __init__(
        self,
        reader: CaptureReader,
        start: float = -math.inf,
        *,
        only: Collection[int] | None = None,
        view: Callable[[], Viewpoint] | None = None,
        on_join: Callable[[JoinRecord, Guest], object] = lambda joined, guest: None,
        bodies: bool = True,
    ) -> None:
        self.reader = reader
        self.now = reader.start
        self.guests: dict[int, Guest] = {}
        self._view = view
        self._shared: SharedView | None = None
        self._on_join = on_join
        self._records = reader.records(start, only=only, bodies=bodies)
        self._next = next(self._records, None)

    def play(self, until: float = math.inf) -> Iterator[Record]:
        """Gives each record up to a time, once its guest has had it."""
        while (record := self._next) and record.at <= until:
            self._next = next(self._records, None)
            if not isinstance(record, FailureRecord):  # which may be stored long after its time
                self.now = record.at
            self._apply(record)
            yield record

    def advance(self, until: float) -> None:
        """Plays up to a time, and leaves the clock there."""
        deque(self.play(until), maxlen=0)
        self.now = until

    def close(self) -> None:
        for guest in self.guests.values():
            guest.view.close()
        self.guests.clear()

    def _apply(self, record: Record) -> None:
        if isinstance(record, JoinRecord):
            return self._join(record)
        guest = self.guests.get(record.guest)
        if guest is None:
            return None
        try:
            match record:
                case FrameRecord():
                    guest.receive(record.data, record.channel)
                case ReceivedRecord():
                    guest.receive(record.text, record.channel)
                case SentRecord() if not guest.closed:
                    guest.replay(record.text, record.channel)
                case LobbyEventRecord() if not guest.closed:
                    if record.kind == "interrupted":
                        guest.suspend()
                    guest.emit(lobby_event(record))
                case LeaveRecord():
                    del self.guests[record.guest]
                    cause = sanitize(record.cause, 40)
                    guest.end(None if cause == "left" else Disconnected(record.message, cause))
        except (ProtocolError, msgspec.DecodeError, RecursionError) as error:
            guest.end(ProtocolError(f"the capture holds a bad record: {error}"))
        return None

    def _join(self, joined: JoinRecord) -> None:
        if joined.guest in self.guests or len(self.guests) >= MAX_GUESTS_AT_ONCE:
            raise UsageError(f"{self.reader.path} is damaged: no room has had such guests")
        view = self._view() if self._view else self._recorded_view(joined)
        guest = Guest(
            self.reader.game, joined.name, view=view, clock=lambda: self.now, passive=True
        )
        self.guests[joined.guest] = guest
        self._on_join(joined, guest)

    def _recorded_view(self, joined: JoinRecord) -> Viewpoint:
        if not joined.shared:
            return View(self.reader.game)
        self._shared = self._shared or SharedView(self.reader.game)
        return self._shared.new_viewpoint()


class _EmptyView:
    """A view that shows nothing, and so needs no core."""

    profile: Profile = INFERRED
    core: ClientCore | None = None

    def apply(self, event: events.Event) -> None:
        pass

    def look(self, now: float) -> World:
        return World(now, {}, INFERRED)

    def rows(self) -> dict[str, dict[str, Row]]:
        return {}

    def close(self) -> None:
        pass


def read_events(
    reader: CaptureReader,
    start: float = -math.inf,
    *,
    only: Collection[int] | None = None,
    bodies: bool = True,
) -> Iterator[tuple[int, Guest, events.Event]]:
    """Each event with its guest's number and state. No core runs, so `look` shows nothing."""
    queue: deque[tuple[int, Guest, events.Event]] = deque()

    def listen(joined: JoinRecord, guest: Guest) -> None:
        guest.on(events.Event, lambda event: queue.append((joined.guest, guest, event)))

    for _ in Replayer(
        reader, start, only=only, view=_EmptyView, on_join=listen, bodies=bodies
    ).play():
        while queue:
            yield queue.popleft()
