"""Draws everything that moves: bodies, actors, pickups, shots and blasts."""

from itertools import compress, groupby

import numpy as np

from vimp_tui.tui.render.canvas import Canvas, Indexes, Spots, by_angle
from vimp_tui.tui.render.cells import BOLD, REVERSE, Cells
from vimp_tui.tui.render.palette import HUES, ColorRole, shade
from vimp_tui.tui.render.scene_state import Scene
from vimp_tui.world.entities import Entities, Entity, Floats

SHOT_COLORS = (
    (40, ColorRole.FLASH),
    (100, ColorRole.FIRE),
    (160, ColorRole.EMBER),
    (220, ColorRole.SMOKE),
)  # until, in ms
BLAST_MS = 480
# The least size of an actor in pixels, so that it can be seen however far the view is zoomed out.
MIN_HULL = 3.0, 2.2
STRIPE_PIXELS = 3
MAX_SAMPLES = 2000
# The most of one kind that are drawn, so that a flood of rows cannot stall the guest.
MAX_ENTITIES = 300
# By colour depth. With 16 colours, many terminals show bold black as grey.
_ARROW_FLAGS = {256: BOLD, 16: 0, 0: BOLD | REVERSE}


def draw_entities(canvas: Canvas, scene: Scene) -> None:
    world = scene.world
    for body in _visible(canvas, world.bodies):
        here = body.alive and body.level == scene.level
        _thing(
            canvas,
            scene,
            body,
            ColorRole.BODY if here else ColorRole.OTHER_WALL,
            "=" if here else ":",
        )
    for blast in _visible(canvas, world.blasts):
        _blast(canvas, blast, blast.level == scene.level)
    for hazard in _visible(canvas, world.hazards):
        _thing(
            canvas,
            scene,
            hazard,
            ColorRole.HAZARD if hazard.level == scene.level else ColorRole.FADED,
            "!",
        )
    for shot in world.shots[-MAX_ENTITIES:]:
        _shot(canvas, scene, shot)
    for _, alike in groupby(scene.actors[-MAX_ENTITIES:], lambda actor: actor.key):
        actors = list(alike)
        if actors[0].points is not None:
            _chains(canvas, scene, actors)
            continue
        for actor in actors:
            reach = actor.radius / canvas.camera.scale + 4
            if canvas.camera.shows(*canvas.camera.cell(actor.x, actor.y), reach):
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
    color_roles = ColorRole.HUE + (pickups.color.astype(np.intp) + 2) % HUES
    color_roles[pickups.level != scene.level] = ColorRole.FADED
    canvas.scatter(cells, *canvas.camera.pixel(pickups.x, pickups.y), chars, color_roles)


def draw_headings(canvas: Canvas, cells: Cells, scene: Scene) -> None:
    """An arrow on each living actor: its few pixels cannot show which way it faces."""
    palette = canvas.palette
    floor, flags = palette[ColorRole.FLOOR], _ARROW_FLAGS[palette.depth]
    for actor, column, row in scene.in_view(canvas.camera):
        color = palette[ColorRole.OWN if actor.id == scene.own else scene.color_role(actor)]
        cells.put(column, row, by_angle(canvas.ARROWS, actor.angle), floor, color, flags)


def _visible(canvas: Canvas, entities: Entities) -> Entities:
    if not len(entities):
        return entities
    x, y = canvas.camera.pixel(entities.x, entities.y)
    reach = entities.radius / canvas.camera.scale + 2
    across = (x > -reach) & (x < canvas.width + reach)
    return entities[
        np.flatnonzero(across & (y > -reach) & (y < canvas.height + reach))[-MAX_ENTITIES:]
    ]


def _thing(canvas: Canvas, scene: Scene, thing: Entity, color_role: int, letter: str) -> None:
    style, scale = scene.world.profile.entities[thing.key], canvas.camera.scale
    x, y = canvas.camera.pixel(thing.x, thing.y)
    if style.shape == "box":
        size = max(thing.length / scale, 1.42), max(thing.width / scale, 1.42)
        canvas.box(x, y, size, thing.angle, color_role, style.glyph or letter)
    else:
        canvas.ring(x, y, 0, max(thing.radius / scale, 0.71), color_role, style.glyph or letter)


def _hull(canvas: Canvas, scene: Scene, actor: Entity) -> None:
    style, scale = scene.world.profile.entities[actor.key], canvas.camera.scale
    # Centred on its cell, so that it keeps its shape while it moves.
    column, row = canvas.camera.cell(actor.x, actor.y)
    x, y = column + 0.5, 2.0 * row + 1
    length = max(actor.length / scale, MIN_HULL[0])
    width = max(actor.width / scale, MIN_HULL[1])
    color_role, letter = scene.color_role(actor), scene.letter(actor)
    letter = style.glyph if style.glyph and actor.alive and letter != "@" else letter
    if style.shape == "box":
        canvas.box(x, y, (length, width), actor.angle, color_role, letter)
    else:
        canvas.ring(x, y, 0, length / 2, color_role, letter)


def _chains(canvas: Canvas, scene: Scene, actors: list[Entity]) -> None:
    """All of one kind at once, as a full room has dozens in view."""
    camera = canvas.camera
    points = np.array([actor.points for actor in actors]) / camera.scale - (camera.left, camera.top)
    radii = np.array([actor.radius for actor in actors]) / camera.scale
    low, high = points.min(axis=1), points.max(axis=1)
    reach = radii[:, None] + 4
    near = ((high > -reach) & (low - reach < (canvas.width, canvas.height))).all(axis=1)
    if not (actors := list(compress(actors, near))):
        return
    radii = radii[near]
    owner, along, spots = _samples(points[near], np.maximum(radii / 2, 0.7))
    plain = [scene.color_role(actor) for actor in actors]
    stripes = [
        ColorRole.OWN
        if actor.id == scene.own
        else color_role
        if canvas.low_bandwidth
        else shade(color_role)
        for actor, color_role in zip(actors, plain, strict=True)
    ]
    striped = (along / np.maximum(2 * radii, STRIPE_PIXELS)[owner]).astype(np.intp) & 1
    color_roles = np.array([plain, stripes], np.uint8)[striped, owner]
    glyph = scene.world.profile.entities[actors[0].key].glyph
    letters = np.array([ord(glyph or scene.letter(actor).lower()) for actor in actors], np.uint8)
    canvas.stroke(spots, radii[owner], color_roles, letters[owner])


def _samples(points: Floats, steps: Floats) -> tuple[Indexes, Floats, Spots]:
    """Even steps along each line, head last: whose they are, how far from the head, and where."""
    knots = points[..., 0] + 1j * points[..., 1]
    reached = abs(np.diff(knots, prepend=knots[:, :1])).cumsum(axis=1)
    lengths = reached[:, -1] + 1e-9
    steps = np.maximum(steps, lengths / MAX_SAMPLES)
    counts = np.ceil(lengths / steps).astype(np.intp) + 1
    lines = np.arange(len(points))
    owner = lines.repeat(counts)
    along = (counts.cumsum()[owner] - np.arange(1, len(owner) + 1)) * steps[owner]
    # Line n lies between 2n and 2n + 1 on one axis, so that one interpolation does for all.
    shares = reached / lengths[:, None] + 2 * lines[:, None]
    wanted = np.minimum(along, reached[owner, -1]) / lengths[owner] + 2 * owner
    return owner, along, np.interp(wanted, shares.ravel(), knots.ravel())


def _shot(canvas: Canvas, scene: Scene, shot: Entity) -> None:
    if (
        color_role := next(
            (color_role for until, color_role in SHOT_COLORS if shot.age < until), None
        )
    ) is None:
        return
    if scene.world.profile.entities[shot.key].shape != "line":
        _thing(canvas, scene, shot, color_role, "*")
        return
    end = canvas.camera.pixel(shot.end_x, shot.end_y)
    canvas.line(
        *canvas.camera.pixel(shot.x, shot.y),
        *end,
        color_role if shot.level == scene.level else ColorRole.FADED,
    )
    canvas.ring(*end, 0, 1.3, color_role, "*")


def _blast(canvas: Canvas, blast: Entity, here: bool) -> None:
    """A flash that opens into a ring of fire, and ends as smoke."""
    progress = max(blast.age, 0) / BLAST_MS
    if progress >= 1:
        return
    x, y = canvas.camera.pixel(blast.x, blast.y)
    outer = max(blast.radius / canvas.camera.scale, 2) * min(1, 0.4 + 1.6 * progress)
    inner = max(0, outer * (1.3 * progress - 0.35))
    color_roles = (
        (ColorRole.EMBER, ColorRole.FIRE, ColorRole.FLASH)
        if here and progress < 0.7
        else (ColorRole.SMOKE,)
    )
    for index, color_role in enumerate(color_roles):
        canvas.ring(x, y, inner, outer - (outer - inner) * index / len(color_roles), color_role)
