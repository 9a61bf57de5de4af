"""Draws everything that moves: bodies, actors, pickups, shots and blasts."""

from itertools import compress, groupby

import numpy as np

from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.canvas import Canvas, Figure, Indexes, Spots, by_angle
from vimp_tui.tui.render.cells import BOLD, REVERSE, Cells
from vimp_tui.tui.render.palette import HUES, ColorRole, shade
from vimp_tui.tui.render.scene_state import Scene
from vimp_tui.world.entities import Entities, Entity, Floats

SHOT_COLORS = (
    (40, ColorRole.FLASH),
    (100, ColorRole.FIRE),
    (180, ColorRole.EMBER),
)  # until, in ms
BLAST_MS = 480
# The least length of an actor in columns, so that its shape shows however far the view is zoomed
# out: in a terminal 80 columns wide, and in one of 160 or more.
LEAST_LENGTHS = 4.1, 5.6
LEAST_WIDTH = 0.72  # as a share of that
LEAST_THING = 1.6  # columns
# From these many columns each way, crates have two shades in turn, and then each has a frame.
SHADED_CRATE, FRAMED_CRATE = 2.5, 4.5
STRIPE_COLUMNS = 3
MAX_SAMPLES = 2000
# The most of one kind that are drawn, so that a flood of rows cannot stall the guest.
MAX_ENTITIES = 300
# By colour depth. With 16 colours, many terminals show bold black as grey.
_GLYPH_FLAGS = {256: BOLD, 16: 0, 0: BOLD | REVERSE}


def draw_entities(canvas: Canvas, scene: Scene, on_target: bool) -> None:
    """The player's gun lights up while it is `on_target`."""
    world, camera = scene.world, canvas.camera
    for body in _visible(camera, world.bodies):
        if body.alive:
            _body(canvas, scene, body)
    for blast in _visible(camera, world.blasts):
        _blast(canvas, blast, blast.level == scene.level)
    for hazard in _visible(camera, world.hazards):
        here = hazard.level == scene.level
        _thing(canvas, scene, hazard, ColorRole.HAZARD if here else ColorRole.FADED, "!")
    for shot in world.shots[-MAX_ENTITIES:]:
        _shot(canvas, scene, shot)
    for _, alike in groupby(scene.actors[-MAX_ENTITIES:], lambda actor: actor.key):
        actors = list(alike)
        if actors[0].points is not None:
            _chains(canvas, scene, actors)
            continue
        for actor in actors:
            reach = 2 * actor.radius / camera.scale + 8
            if camera.shows(*camera.cell(actor.x, actor.y), reach):
                canvas.figure(_figure(camera, scene, actor, on_target))


def drawn_length(camera: Camera, actor: Entity) -> float:
    """In world units. It is more than the true one where that is too small to be made out."""
    if actor.points is not None:
        return actor.length
    share = min(max(camera.columns / 80 - 1, 0), 1)
    least = LEAST_LENGTHS[0] + share * (LEAST_LENGTHS[1] - LEAST_LENGTHS[0])
    return max(actor.length, least * camera.scale)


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
    color_roles = ColorRole.HUE.value + (pickups.color.astype(np.intp) + 2) % HUES
    color_roles[pickups.level != scene.level] = ColorRole.FADED.value
    canvas.scatter(cells, pickups.x, pickups.y, chars, color_roles)


def draw_glyphs(canvas: Canvas, cells: Cells, scene: Scene) -> None:
    """A warning on what can explode, and an arrow on each actor that has no barrel."""
    camera, palette = canvas.camera, canvas.palette
    flags = _GLYPH_FLAGS[palette.depth]
    if canvas.HAS_PIXELS and len(bodies := scene.world.bodies):  # ASCII has letters already
        explosive = bodies.blast_radius > 0
        for x, y in zip(bodies.x[explosive].tolist(), bodies.y[explosive].tolist(), strict=True):
            column, row = camera.cell(x, y)
            if camera.shows(column, row) and canvas.highest[row, column] == ColorRole.EXPLOSIVE:
                white = palette[ColorRole.FLOOR if palette.light else ColorRole.OWN]
                cells.put(column, row, "!", white, palette[ColorRole.EXPLOSIVE], flags)
    for actor, column, row in scene.in_view(camera):
        if actor.points is not None or not _is_armed(scene):
            color = palette[ColorRole.OWN if actor.id == scene.own else scene.color_role(actor)]
            arrow = by_angle(canvas.ARROWS, actor.angle)
            cells.put(column, row, arrow, palette[ColorRole.FLOOR], color, flags)


def _is_armed(scene: Scene) -> bool:
    steering = scene.world.profile.steering
    return bool(steering and steering.fire)


def _visible(camera: Camera, entities: Entities) -> Entities:
    if not len(entities):
        return entities
    (left, top), (right, bottom) = camera.place(-2, -2), camera.place(camera.columns, camera.rows)
    x, y, reach = entities.x, entities.y, entities.radius + camera.scale
    near = (x + reach > left) & (x - reach < right) & (y + reach > top) & (y - reach < bottom)
    return entities[np.flatnonzero(near)[-MAX_ENTITIES:]]


def _body(canvas: Canvas, scene: Scene, body: Entity) -> None:
    world, scale = scene.world, canvas.camera.scale
    name = world.terrain.props.get(body.id) if world.terrain else None
    prop = world.profile.props.get(name or "")
    color_role, letter = (ColorRole.EXPLOSIVE, "!") if body.blast_radius else (ColorRole.BODY, "=")
    if body.level != scene.level:
        color_role, letter = ColorRole.OTHER_WALL, ":"
    style = world.profile.entities[body.key]
    if style.shape != "box" or (prop and prop.shape == "disc"):
        radius = max(body.length, body.width, LEAST_THING * scale) / 2
        canvas.ring((body.x, body.y), 0, radius, color_role, f"({style.glyph or letter})")
        return
    center = body.x, body.y
    size = max(body.length, LEAST_THING * scale), max(body.width, LEAST_THING * scale)
    columns = min(size) / scale if color_role == ColorRole.BODY and canvas.HAS_PIXELS else 0
    if SHADED_CRATE <= columns < FRAMED_CRATE and body.id.endswith(tuple("13579")):
        color_role = ColorRole.DARK_BODY  # or a row of small crates would look like a wall
    canvas.box(center, size, body.angle, color_role, f"[{style.glyph or letter}]")
    if columns >= FRAMED_CRATE:
        inside = size[0] - 2 * scale, size[1] - 2 * scale
        canvas.box(center, inside, body.angle, ColorRole.DARK_BODY)


def _thing(canvas: Canvas, scene: Scene, thing: Entity, color_role: int, letter: str) -> None:
    style, least = scene.world.profile.entities[thing.key], LEAST_THING * canvas.camera.scale
    center, letter = (thing.x, thing.y), style.glyph or letter
    if style.shape == "box":
        size = max(thing.length, least), max(thing.width, least)
        canvas.box(center, size, thing.angle, color_role, letter)
    else:
        canvas.ring(center, 0, max(thing.radius, least / 2), color_role, letter)


def _figure(camera: Camera, scene: Scene, actor: Entity, on_target: bool) -> Figure:
    """The own actor stands out in white or black, and has its team's colour on its turret."""
    style, length = scene.world.profile.entities[actor.key], drawn_length(camera, actor)
    width = actor.width if length == actor.length else LEAST_WIDTH * length
    hull_role, letter = scene.color_role(actor), scene.letter(actor)
    turret_role = shade(hull_role)
    if hull_role == ColorRole.FADED:
        turret_role = scene.hue(actor) if actor.alive else ColorRole.SMOKE
    elif actor.id == scene.own:
        hull_role, turret_role = ColorRole.OWN, hull_role
    return Figure(
        *camera.snap(actor.x, actor.y),
        length,
        max(width, actor.width),
        style.shape != "box",
        actor.angle,
        actor.gun if _is_armed(scene) and actor.alive else None,
        hull_role,
        turret_role,
        ColorRole.ON_TARGET if on_target and actor.id == scene.own else hull_role,
        style.glyph if style.glyph and actor.alive and letter != "@" else letter,
    )


def _chains(canvas: Canvas, scene: Scene, actors: list[Entity]) -> None:
    """All of one kind at once, as a full room has dozens in view."""
    camera = canvas.camera
    points = np.array([actor.points for actor in actors])
    radii = np.array([actor.radius for actor in actors])
    by_knot = points.transpose(1, 0, 2).copy()  # numpy is many times quicker along the first axis
    low, high = by_knot.min(axis=0), by_knot.max(axis=0)
    reach = radii[:, None] + 4 * camera.scale
    first, last = camera.place(0, 0), camera.place(camera.columns, camera.rows)
    near = ((high + reach > first) & (low - reach < last)).all(axis=1)
    if not (actors := list(compress(actors, near))):
        return
    radii = np.maximum(radii[near], camera.scale / 2)
    owner, along, spots = _samples(
        points[near], np.maximum(0.6 * radii, camera.pixel_size[0] * 0.7)
    )
    plain = [scene.color_role(actor) for actor in actors]
    stripes = [
        ColorRole.OWN
        if actor.id == scene.own
        else color_role
        if canvas.low_bandwidth
        else shade(color_role)
        for actor, color_role in zip(actors, plain, strict=True)
    ]
    stripe_lengths = np.maximum(2 * radii, STRIPE_COLUMNS * camera.scale)
    striped = (along / stripe_lengths[owner]).astype(np.intp) & 1
    color_roles = np.array([plain, stripes], np.uint8)[striped, owner]
    glyph = scene.world.profile.entities[actors[0].key].glyph
    letters = np.array([ord(glyph or scene.letter(actor).lower()) for actor in actors], np.uint8)
    canvas.stroke(spots, radii[owner], color_roles, letters[owner])


def _samples(points: Floats, steps: Floats) -> tuple[Indexes, Floats, Spots]:
    """Even steps along each line, head last: whose they are, how far from the head, and where."""
    knots = points[..., 0] + 1j * points[..., 1]
    reached = np.zeros(knots.shape)
    reached[:, 1:] = abs(knots[:, 1:] - knots[:, :-1]).cumsum(axis=1)
    lengths = reached[:, -1] + 1e-9
    steps = np.maximum(steps, lengths / MAX_SAMPLES)
    counts = np.ceil(lengths / steps).astype(np.intp) + 1
    lines = np.arange(len(points))
    owner = lines.repeat(counts)
    along = (counts.cumsum()[owner] - np.arange(1, len(owner) + 1)) * steps[owner]
    # Line n lies between 2n and 2n + 1 on one axis, so that one interpolation does for all.
    shares = reached / lengths[:, None] + 2 * lines[:, None]
    wanted = np.minimum(along, reached[:, -1][owner]) / lengths[owner] + 2 * owner
    return owner, along, np.interp(wanted, shares.ravel(), knots.ravel())


def _shot(canvas: Canvas, scene: Scene, shot: Entity) -> None:
    color_role = next((role for until, role in SHOT_COLORS if shot.age < until), None)
    if color_role is None:
        return
    if scene.world.profile.entities[shot.key].shape != "line":
        _thing(canvas, scene, shot, color_role, "*")
        return
    end = shot.end_x, shot.end_y
    canvas.line((shot.x, shot.y), end, color_role if shot.level == scene.level else ColorRole.FADED)
    if canvas.camera.shows(*canvas.camera.cell(*end), margin=2):
        canvas.ring(end, 0, canvas.camera.scale, color_role, "*")


def _blast(canvas: Canvas, blast: Entity, here: bool) -> None:
    """A flash that opens into a ring of fire, and ends as smoke."""
    progress = max(blast.age, 0) / BLAST_MS
    if progress >= 1:
        return
    outer = max(blast.radius, 2 * canvas.camera.scale) * min(1, 0.4 + 1.6 * progress)
    inner = max(0, outer * (1.3 * progress - 0.35))
    color_roles = (
        (ColorRole.EMBER, ColorRole.FIRE, ColorRole.FLASH)
        if here and progress < 0.7
        else (ColorRole.SMOKE,)
    )
    for index, color_role in enumerate(color_roles):
        radius = outer - (outer - inner) * index / len(color_roles)
        canvas.ring((blast.x, blast.y), inner, radius, color_role)
