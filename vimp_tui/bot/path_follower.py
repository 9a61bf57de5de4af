"""The path follower behind `goto`: it plans a way, steers along it, and notices being stuck."""

import math
from typing import Literal

from vimp_tui.bot import steering
from vimp_tui.bot.frame import Frame
from vimp_tui.bot.steering import Keys
from vimp_tui.world.entities import Entities, Entity
from vimp_tui.world.navigation import Goal, Waypoint, find_way, length_of, size_of
from vimp_tui.world.navigation_grid import grid_for
from vimp_tui.world.ray_casting import Point
from vimp_tui.world.terrain import Terrain

Progress = Literal["driving", "arrived", "unreachable", "stuck", "dead"]

REPLAN_S = 1
# A goal that moves, such as an enemy, is planned for no more often than this.
FOLLOW_S = 0.3
BRAKING_S = 0.3
# A goal this near and behind is backed up to, which is quicker than turning round.
REVERSE_S = 0.5
JAMMED_S = 0.8
BACK_OFF_S = 0.5
STUCK_S = 6


class PathFollower:
    """One bot's path follower. It holds only plain values, so that it can be in a snapshot."""

    def __init__(self) -> None:
        self._tick = -2
        self._goal = Goal(math.inf, math.inf)
        self._last_position: Point = 0, 0
        self._forget(0)

    def _forget(self, time: float) -> None:
        self._way: list[Waypoint] | None = None
        self._plan_at = self._planned_at = -math.inf
        self._leg_start = self._last_position
        self._shortest, self._gained_at = math.inf, time
        self._pushed_from, self._pushed_for = self._last_position, 0.0
        self._back_until = -math.inf

    def drive(
        self, frame: Frame, point: Point, level: int | None, within: float | None, dt: float
    ) -> tuple[Progress, Keys]:
        me, terrain = frame.me, frame.map
        if not me or not terrain:
            return "dead", []
        size, here = size_of(me, terrain), (me.x, me.y)
        goal = Goal(*point, level, 2 * size if within is None else within)
        was, self._last_position = self._last_position, here
        jumped = math.dist(was, here) > 3 * frame.steering.speed * frame.dt + size
        if frame.tick - self._tick > 1 or jumped:
            was = here
            self._forget(frame.time)
        self._tick = frame.tick
        if _gap(was, here, goal) <= goal.within and goal.level in (None, me.level):
            self._forget(frame.time)
            return "arrived", []
        self._plan(frame, me, terrain, goal)
        if not self._way:
            # A goal that has moved on since the search waits its turn for another.
            return "driving" if self._has_moved(goal) else "unreachable", []
        speed = _speed(me, was, frame.dt)
        self._pass_corners(self._way, here, max(size, abs(speed) * dt))
        if self._is_stuck(length_of(here, self._way), size, frame.time):
            self._forget(frame.time)
            return "stuck", []
        if frame.steering.kind == "snake":
            return "driving", steering.snake_toward(frame, me, self._way[0][:2], dt)
        if frame.steering.kind == "walker":
            return "driving", steering.walk(frame, me, self._way[0][:2], dt)
        return "driving", self._hull_keys(frame, me, self._way, speed, size, dt)

    def _plan(self, frame: Frame, me: Entity, terrain: Terrain, goal: Goal) -> None:
        if self._has_moved(goal):
            self._shortest, self._gained_at = math.inf, frame.time
            far = math.dist(goal[:2], self._goal[:2]) > frame.steering.speed * REPLAN_S
            self._plan_at = frame.time if far else min(self._plan_at, self._planned_at + FOLLOW_S)
        elif self._way and _on_ramp(me, terrain):
            return
        if frame.time >= self._plan_at:
            self._way = find_way(terrain, me, goal, _obstacles(frame, goal), frame.steering.speed)
            self._goal, self._leg_start = goal, (me.x, me.y)
            self._planned_at, self._plan_at = frame.time, frame.time + REPLAN_S
        elif self._way:
            self._way[-1] = self._way[-1]._replace(x=goal.x, y=goal.y)

    def _has_moved(self, goal: Goal) -> bool:
        return math.dist(goal[:2], self._goal[:2]) > goal.within or goal[2:] != self._goal[2:]

    def _pass_corners(self, way: list[Waypoint], here: Point, near: float) -> None:
        while len(way) > 1:
            corner = way[0][:2]
            overshot = math.dist(self._leg_start, here) > math.dist(self._leg_start, corner)
            if math.dist(here, corner) > (3 * near if overshot else near):
                return
            self._leg_start = way.pop(0)[:2]

    def _is_stuck(self, remaining: float, size: float, time: float) -> bool:
        if remaining < self._shortest - size:
            self._shortest, self._gained_at = remaining, time
        return time - self._gained_at > STUCK_S

    def _hull_keys(
        self, frame: Frame, me: Entity, way: list[Waypoint], speed: float, size: float, dt: float
    ) -> Keys:
        keys, error = frame.steering, steering.error_to(frame, me, way[0][:2])
        if frame.time < self._back_until:
            return [keys.back, steering.turn(frame, error, dt)]
        behind = steering.wrap(error + math.pi)
        near = len(way) == 1 and me.distance_to(*way[0][:2]) < keys.speed * REVERSE_S
        if near and keys.back and abs(behind) < 1.2:
            return [keys.back if abs(behind) < 0.6 else None, steering.turn(frame, behind, dt)]
        wanted = _safe_speed(frame, me, way, error, size)
        if self._is_jammed((me.x, me.y), size, frame.dt * (1 if wanted > size else 0.3)):
            self._back_until = self._plan_at = frame.time + BACK_OFF_S
        too_fast = speed > wanted + keys.speed / 4
        throttle = keys.back if too_fast else keys.forward if speed < wanted - size else None
        return [throttle if wanted < keys.speed else keys.forward, steering.turn(frame, error, dt)]

    def _is_jammed(self, here: Point, size: float, pushed: float) -> bool:
        """Whether the hull has pushed for a while and not moved. Turning in place counts less."""
        self._pushed_for += pushed
        jammed = self._pushed_for > JAMMED_S
        if jammed or math.dist(here, self._pushed_from) > size:
            self._pushed_from, self._pushed_for = here, 0
        return jammed


def _safe_speed(frame: Frame, me: Entity, way: list[Waypoint], error: float, size: float) -> float:
    """The most at which the hull can still make this turn, the next corner, and a stop."""
    top, turn_rate = frame.steering.speed, frame.steering.turn_rate
    if abs(error) > math.pi / 2:
        return 0

    def cornering(angle: float, room: float) -> float:
        return turn_rate * room / max(1 - math.cos(angle), 1e-6)

    distance, after = me.distance_to(*way[0][:2]), 0.0
    if len(way) > 1:
        onward = math.atan2(way[1].y - way[0].y, way[1].x - way[0].x)
        after = cornering(onward - math.atan2(way[0].y - me.y, way[0].x - me.x), size)
    limits = [
        top,
        after + (distance + size) / BRAKING_S,
        turn_rate * distance / max(2 * abs(math.sin(error)), 1e-6),
        cornering(error, max(size, distance / 10)),
    ]
    if abs(error) > 0.2 and way[0].level == me.level:
        limits.append(max(frame.reach(me.angle, top * 2 * BRAKING_S) - size, 0) / 2 / BRAKING_S)
    return min(limits)


def _speed(me: Entity, was: Point, dt: float) -> float:
    """Along the hull. Not every game sends velocities."""
    vx, vy = me.vx, me.vy
    if not vx and not vy and dt:
        vx, vy = (me.x - was[0]) / dt, (me.y - was[1]) / dt
    return vx * math.cos(me.angle) + vy * math.sin(me.angle)


def _gap(a: Point, b: Point, goal: Goal) -> float:
    """How near the goal the actor came on its way from `a` to `b`."""
    step, offset = complex(*b) - complex(*a), complex(goal.x, goal.y) - complex(*a)
    along = min(max((offset / step).real, 0), 1) if step else 0
    return abs(offset - along * step)


def _on_ramp(me: Entity, terrain: Terrain) -> bool:
    size = size_of(me, terrain)
    slopes = grid_for(terrain, size).slopes
    return any(slope.holds(me.x, me.y, int(me.level), 2 * size) for slope in slopes)


def _obstacles(frame: Frame, goal: Goal) -> list[Entities]:
    """Bodies, and hulls that stand still or are wrecks; but not what the goal itself is."""

    def is_not_goal(each: Entity) -> bool:
        return each.distance_to(goal.x, goal.y) > each.radius

    def stands(actor: Entity) -> bool:
        return actor.id != frame.id and math.hypot(actor.vx, actor.vy) < frame.steering.speed / 10

    found = [frame.world.bodies.where(lambda body: body.alive and is_not_goal(body))]
    if frame.steering.kind != "snake":
        found.append(frame.world.actors.where(lambda actor: stands(actor) and is_not_goal(actor)))
    return found
