"""`Frame`, a bot's view of the match in one tick."""

import math
from collections.abc import Sequence
from functools import cached_property
from random import Random

from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.protocol.events import Event
from vimp_tui.protocol.outbox import MAX_AIM
from vimp_tui.protocol.votes import HOST_VOTE
from vimp_tui.world.entities import Entities, Entity
from vimp_tui.world.own_actor import own_actor
from vimp_tui.world.profile import Steering
from vimp_tui.world.ray_casting import Point, body_reach, wall_reach
from vimp_tui.world.state import World
from vimp_tui.world.surfaces import MapSurface
from vimp_tui.world.terrain import Terrain

Target = Entity | Point

# The kinds of event that `Frame.events` holds.
SHOWN_EVENTS = (
    events.Entered,
    events.MapLoaded,
    events.KeysetChanged,
    events.PanelChanged,
    events.StatChanged,
    events.ChatLine,
    events.VoteOffered,
    events.Announced,
    events.Sound,
)

# How long after `is_cleared` a new map may still come.
MAP_PATIENCE_S = 1

_NO_STEERING = Steering()


class Frame:
    """What a bot sees in one tick. It can be kept, and does not change.

    Its parts are built when they are first read. Distances are taken from `position`.
    """

    def __init__(
        self, guest: Guest, world: World, tick: int, time: float, dt: float, events: Sequence[Event]
    ) -> None:
        self.tick = tick  # from 0
        self.time = time  # seconds since tick 0
        self.dt = dt  # seconds since the last tick
        self.events = events
        self.world = world
        self.id = guest.id
        self.playing = guest.playing
        self.panel = guest.panel
        self.stat = guest.stat
        self.config = guest.config
        self.held = guest.held
        self.teams = guest.teams
        self._header = guest.frame
        self._predicted = guest.view.core is not None

    def __repr__(self) -> str:
        counts = f"enemies={len(self.enemies)} allies={len(self.allies)} events={len(self.events)}"
        return f"<Frame tick={self.tick} time={self.time:.2f} me={self.me!r} {counts}>"

    @property
    def map(self) -> Terrain | None:
        return self.world.terrain

    @cached_property
    def steering(self) -> Steering:
        """The game's names for its actions, and how the own actor moves."""
        steering = self.world.profile.steering or _NO_STEERING
        return steering.grown_to(self.me.value) if steering.turn_falloff and self.me else steering

    @property
    def actions(self) -> tuple[str, ...]:
        """What can be pressed now."""
        return self.config.actions[self.playing]

    @property
    def menu(self) -> list[str]:
        """The names of the votes that can be opened."""
        return [name for name, _ in self.config.modules.vote.params.menu]

    @property
    def team(self) -> str | None:
        return self.stat.team_of(self.stat.rows.get(self.id or ""))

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
        id = self.id
        others = self.world.actors.where(lambda each: each.alive and each.id != id)
        return others.seen_from(*self.position)

    @cached_property
    def enemies(self) -> Entities:
        """In a game without teams, all the others."""
        team = self._team_number
        return self.others.where(lambda each: each.team != team) if team else self.others

    @cached_property
    def allies(self) -> Entities:
        team = self._team_number
        return self.others.where(lambda each: team and each.team == team)

    @cached_property
    def pickups(self) -> Entities:
        return self.world.pickups.seen_from(*self.position)

    @cached_property
    def bodies(self) -> Entities:
        """The map's movable things, such as crates."""
        return self.world.bodies.seen_from(*self.position)

    @cached_property
    def explosives(self) -> Entities:
        """The bodies that can still explode, such as barrels. Each has a `blast_radius`."""
        bodies = self.bodies
        return bodies[(bodies.blast_radius > 0) & (bodies.alive > 0)]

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

    @property
    def lag(self) -> float:
        """How many seconds `me` is behind the moment when this tick's commands will act."""
        if self._predicted or not self._header:
            return 0
        return min(max(self.world.time - self._header.at, 0) / 1000, 0.1) + 0.01

    def distance_to(self, target: Target) -> float:
        return math.dist(self.position, point_of(target))

    def surface_at(self, target: Target) -> MapSurface | None:
        """What an entity stands on, or what is at a point on the own level. None if it is plain."""
        on = target if isinstance(target, Entity) else self.me
        point, level = point_of(target), int(on.level) if on else 0
        return self.map.surface_at(*point, level) if self.map else None

    def sees(self, target: Target) -> bool:
        """Whether it is on the own level, with no wall or body in between."""
        level = self.me.level if self.me else 0
        if isinstance(target, Entity) and target.level != level:
            return False
        return self._reach(point_of(target)) == 1

    def visible(self, entities: Entities) -> Entities:
        """Those of `entities` that `sees` holds for."""
        return entities.where(self.sees)

    def reach(self, angle: float, most: float) -> float:
        """How far it is, up to `most`, to a wall or body in that direction."""
        x, y = self.position
        return most * self._reach((x + most * math.cos(angle), y + most * math.sin(angle)))

    def random_point(self, rng: Random) -> Point:
        """A place on the ground that is not in a wall."""
        if self.map:
            for _ in range(100):
                point = rng.uniform(0, self.map.width), rng.uniform(0, self.map.height)
                if wall_reach(self.map, point, point):
                    return point
        return self.position

    def _reach(self, end: Point) -> float:
        level = max(int(self.me.level), 0) if self.me else 0
        walls = wall_reach(self.map, self.position, end, level) if self.map else 1
        return min(walls, body_reach(self.world.bodies, self.position, end, level))

    @property
    def _team_number(self) -> float:
        """0 where there are no teams."""
        own = self.me or self.stat.rows.get(self.id or "")
        return own.team if own else 0


def is_cleared(frame: Frame) -> bool:
    """Whether the host has emptied the world, as it does just before it sends a new map."""
    if frame.playing and any(isinstance(each, events.KeysetChanged) for each in frame.events):
        return False  # a new round: the host has emptied it too, and has given a new actor
    return not frame.world.actors and not frame.world.pickups


def check_vote_name(frame: Frame, name: str) -> None:
    """Raises unless the game has a vote of that name, which might then be offered."""
    names = dict.fromkeys([*frame.menu, *frame.config.modules.vote.params.templates])
    if name not in names and name != HOST_VOTE:
        raise UsageError(unknown_name("vote", name, names))


def point_of(target: Target) -> Point:
    if isinstance(target, Entity):
        return target.x, target.y
    try:
        x, y = target
        distance = math.hypot(x, y)
    except (TypeError, ValueError):
        raise UsageError(f"a target is one entity or (x, y), not {target!r}") from None
    if not distance <= MAX_AIM:
        raise UsageError(f"({x}, {y}) is not a point of the world")
    return float(x), float(y)
