"""Steering functions: they choose the keys that turn or move an actor toward a point.

Each decides for one tick of `dt` seconds, from the speeds and turn rates in the profile.
"""

import cmath
import math
from weakref import WeakKeyDictionary

import numpy as np

from vimp_tui.bot.frame import Frame, Target, point_of
from vimp_tui.world.entities import Entity
from vimp_tui.world.ray_casting import Point
from vimp_tui.world.state import World

Keys = list[str | None]

# The turns that a snake considers, in radians, and the times at which it checks each, in seconds.
_TURNS = np.array([0, -0.4, 0.4, -0.9, 0.9, -1.6, 1.6, -3, 3])
_TIMES = np.array([0.1, 0.2, 0.3, 0.45, 0.6, 0.75])
_STEPS = np.diff(_TIMES, prepend=0)


def wrap(angle: float) -> float:
    return math.remainder(angle, math.tau)


def heading(frame: Frame, me: Entity) -> float:
    """Where the actor will point when this tick's keys arrive."""
    keys = frame.steering
    turning = (keys.right in frame.held) - (keys.left in frame.held)
    return me.angle + turning * keys.turn_rate * frame.lag


def error_to(frame: Frame, me: Entity, point: Point) -> float:
    """The turn that would face the point; to the right is positive."""
    return wrap(math.atan2(point[1] - me.y, point[0] - me.x) - heading(frame, me))


def turn(frame: Frame, error: float, dt: float) -> str | None:
    keys = frame.steering
    return _toward(error, keys.turn_rate * dt, keys.left, keys.right)


def straight_to(frame: Frame, point: Point, dt: float) -> Keys:
    if not (me := frame.me):
        return []
    if frame.steering.kind == "walker":
        return walk(frame, me, point, dt)
    error = error_to(frame, me, point)
    if frame.steering.kind == "snake":
        return [turn(frame, _snake_turn(frame, me, point, error), dt)]
    return [turn(frame, error, dt), frame.steering.forward if abs(error) < 0.6 else None]


def walk(frame: Frame, me: Entity, point: Point, dt: float) -> Keys:
    keys, step = frame.steering, frame.steering.speed * dt
    return [
        _toward(point[0] - me.x, step, keys.left, keys.right),
        _toward(point[1] - me.y, step, keys.forward, keys.back),
    ]


def aim_at(frame: Frame, target: Target, dt: float) -> tuple[Keys, bool]:
    if not (me := frame.me):
        return [], False
    keys, (x, y), size = frame.steering, point_of(target), 0.0
    if isinstance(target, Entity):
        # Others are shown as they were a moment ago, and a shot hits where they are.
        late = frame.config.interpolation.delay / 1000 + 0.03
        x, y, size = x + target.vx * late, y + target.vy * late, target.radius
    error, distance = error_to(frame, me, (x, y)), me.distance_to(x, y)
    swing = (keys.gun_right in frame.held) - (keys.gun_left in frame.held)
    gun = wrap(me.gun - me.angle) + swing * keys.gun_rate * frame.lag
    miss = wrap(error - gun)
    step = (keys.gun_rate if keys.gun_limit else keys.turn_rate) * dt
    hits = distance <= keys.range and abs(miss) <= max(math.atan2(size, distance), step / 2)
    if keys.kind == "walker" and not keys.gun_limit:
        return [], distance <= keys.range  # it has only the pointer to aim with
    if not keys.gun_limit:
        return [turn(frame, error, dt)], hits
    return [_toward(error - gun, step, keys.gun_left, keys.gun_right)], hits


def snake_toward(frame: Frame, me: Entity, point: Point, dt: float) -> Keys:
    """Toward the point, or as nearly as keeps a snake clear of walls, the rim and other snakes."""
    keys = frame.steering
    wanted = _snake_turn(frame, me, point, error_to(frame, me, point))
    turns = np.append(wanted, _TURNS)
    most = keys.turn_rate * (_TIMES - _STEPS / 2)
    ways = np.exp(1j * (heading(frame, me) + np.minimum(np.maximum(turns[:, None], -most), most)))
    start = complex(me.x, me.y) + cmath.rect(keys.speed * frame.lag, me.angle)
    path = start + (keys.speed * _STEPS * ways).cumsum(1)
    crashes = _crashes(frame, me, path, ways, keys.speed * _TIMES[-1])
    safe_for = np.where(crashes.any(1), crashes.argmax(1), len(_TIMES))
    best = (safe_for * 10 - np.abs(turns - wanted)).argmax()
    return [turn(frame, float(turns[best]), dt)]


def _toward(error: float, step: float, left: str | None, right: str | None) -> str | None:
    """A key moves by a whole `step`, so less than half of one is better left alone."""
    return None if abs(error) <= 0.55 * step else right if error > 0 else left


def _snake_turn(frame: Frame, me: Entity, point: Point, error: float) -> float:
    """A point inside the turning circle would be orbited for ever, so go on and come back."""
    circle = frame.steering.speed / frame.steering.turn_rate
    distance = me.distance_to(*point)
    from_center = math.hypot(distance * math.cos(error), distance * abs(math.sin(error)) - circle)
    return 0 if from_center < circle - me.radius else error


def _crashes(
    frame: Frame, me: Entity, path: np.ndarray, ways: np.ndarray, reach: float
) -> np.ndarray:
    """For each point of each path, given as complex numbers, whether the head would hit there."""
    room = 1.5 * me.radius
    crashes = np.zeros(path.shape, bool)
    if terrain := frame.map:
        if terrain.radius is None:
            nose = path + room * ways
            crashes |= terrain.blocked(nose.real, nose.imag, max(int(me.level), 0))
        else:
            crashes |= abs(path - complex(*terrain.center)) > terrain.radius - room
    ids, starts, spans, radii = _segments(frame.world)
    near = (abs(starts - complex(me.x, me.y)) < reach + abs(spans) + radii + room) & (ids != me.id)
    if near.any():
        offsets, spans = path[..., None] - starts[near], spans[near]
        along = np.clip((offsets * spans.conj()).real / (abs(spans) ** 2 + 1e-9), 0, 1)
        crashes |= (abs(offsets - along * spans) < radii[near] + room).any(-1)
    return crashes


_Segments = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
_by_world: WeakKeyDictionary[World, _Segments] = WeakKeyDictionary()


def _segments(world: World) -> _Segments:
    """The pieces of all living actors, each with one more for where its head is going."""
    if world not in _by_world:
        ahead = 0.4 * (world.profile.steering.speed if world.profile.steering else 0)
        actors = [actor for actor in world.actors if actor.alive]
        lines = []
        for actor in actors:
            head = complex(actor.x, actor.y)
            body = [head] if actor.points is None else actor.points @ np.array([1, 1j])
            lines.append(np.append(head + cmath.rect(ahead, actor.angle), body))
        counts = [len(line) - 1 for line in lines]
        _by_world[world] = (
            np.repeat([actor.id for actor in actors], counts),
            np.concatenate([line[:-1] for line in lines]),
            np.concatenate([line[1:] - line[:-1] for line in lines]),
            np.repeat([actor.radius for actor in actors], counts),
        )
    return _by_world[world]
