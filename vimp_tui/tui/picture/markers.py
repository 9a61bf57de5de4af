"""What is written over the map: name tags, markers for enemies off screen, and the radar."""

import math

import numpy as np

from vimp_tui.tui.picture.canvas import Canvas
from vimp_tui.tui.picture.cells import BOLD, REVERSE, Cells, encode
from vimp_tui.tui.picture.ground import ground
from vimp_tui.tui.picture.lens import Lens
from vimp_tui.tui.picture.palette import Ink
from vimp_tui.tui.picture.scene import Scene

MAX_TAG = 15
MAX_MARKERS = 5
RADAR_REACH = 4  # times the width of the main view


def draw_names(canvas: Canvas, cells: Cells, scene: Scene) -> None:
    """A tag goes above its actor, else below, else nowhere: it never hides an actor or a tag."""
    lens, palette = canvas.lens, canvas.palette
    placed = [(actor, *lens.cell(actor.x, actor.y)) for actor in scene.actors if actor.alive]
    placed = [each for each in placed if lens.shows(*each[1:])]
    taken = [(row, column - 2, column + 3) for _, column, row in placed]
    for actor, column, row in reversed(placed):
        name = scene.names.get(actor.id, "")[:MAX_TAG]
        if not name or (actor.id == scene.own and scene.aiming):
            continue
        if not palette.depth and not scene.is_enemy(actor):
            name = f"({name})"
        width = len(encode(name))
        left = max(min(column - width // 2, lens.columns - width), 0)
        lift = 2 + int(actor.radius / lens.scale / 2.5)
        for line in (row - lift, row + lift):
            clear = not any(at == line and a < left + width and left < b for at, a, b in taken)
            if clear and 0 <= line < lens.rows:
                behind = int(canvas.backdrop(line, column))
                cells.write(left, line, name, palette[scene.ink(actor)], behind)
                taken.append((line, left - 1, left + width + 1))
                break


def draw_offscreen(canvas: Canvas, cells: Cells, scene: Scene) -> None:
    """An arrow at the edge for each of the nearest enemies that are out of the picture."""
    lens, palette, me = canvas.lens, canvas.palette, scene.me
    if me is None:
        return
    hidden = [
        actor
        for actor in scene.actors
        if actor.alive and scene.is_enemy(actor) and not lens.shows(*lens.cell(actor.x, actor.y))
    ]
    half_x, half_y = lens.columns / 2, lens.rows
    for actor in sorted(hidden, key=lambda each: each.distance_to(me.x, me.y))[:MAX_MARKERS]:
        x, y = lens.pixel(actor.x, actor.y)
        dx, dy = x - half_x, y - half_y
        beyond = max(abs(dx) / half_x, abs(dy) / half_y, 1e-9)
        column = min(max(int(half_x + dx / beyond) - 1, 0), lens.columns - 3)
        row = min(max(int((half_y + dy / beyond) / 2), 0), lens.rows - 1)
        arrow = f" {canvas.arrow(math.atan2(dy, dx))} "
        cells.write(column, row, arrow, palette[scene.ink(actor)], palette[Ink.FLOOR], REVERSE)


def radar(main: Canvas, scene: Scene) -> Cells | None:
    """The whole map if it is small, else the part around the camera."""
    terrain, view, palette = scene.world.terrain, main.lens, main.palette
    columns = min(view.columns // 5, 36)
    if terrain is None or columns < 10 or view.rows < 12:
        return None
    most_rows = min(view.rows // 3, columns // 2)
    whole = max(terrain.width / (columns - 1), terrain.height / (2 * most_rows - 1))
    scale = min(whole, RADAR_REACH * view.columns * view.scale / columns)
    columns = min(columns, math.ceil(terrain.width / scale))
    rows = min(most_rows, math.ceil(terrain.height / scale / 2))
    x, y = view.place(view.columns // 2, view.rows // 2)
    left = min(max(x / scale - columns / 2, 0), terrain.width / scale - columns + 0.5)
    top = min(max(y / scale - rows, 0), terrain.height / scale - 2 * rows + 0.5)
    lens = Lens(columns, rows, scale, round(left), round(top))
    inks = ground(terrain, lens, scene.level)
    inks[inks >= Ink.OTHER_WALL] = Ink.OTHER_WALL
    inks[(inks > Ink.VOID) & (inks < Ink.RAMP)] = Ink.BELOW if terrain.radius is None else Ink.PATCH
    canvas = type(main)(lens, palette, inks)
    alive = [actor for actor in scene.actors if actor.alive]
    pixels = bool(palette.depth) and canvas.STEP == 1
    if pixels and alive:
        spots = np.array([(actor.x, actor.y) for actor in alive])
        marks = [Ink.OWN if actor.id == scene.own else scene.ink(actor) for actor in alive]
        canvas.dots(*lens.pixel(spots[:, 0], spots[:, 1]), np.array(marks, np.uint8))
    cells = canvas.cells()
    for actor in () if pixels else alive:
        color = palette[Ink.OWN if actor.id == scene.own else scene.ink(actor)]
        cells.put(*lens.cell(actor.x, actor.y), scene.letter(actor), color, None, BOLD)
    return cells
