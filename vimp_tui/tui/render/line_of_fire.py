"""Finds where the player's shot would go."""

import math
from typing import NamedTuple

import numpy as np

from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.scene_state import Scene
from vimp_tui.world.entities import Entity
from vimp_tui.world.ray_casting import body_reach


class LineOfFire(NamedTuple):
    """How far a shot of the `shooter` would go, and whether it would hit an enemy."""

    shooter: Entity
    reach: float
    on_target: bool


def line_of_fire(scene: Scene, camera: Camera) -> LineOfFire | None:
    """None for a spectator, and in a game with no weapon."""
    me, steering = scene.followed, scene.world.profile.steering
    if not (me and me.alive and scene.playing and steering and steering.fire):
        return None
    reach = min(steering.range, math.hypot(camera.columns, 2 * camera.rows) * camera.scale)
    cos, sin, hit = math.cos(me.gun), math.sin(me.gun), None
    if terrain := scene.world.terrain:
        along = np.arange(0, reach, camera.scale)
        blocked = terrain.blocked(me.x + along * cos, me.y + along * sin, max(scene.level, 0))
        reach = float(along[blocked.argmax()]) if blocked.any() else reach
    end = me.x + reach * cos, me.y + reach * sin
    reach *= body_reach(scene.world.bodies, (me.x, me.y), end, scene.level)
    for actor in scene.actors:
        dx, dy = actor.x - me.x, actor.y - me.y
        ahead, aside = dx * cos + dy * sin, abs(dy * cos - dx * sin)
        in_line = 0 < ahead < reach and aside <= (actor.length + actor.width) / 4
        if in_line and actor.alive and actor.level == me.level:
            reach, hit = ahead, actor
    return LineOfFire(me, reach, hit is not None and scene.is_enemy(hit))
