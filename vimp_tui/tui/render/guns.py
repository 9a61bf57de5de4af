"""Draws where guns point: a barrel on each actor, and the player's line of fire."""

import math

import numpy as np

from vimp_tui.tui.render.canvas import Canvas, by_angle
from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.entities import MIN_HULL
from vimp_tui.tui.render.palette import ColorRole
from vimp_tui.tui.render.scene_state import Scene
from vimp_tui.world.entities import Entity
from vimp_tui.world.ray_casting import body_reach

SIGHT_STEP = 2  # pixels
SHORT_BARREL = 3  # glyphs


def draw_guns(canvas: Canvas, cells: Cells, scene: Scene) -> None:
    """The player's barrel and line of fire light up while a shot would hit an enemy."""
    steering = scene.world.profile.steering
    if not steering or not steering.fire:
        return
    for actor, column, row in scene.in_view(canvas.camera):
        color_role = ColorRole.TEXT if actor.level == scene.level else ColorRole.FADED
        if scene.is_played(actor):
            seen = math.hypot(canvas.width, canvas.height) * canvas.camera.scale
            reach, hit = _trace(scene, actor, min(steering.range, seen), canvas.camera.scale)
            color_role = ColorRole.FIRE if hit and scene.is_enemy(hit) else color_role
            sight_role = ColorRole.FIRE if color_role == ColorRole.FIRE else ColorRole.DIM
            _sight(canvas, cells, actor, reach, sight_role)
        if actor.points is None:
            _barrel(canvas, cells, actor, (column, row), canvas.palette[color_role])


def _trace(scene: Scene, me: Entity, reach: float, step: float) -> tuple[float, Entity | None]:
    """How far a shot would go, and whom it would hit."""
    cos, sin, hit = math.cos(me.gun), math.sin(me.gun), None
    if terrain := scene.world.terrain:
        along = np.arange(0, reach, step)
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
    return reach, hit


def _sight(canvas: Canvas, cells: Cells, me: Entity, reach: float, color_role: ColorRole) -> None:
    column, row = canvas.camera.cell(me.x, me.y)
    along = np.arange(SIGHT_STEP, reach / canvas.camera.scale, SIGHT_STEP)
    x, y = column + 0.5 + along * math.cos(me.gun), 2 * row + 1 + along * math.sin(me.gun)
    heights = (y % 2 / 2 * len(canvas.SIGHT)).astype(np.intp)
    chars = np.array([*map(ord, canvas.SIGHT)]).take(heights, mode="clip")
    canvas.scatter(cells, x, y, chars, np.full(len(x), color_role.value))


def _barrel(canvas: Canvas, cells: Cells, actor: Entity, at: tuple[int, int], color: int) -> None:
    """In line glyphs, which are thinner than a pixel."""
    length = min(max(actor.length / canvas.camera.scale, MIN_HULL[0]), canvas.width)
    dx, dy = math.cos(actor.gun), math.sin(actor.gun) / 2
    glyph = by_angle(canvas.STROKES * 2, actor.gun)
    step = abs(dx if glyph == canvas.STROKES[0] else dy)  # glyphs to a pixel
    glyphs = max(round(max(0.8 * length, length / 2 + 1.4) * step), 1)
    if glyphs <= SHORT_BARREL:  # at its true angle, it would look broken
        eighth = round(actor.gun / math.tau * 8) * math.tau / 8
        dx, dy, step = round(math.cos(eighth)), round(math.sin(eighth)), 1
    for count in range(1, glyphs + 1):
        across, down = round(dx / step * count), round(dy / step * count)
        if canvas.camera.shows(at[0] + across, at[1] + down):
            canvas.overlay(cells, at[0] + across, at[1] + down, glyph, color)
