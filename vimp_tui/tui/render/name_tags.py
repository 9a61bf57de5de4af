"""What is written over the map: name tags, markers for enemies off screen, and the radar."""

import math
from collections.abc import Iterable

import numpy as np

from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.canvas import Canvas, by_angle
from vimp_tui.tui.render.cells import BOLD, Cells, encode
from vimp_tui.tui.render.palette import ColorRole, Palette
from vimp_tui.tui.render.scene import Scene
from vimp_tui.tui.render.terrain import ground
from vimp_tui.world.entities import Entity

MAX_TAG = 15
MAX_MARKERS = 4
RADAR_REACH = 4  # times the width of the main view


def draw_tags(canvas: Canvas, cells: Cells, scene: Scene, corner: tuple[int, int]) -> None:
    """No tag hides an actor, a blast or another tag. `corner` is the size of the radar."""
    lens = canvas.lens
    covered = np.maximum(canvas.inks[::2], canvas.inks[1::2]) >= ColorRole.HAZARD.value
    covered[: corner[1], lens.columns - corner[0] :] = True
    taken = bytearray(covered)  # which is many times quicker to search in short pieces

    def tag(text: str, ink: int, places: Iterable[tuple[int, int]], flags: int = 0) -> None:
        width = min(len(encode(text)), lens.columns)
        for middle, row in places:
            left = max(min(middle - width // 2, lens.columns - width), 0)
            start = row * lens.columns + left
            if 0 <= row < lens.rows and taken.find(1, max(start - 1, 0), start + width + 1) < 0:
                behind = canvas.behind(row, min(left + width // 2, lens.columns - 1))
                cells.write(left, row, text, canvas.palette[ink], behind, flags)
                taken[start : start + width] = b"\1" * width
                return

    for actor in _hidden_enemies(lens, scene):
        (column, row), angle = _edge_toward(lens, actor, corner)
        pointer, name = by_angle(canvas.POINTERS, angle), scene.names.get(actor.id, "")[:MAX_TAG]
        text = f"{name} {pointer}" if math.cos(angle) > 0 else f"{pointer} {name}"
        places = ((column, row + down) for down in (0, 1, -1, 2, -2))
        tag(text.strip(), scene.hue(actor), places, BOLD)
    for actor, column, row in reversed(scene.in_view(lens)):
        if (name := scene.names.get(actor.id, "")[:MAX_TAG]) and not scene.is_played(actor):
            if not canvas.palette.depth and not scene.is_enemy(actor):
                name = f"({name})"
            lift, side = 2 + int(actor.radius / lens.scale / 2.5), len(name) // 2 + 4
            around = (0, -lift), (0, lift), (side, 0), (-side, 0)
            tag(name, scene.hue(actor), ((column + x, row + y) for x, y in around))


def _hidden_enemies(lens: Camera, scene: Scene) -> list[Entity]:
    """The nearest of those that are out of the picture."""
    if (me := scene.me) is None:
        return []
    shown = {actor.id for actor, _, _ in scene.in_view(lens)}
    hidden = [a for a in scene.actors if a.alive and a.id not in shown and scene.is_enemy(a)]
    return sorted(hidden, key=lambda actor: actor.distance_to(me.x, me.y))[:MAX_MARKERS]


def _edge_toward(
    lens: Camera, actor: Entity, corner: tuple[int, int]
) -> tuple[tuple[int, int], float]:
    """The last cell of the map on the way from the middle to an actor, and that way's angle."""
    x, y = lens.pixel(actor.x, actor.y)
    half_x, half_y = lens.columns / 2, lens.rows
    dx, dy = x - half_x, y - half_y
    share = 1 / max(abs(dx) / half_x, abs(dy) / half_y, 1e-9)
    column = int(half_x + dx * share)
    row = min(max(int((half_y + dy * share) / 2), 0), lens.rows - 1)
    if row < corner[1] and column > lens.columns - corner[0] - MAX_TAG // 2:
        beside = lens.columns - corner[0] - MAX_TAG // 2 - 2, 0
        column, row = (column, corner[1]) if row else beside
    return (column, row), math.atan2(dy, dx)


def radar(kind: type[Canvas], palette: Palette, view: Camera, scene: Scene) -> Cells | None:
    """The whole map if it is small, else the part around the camera."""
    terrain = scene.world.terrain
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
    lens = Camera(columns, rows, scale, round(left), round(top))
    inks = ground(terrain, lens, scene.level)
    inks[inks >= ColorRole.OTHER_WALL] = ColorRole.OTHER_WALL
    floor = (
        ColorRole.FLOOR
        if palette.light
        else ColorRole.BELOW
        if terrain.radius is None
        else ColorRole.PATCH
    )
    inks[(inks > ColorRole.VOID) & (inks < ColorRole.RAMP)] = floor
    canvas = kind(lens, palette, inks)
    alive = [actor for actor in scene.actors if actor.alive]
    pixels = bool(palette.depth) and canvas.STEP == 1
    if pixels and alive:
        spots = np.array([(actor.x, actor.y) for actor in alive])
        marks = [ColorRole.OWN if actor.id == scene.own else scene.hue(actor) for actor in alive]
        canvas.dots(*lens.pixel(spots[:, 0], spots[:, 1]), np.array(marks, np.uint8))
    cells = canvas.cells()
    for actor in () if pixels else alive:
        color = palette[ColorRole.OWN if actor.id == scene.own else scene.hue(actor)]
        cells.put(*lens.cell(actor.x, actor.y), scene.letter(actor), color, None, BOLD)
    return cells
