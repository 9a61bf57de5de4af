"""What a user's check is shown of a room: `Room`, and a `GuestState` for each guest in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from vimp_tui.protocol import events
from vimp_tui.protocol.config import Config
from vimp_tui.protocol.events import Event
from vimp_tui.protocol.panel import Panel
from vimp_tui.protocol.stat import Stat
from vimp_tui.world.entities import Entity
from vimp_tui.world.state import World
from vimp_tui.world.terrain import Terrain

# The kinds of event that a host sends to all its guests.
ROOM_EVENTS = (events.MapLoaded, events.StatChanged, events.ChatLine, events.Announced)
# The kinds that `GuestState.events` holds.
GUEST_EVENTS = (
    *ROOM_EVENTS,
    events.Entered,
    events.KeysetChanged,
    events.PanelChanged,
    events.VoteOffered,
    events.Sound,
    events.KeySent,
    events.AimSent,
    events.ChatSent,
    events.VoteSent,
)


@dataclass(frozen=True, slots=True)
class GuestState:
    """One of our guests at one frame. `events` are its own since the last frame, inputs too."""

    name: str
    id: str | None
    team: str | None
    playing: bool
    panel: Panel
    stat: Stat = field(repr=False)
    events: Sequence[Event] = field(repr=False)
    world: World = field(repr=False)

    @property
    def actor(self) -> Entity | None:
        """Its actor, dead or alive, if the frame has one."""
        return self.world.actors.get(self.id)


@dataclass(frozen=True, slots=True)
class Room:
    """A room at one frame. It can be kept, and only `state` changes.

    `world` is exactly what the host sent, with no smoothing or prediction. `guests` are ours that
    are in the match, in the order in which they came. `time` is the host's seconds since the
    first frame. `state` belongs to one check in one room, and lasts from frame to frame.
    """

    name: str
    seq: int
    time: float
    world: World
    guests: Sequence[GuestState]
    config: Config = field(repr=False)
    state: dict[Any, Any] = field(repr=False)

    @property
    def map(self) -> Terrain | None:
        return self.world.terrain

    @property
    def stat(self) -> Stat:
        return self.guests[0].stat

    @property
    def events(self) -> list[Event]:
        """What the host has told the room since the last frame, as the first guest heard it."""
        return [event for event in self.guests[0].events if isinstance(event, ROOM_EVENTS)]
