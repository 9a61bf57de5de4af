"""One view for all the guests of a room.

After the player block, a frame is the same for every guest. Maps and clears are per guest and
carry no `seq`, so one guest leads: only its messages feed the core.
"""

import msgspec

from vimp_tui.core import ClientCore
from vimp_tui.protocol import events, frames
from vimp_tui.world.events_to_world import View
from vimp_tui.world.infer import SlotFinder
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.profile import Profile, State
from vimp_tui.world.state import Row, World

MAX_FRAMES_BEHIND = 10

_ROOM_EVENTS = frozenset(
    (events.Configured, events.MapLoaded, events.FirstShot, events.Cleared, events.Resumed)
)


class SharedView:
    """A view that guests share, each by a `new_viewpoint()`. It has no prediction or camera."""

    def __init__(self, game: Game) -> None:
        self.view = View(game)
        self._viewpoints: set[SharedViewpoint] = set()
        self._leader: SharedViewpoint | None = None
        self._slots: SlotFinder | None = None
        self._seq = -1
        self._ahead: dict[int, events.Frame] = {}  # frames that the leader has yet to get

    def new_viewpoint(self) -> "SharedViewpoint":
        viewpoint = SharedViewpoint(self)
        self._viewpoints.add(viewpoint)
        return viewpoint

    def _frame(self, viewpoint: "SharedViewpoint", frame: events.Frame) -> None:
        if self._slots:
            self.view.profile = self._slots.see(frame, self.view.profile, self.view.schema)
        if viewpoint is self._leader:
            self._ahead.pop(frame.seq, None)
            self._push(frame)
        elif frame.seq > self._seq or self._leader is None:
            self._ahead.setdefault(frame.seq, frame)
            if self._leader is None or len(self._ahead) > MAX_FRAMES_BEHIND:
                self._lead(viewpoint)

    def _push(self, frame: events.Frame) -> None:
        self._seq = max(self._seq, frame.seq)
        if self._ahead:
            self._ahead = {seq: each for seq, each in self._ahead.items() if seq > self._seq}
        data = frames.without_player(frame)
        self.view.apply(msgspec.structs.replace(frame, data=data, body_at=frames.HEAD.size))

    def _lead(self, viewpoint: "SharedViewpoint") -> None:
        self._leader = viewpoint
        terrain = self.view.terrain
        if viewpoint.map and (terrain is None or terrain.data.map != viewpoint.map.map.map):
            if not viewpoint.map.bare:
                self.view.apply(events.Cleared(viewpoint.map.at, None))
            self.view.apply(viewpoint.map)
        for _, frame in sorted(self._ahead.items()):
            self._push(frame)

    def _other(self, viewpoint: "SharedViewpoint", event: events.Event) -> None:
        if isinstance(event, events.Configured):
            # The first guest, or one that enters afresh because the room has begun again.
            if self.view.core is None or viewpoint is self._leader:
                self._leader, self._seq, self._ahead = viewpoint, -1, {}
                self.view.apply(event)
                self._slots = SlotFinder() if self.view.profile.state == State() else None
        elif viewpoint is self._leader:
            if isinstance(event, events.Resumed):
                self._seq = -1
            self.view.apply(event)
        elif isinstance(event, events.MapLoaded) and self.view.terrain is None:
            self.view.apply(event)  # this guest may be in before the leader

    def _remove(self, viewpoint: "SharedViewpoint") -> None:
        self._viewpoints.discard(viewpoint)
        if viewpoint is self._leader:
            self._leader = None
        if not self._viewpoints:
            self.view.close()


class SharedViewpoint:
    """One guest's place in a shared view."""

    def __init__(self, shared: SharedView) -> None:
        self.shared = shared
        self.map: events.MapLoaded | None = None

    @property
    def profile(self) -> Profile:
        return self.shared.view.profile

    @property
    def core(self) -> ClientCore | None:
        """None: this guest has no core of its own."""
        return None

    def apply(self, event: events.Event) -> None:
        if type(event) is events.Frame:
            self.shared._frame(self, event)
        elif type(event) in _ROOM_EVENTS:
            if isinstance(event, events.MapLoaded):
                self.map = event
            self.shared._other(self, event)

    def look(self, now: float) -> World:
        return self.shared.view.look(now)

    def rows(self) -> dict[str, dict[str, Row]]:
        return self.shared.view.rows()

    def close(self) -> None:
        self.shared._remove(self)
