"""Everything that moves: bodies, actors, shots and blasts."""

import math

import numpy as np

from vimp_tui.tui.picture.canvas import Ascii, Canvas, stroke
from vimp_tui.tui.picture.cells import BOLD, REVERSE, Cells
from vimp_tui.tui.picture.palette import HUES, Ink, shade
from vimp_tui.tui.picture.scene import Scene
from vimp_tui.world.entities import Entities, Entity

SHOT_MS = 220
BLAST_MS = 480
# The least size of an actor in pixels, so that it can be seen however far the view is zoomed out.
MIN_HULL = 3.0, 2.2
STRIPE_PIXELS = 3
SIGHT_STEP = 3
MAX_SAMPLES = 2000
# The most of one kind that are drawn, so that a flood of rows cannot stall the guest.
MAX_FIGURES = 300


def draw_figures(canvas: Canvas, scene: Scene) -> None:
    world = scene.world
    for body in _visible(canvas, world.bodies):
        here = body.alive and body.level == scene.level
        _thing(canvas, scene, body, Ink.BODY if here else Ink.OTHER_WALL, "=" if here else ":")
    if scene.aiming and scene.me and scene.me.alive:
        _sight(canvas, scene, scene.me)
    for blast in _visible(canvas, world.blasts):
        _blast(canvas, blast, blast.level == scene.level)
    for hazard in _visible(canvas, world.hazards):
        _thing(canvas, scene, hazard, Ink.HAZARD if hazard.level == scene.level else Ink.FADED, "!")
    for shot in world.shots[-MAX_FIGURES:]:
        _shot(canvas, scene, shot)
    for actor in scene.actors[-MAX_FIGURES:]:
        if actor.points is not None:
            _chain(canvas, scene, actor)
        elif canvas.lens.shows(
            *canvas.lens.cell(actor.x, actor.y), 4 + actor.length / canvas.lens.scale
        ):
            _hull(canvas, scene, actor)


def draw_pickups(canvas: Canvas, cells: Cells, scene: Scene) -> None:
    world = scene.world
    if not len(pickups := world.pickups):
        return
    # A size has no meaning across games, so the glyph goes by the value.
    sizes = (pickups.value > 1).astype(np.intp) + (pickups.value > 4)
    chars = np.array([*map(ord, canvas.PICKUPS)])[sizes]
    for key, style in world.profile.entities.items():
        if style.role == "pickup" and style.glyph:
            chars[[each.key == key for each in pickups]] = ord(style.glyph)
    inks = Ink.HUE + (pickups.color.astype(np.intp) + 2) % HUES
    inks[pickups.level != scene.level] = Ink.FADED
    canvas.scatter(cells, *canvas.lens.pixel(pickups.x, pickups.y), chars, inks)


def draw_headings(canvas: Canvas, cells: Cells, scene: Scene) -> None:
    """An arrow on each living actor, since its few pixels cannot show which way it faces."""
    palette = canvas.palette
    for actor in scene.actors:
        column, row = canvas.lens.cell(actor.x, actor.y)
        if not actor.alive or not canvas.lens.shows(column, row):
            continue
        arrow = canvas.arrow(actor.angle)
        color = palette[Ink.OWN if actor.id == scene.own else scene.ink(actor)]
        if not palette.depth:
            cells.put(column, row, arrow, color, None, BOLD | REVERSE)
        else:
            cells.put(column, row, arrow, palette[Ink.FLOOR], color, BOLD * (palette.depth > 16))


def _visible(canvas: Canvas, entities: Entities) -> Entities:
    x, y = canvas.lens.pixel(entities.x, entities.y)
    reach = entities.radius / canvas.lens.scale + 2
    across = (x > -reach) & (x < canvas.width + reach)
    return entities[
        np.flatnonzero(across & (y > -reach) & (y < canvas.height + reach))[-MAX_FIGURES:]
    ]


def _thing(canvas: Canvas, scene: Scene, thing: Entity, ink: int, letter: str) -> None:
    style, scale = scene.world.profile.entities[thing.key], canvas.lens.scale
    x, y = canvas.lens.pixel(thing.x, thing.y)
    if style.shape == "box":
        size = max(thing.length / scale, 1.42), max(thing.width / scale, 1.42)
        canvas.box(x, y, size, thing.angle, ink, style.glyph or letter)
    else:
        canvas.ring(x, y, 0, max(thing.radius / scale, 0.71), ink, style.glyph or letter)


def _hull(canvas: Canvas, scene: Scene, actor: Entity) -> None:
    style, scale = scene.world.profile.entities[actor.key], canvas.lens.scale
    # Centred on its cell, so that it keeps its shape while it moves.
    column, row = canvas.lens.cell(actor.x, actor.y)
    x, y = column + 0.5, 2.0 * row + 1
    length = max(actor.length / scale, MIN_HULL[0])
    width = max(actor.width / scale, MIN_HULL[1])
    ink, letter = scene.ink(actor), scene.letter(actor)
    letter = style.glyph if style.glyph and actor.alive and letter != "@" else letter
    if style.shape == "box":
        canvas.box(x, y, (length, width), actor.angle, ink, letter)
    else:
        canvas.ring(x, y, 0, length / 2, ink, letter)
    steering = scene.world.profile.steering
    if actor.alive and steering and steering.fire:
        reach = max(0.8 * length, length / 2 + 2)
        along = np.arange(length / 2 * isinstance(canvas, Ascii) + 0.6, min(reach, 400), 0.7)
        barrel = Ink.OWN if actor.id == scene.own else shade(ink)
        x, y = x + along * math.cos(actor.gun), y + along * math.sin(actor.gun)
        canvas.dots(x, y, barrel, stroke(actor.gun))


def _chain(canvas: Canvas, scene: Scene, actor: Entity) -> None:
    assert actor.points is not None
    x, y = canvas.lens.pixel(actor.points[:, 0], actor.points[:, 1])
    radius = actor.radius / canvas.lens.scale
    xs, ys = x.tolist(), y.tolist()
    if max(xs) < -radius or min(xs) > canvas.width + radius:
        return
    if max(ys) < -radius or min(ys) > canvas.height + radius:
        return
    knots = np.concatenate(([0], np.hypot(np.diff(x), np.diff(y)).cumsum()))
    step = max(0.7, radius / 2, knots[-1] / MAX_SAMPLES)
    along = np.arange(0, knots[-1] + step, step)[::-1]
    ink = scene.ink(actor)
    stripes = (along // max(STRIPE_PIXELS, 2 * radius) % 2).astype(bool)
    inks = np.where(stripes, Ink.OWN if actor.id == scene.own else shade(ink), ink)
    letter = scene.world.profile.entities[actor.key].glyph or scene.letter(actor).lower()
    x, y = np.interp(along, knots, x), np.interp(along, knots, y)
    canvas.stroke(x, y, radius, inks.astype(np.uint8), letter)


def _sight(canvas: Canvas, scene: Scene, me: Entity) -> None:
    """A dotted line from the gun to the first wall. It lights up when it meets an enemy."""
    world, lens = scene.world, canvas.lens
    steering = world.profile.steering
    if not steering or not steering.fire or world.terrain is None:
        return
    cos, sin = math.cos(me.gun), math.sin(me.gun)
    reach = min(steering.range, math.hypot(canvas.width, canvas.height) * lens.scale)
    along = np.arange(0, reach, lens.scale)
    blocked = world.terrain.blocked(me.x + along * cos, me.y + along * sin, max(scene.level, 0))
    reach = along[blocked.argmax()] if blocked.any() else reach
    ink = Ink.SIGHT
    for actor in scene.actors:
        dx, dy = actor.x - me.x, actor.y - me.y
        ahead, aside = dx * cos + dy * sin, abs(dy * cos - dx * sin)
        in_line = 0 < ahead < reach and aside <= (actor.length + actor.width) / 4
        if in_line and actor.alive and actor.level == me.level:
            reach, ink = ahead, Ink.FIRE if scene.is_enemy(actor) else Ink.SIGHT
    column, row = lens.cell(me.x, me.y)
    along = np.arange(SIGHT_STEP, reach / lens.scale, SIGHT_STEP)
    canvas.dots(column + 0.5 + along * cos, 2 * row + 1 + along * sin, ink, ".")


def _shot(canvas: Canvas, scene: Scene, shot: Entity) -> None:
    inks = (Ink.FLASH, Ink.FIRE, Ink.EMBER)
    ink = inks[int(max(shot.age, 0) * 3 / SHOT_MS)] if shot.age < SHOT_MS else None
    if ink is None:
        return
    if scene.world.profile.entities[shot.key].shape != "line":
        _thing(canvas, scene, shot, ink, "*")
        return
    end = canvas.lens.pixel(shot.end_x, shot.end_y)
    canvas.line(
        *canvas.lens.pixel(shot.x, shot.y), *end, ink if shot.level == scene.level else Ink.FADED
    )
    canvas.ring(*end, 0, 1.3, ink, "*")


def _blast(canvas: Canvas, blast: Entity, here: bool) -> None:
    """A flash that opens into a ring of fire, and ends as smoke."""
    progress = max(blast.age, 0) / BLAST_MS
    if progress >= 1:
        return
    x, y = canvas.lens.pixel(blast.x, blast.y)
    outer = max(blast.radius / canvas.lens.scale, 2) * min(1, 0.4 + 1.6 * progress)
    inner = max(0, outer * (1.3 * progress - 0.35))
    inks = (Ink.EMBER, Ink.FIRE, Ink.FLASH) if here and progress < 0.7 else (Ink.SMOKE,)
    for index, ink in enumerate(inks):
        canvas.ring(x, y, inner, outer - (outer - inner) * index / len(inks), ink)
