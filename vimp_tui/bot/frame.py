"""What a bot sees in one tick. Its parts are built when they are first read."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vimp_tui.guest import Guest
from vimp_tui.protocol.events import Event
from vimp_tui.protocol.votes import TEAM_VOTE
from vimp_tui.world.entities import Entities, Entity
from vimp_tui.world.own import own_actor
from vimp_tui.world.profile import Steering
from vimp_tui.world.state import World
from vimp_tui.world.terrain import Terrain

_NO_STEERING = Steering()


class Frame:
    """A value: it can be kept, and does not change. Distances are taken from `position`."""

    def __init__(
        self, guest: Guest, world: World, tick: int, time: float, dt: float, events: Sequence[Event]
    ) -> None:
        machine = guest.machine
        self.tick = tick  # from 0
        self.time = time  # seconds since tick 0
        self.dt = dt  # seconds since the last tick
        self.events = events
        self.world = world
        self.id = machine.id
        self.playing = machine.playing
        self.panel = machine.panel
        self.stat = machine.stat
        self.config = machine.config
        self.held = tuple(machine.outbox.held)
        self.teams = machine.votes.offered(TEAM_VOTE)
        self._header = machine.frame
        self._predicted = guest.view.core is not None

    @property
    def map(self) -> Terrain | None:
        return self.world.terrain

    @property
    def steering(self) -> Steering:
        """The game's names for its actions, and how its actors move."""
        return self.world.profile.steering or _NO_STEERING

    @property
    def actions(self) -> tuple[str, ...]:
        """What can be pressed now."""
        return self.config.actions[self.playing]

    @property
    def team(self) -> str | None:
        row = self.stat.rows.get(self.id or "")
        return self.stat.team_of(row) if row else None

    @cached_property
    def me(self) -> Entity | None:
        """The own actor, while there is a living one."""
        if not self.playing or not self._header:
            return None
        return own_actor(self.world, self._header, self._predicted)

    @cached_property
    def position(self) -> tuple[float, float]:
        """The own actor's, else the camera's."""
        if self.me:
            return self.me.x, self.me.y
        return (self._header and self._header.camera) or (0, 0)

    @cached_property
    def others(self) -> Entities:
        """The living actors but the own."""
        actors = self.world.actors
        chosen = (actors.alive > 0) & np.array([id != self.id for id in actors.ids], bool)
        return actors[chosen].seen_from(*self.position)

    @cached_property
    def enemies(self) -> Entities:
        """In a game without teams, all the others."""
        return self.others[~self._allied]

    @cached_property
    def allies(self) -> Entities:
        return self.others[self._allied]

    @cached_property
    def pickups(self) -> Entities:
        return self.world.pickups.seen_from(*self.position)

    @cached_property
    def bodies(self) -> Entities:
        """The map's movable things, such as crates."""
        return self.world.bodies.seen_from(*self.position)

    @cached_property
    def hazards(self) -> Entities:
        return self.world.hazards.seen_from(*self.position)

    @cached_property
    def shots(self) -> Entities:
        """Those of the last half second."""
        return self.world.shots.seen_from(*self.position)

    @cached_property
    def blasts(self) -> Entities:
        return self.world.blasts.seen_from(*self.position)

    @cached_property
    def _allied(self) -> np.typing.NDArray[np.bool_]:
        own = self.me or self.stat.rows.get(self.id or "")
        allied: np.typing.NDArray[np.bool_] = self.others.team == (own.team if own else 0)
        return allied & (self.others.team != 0)
