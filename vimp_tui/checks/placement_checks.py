"""The checks on where actors are: inside the map, and not inside a wall.

Only the center of a living actor is judged, since physics lets shapes sink a little into walls.
Nearly every frame is cleared by a glance at its actors' `x` and `y`. The whole frame is read only
when that glance leaves a doubt.
"""

import math
import struct
from array import array
from dataclasses import dataclass

import numpy as np

from vimp_tui.checks.definitions import Check
from vimp_tui.checks.fast_frame_scan import PositionReader
from vimp_tui.checks.findings_store import RoomFindings
from vimp_tui.checks.map_faults import blocked_spawn_points
from vimp_tui.checks.message_log import MessageLog
from vimp_tui.checks.room_terrains import RoomTerrains
from vimp_tui.guest.guest import Guest
from vimp_tui.protocol.events import Frame
from vimp_tui.protocol.frames import FrameError, read_body
from vimp_tui.world.entities import Entity
from vimp_tui.world.profile import Profile
from vimp_tui.world.state import MAX_VALUE, World
from vimp_tui.world.terrain import Terrain

# How long an actor may be in a wall, while physics pushes it out.
IN_WALL_MS = 1000
# How long it may be outside a map, since a new map can reach a guest later than its frames.
OUTSIDE_MS = 250
# With no walls, only the game's rules keep actors in, and the arena may shrink under them.
OUTSIDE_OPEN_MAP_MS = 3000
# A longer time between two frames is a stall, in which no actor could have moved.
MAX_FRAME_MS = 250


@dataclass
class _Misplaced:
    """An actor that is outside the map or inside a wall: where it was first, and for how long."""

    first: Entity
    ms: float = 0
    is_reported: bool = False


class PlacementChecks:
    """The checks `actorsInBounds` and `actorsClearOfWalls` for one room."""

    def __init__(self, findings: RoomFindings, terrains: RoomTerrains) -> None:
        self._findings = findings
        self._terrains = terrains
        self._terrain: Terrain | None = None
        self._walls: list[bytes] = []  # by row: 1 where any level has a wall
        self._has_walls = False
        self._profile: Profile | None = None
        self._readers: dict[str, PositionReader] = {}  # by the snapshot key of actors
        self._previous: Frame | None = None
        self._misplaced: dict[tuple[Check, str, str], _Misplaced] = {}
        self._frames = 0  # with actors, since `count_checked`

    def frame(self, frame: Frame, blocks: dict[str, bytes] | None, seen_by: MessageLog) -> None:
        """`blocks` are the frame's by their key, or None if the frame may not be sound."""
        guest, previous = seen_by.guest, self._previous
        terrain = self._terrains.of_guest.get(guest)
        if terrain is None or not guest.entered or (previous and frame.seq < previous.seq):
            return
        if terrain is not self._terrain:
            self._use_terrain(terrain)
            previous = None
        if guest.profile is not self._profile:
            self._use_profile(guest)
        self._previous = frame
        if blocks is None or not self._readers.keys().isdisjoint(blocks):
            self._frames += 1
        if blocks is None or not self._are_all_clear(blocks, terrain):
            self._judge(frame, previous, terrain, seen_by)
        elif self._misplaced:
            self._misplaced.clear()

    def forget_frames(self) -> None:
        self._previous = None

    def count_checked(self) -> None:
        self._findings.checked[Check.actorsInBounds] += self._frames
        if self._has_walls:
            self._findings.checked[Check.actorsClearOfWalls] += self._frames
        self._frames = 0

    def _use_terrain(self, terrain: Terrain) -> None:
        self.count_checked()
        self._terrain = terrain
        self._walls = [row.tobytes() for row in np.logical_or.reduce(terrain.walls)]
        self._has_walls = terrain.radius is None and bool(terrain.walls.any())
        self._misplaced.clear()

    def _use_profile(self, guest: Guest) -> None:
        """Guests with a core of their own have equal profiles, which are not the same object."""
        if guest.profile != self._profile:
            schema = guest.config.snapshot
            self._readers = {
                key: PositionReader(schema[key], *(style.points[:2] or (style.x, style.y)))
                for key, style in guest.profile.entities.items()
                if style.role == "actor" and key in schema
            }
        self._profile = guest.profile

    def _are_all_clear(self, blocks: dict[str, bytes], terrain: Terrain) -> bool:
        walls, cell = self._walls, terrain.cell
        try:
            for key, reader in self._readers.items():
                for x, y in reader.positions(blocks[key]) if key in blocks else ():
                    if x < 0 or y < 0 or walls[int(y / cell)][int(x / cell)]:
                        return False
        except (IndexError, struct.error):  # beyond the map's far sides, or a derived position
            return False
        return True

    def _judge(
        self, frame: Frame, previous: Frame | None, terrain: Terrain, seen_by: MessageLog
    ) -> None:
        guest, before, self._misplaced = seen_by.guest, self._misplaced, {}
        passed = frame.server_time - previous.server_time if previous else 0
        world = self._actors_of(frame, guest)
        judged = [
            (each, self._broken_by(each, world, terrain)) for each in world.actors if each.alive
        ]
        well_placed = [actor for actor, check in judged if not check]
        for actor, check in judged:
            if not check:
                continue
            key = check, actor.key, actor.id
            if misplaced := before.get(key):
                if check is Check.actorsClearOfWalls and _touches_any(actor, well_placed):
                    misplaced.ms = 0  # a crowd can press an actor deep into a wall
                elif passed > 0:
                    misplaced.ms += min(passed, MAX_FRAME_MS)
            else:
                misplaced = _Misplaced(actor)
                if check is Check.actorsClearOfWalls and (
                    _is_at_blocked_spawn_point(actor, terrain)
                    or self._has_appeared(actor, frame, previous, guest)
                ):
                    self._report(check, "spawned inside a wall", misplaced, frame, seen_by)
            self._misplaced[key] = misplaced
            if check is Check.actorsClearOfWalls:
                what, limit_ms = "stayed inside a wall", IN_WALL_MS
            else:
                what = "left the map"
                limit_ms = OUTSIDE_MS if self._has_walls else OUTSIDE_OPEN_MAP_MS
            if misplaced.ms >= limit_ms and not misplaced.is_reported:
                self._report(check, what, misplaced, frame, seen_by)

    def _actors_of(self, frame: Frame, guest: Guest) -> World:
        """A row with NaN is left to `finiteValues`, and a bad frame to `frameFormat`."""
        try:
            body, _ = read_body(frame, guest.config.snapshot)
        except FrameError:
            body = {}
        rows = {
            key: {
                id: array("d", [min(max(value, -MAX_VALUE), MAX_VALUE) for value in row])
                for id, row in by_id.items()
                if row and math.isfinite(sum(row))
            }
            for key, by_id in body.items()
            if key in self._readers and isinstance(by_id, dict)
        }
        return World(frame.at, guest.config.snapshot, guest.profile, rows=rows)

    def _broken_by(self, actor: Entity, world: World, terrain: Terrain) -> Check | None:
        if not (0 <= actor.x <= terrain.width and 0 <= actor.y <= terrain.height):
            return Check.actorsInBounds
        if not self._has_walls:
            return None
        row = min(int(actor.y / terrain.cell), terrain.rows - 1)
        column = min(int(actor.x / terrain.cell), terrain.columns - 1)
        walls = terrain.walls[:, row, column]
        if len(walls) == 1:
            is_in_wall = walls[0]
        elif world.profile.entities[actor.key].level not in world.schema[actor.key].columns:
            is_in_wall = walls[terrain.floors[:, row, column]].all()  # on whatever level it is
        else:
            level = int(actor.level)
            is_in_wall = 0 <= level < len(walls) and walls[level] and not _is_aloft(actor, world)
        return Check.actorsClearOfWalls if is_in_wall else None

    def _has_appeared(
        self, actor: Entity, frame: Frame, previous: Frame | None, guest: Guest
    ) -> bool:
        if previous is None or previous.seq != frame.seq - 1:
            return False
        earlier = self._actors_of(previous, guest).actors
        return not any(each[:2] == actor[:2] and each.alive for each in earlier)

    def _report(
        self, check: Check, what: str, misplaced: _Misplaced, frame: Frame, seen_by: MessageLog
    ) -> None:
        misplaced.is_reported = True
        actor = misplaced.first
        row = seen_by.guest.stat.rows.get(actor.id)
        who = f"actor {actor.id} ({row.name})" if row else f"actor {actor.id}"
        place = f"({round(actor.x)}, {round(actor.y)})"
        if actor.level:
            place += f" on level {actor.level:g}"
        message = f"{who} {what} at {place}"
        map = _mark_of(self._terrain) if self._terrain and self._has_walls else None
        self._findings.add(check, message, seen_by, cause=what, map=map, frame=frame)


def _mark_of(terrain: Terrain) -> object:
    """A guest is not told a map's name, so its size and first spawn points stand for that."""
    return terrain.rows, terrain.columns, [each[:1] for each in terrain.data.respawns.values()]


def _touches_any(actor: Entity, others: list[Entity]) -> bool:
    return any(
        other.level == actor.level
        and other.distance_to(actor.x, actor.y) <= other.radius + actor.radius
        for other in others
    )


def _is_aloft(actor: Entity, world: World) -> bool:
    """Whether it is jumping or falling, and so may be above the walls. `z` is in levels."""
    table = world.table(actor.key)
    if "z" not in table.block.columns:
        return False
    return bool(abs(table.column("z")[table.ids.index(actor.id)] - actor.level) > 0.05)


def _is_at_blocked_spawn_point(actor: Entity, terrain: Terrain) -> bool:
    """A new round moves an actor there without its having been gone."""
    scale = terrain.data.scale
    return any(
        actor.distance_to(point.x * scale, point.y * scale) < terrain.cell
        for point in blocked_spawn_points(terrain)
    )
