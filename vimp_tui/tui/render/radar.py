"""Draws the radar, which is a small map in the corner of the picture."""

import math

import numpy as np

from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.canvas import Canvas
from vimp_tui.tui.render.cells import BOLD, Cells
from vimp_tui.tui.render.palette import ColorRole, Palette
from vimp_tui.tui.render.scene_state import Scene
from vimp_tui.tui.render.terrain import ground

RADAR_REACH = 4  # times the width of the main view


def draw_radar(kind: type[Canvas], palette: Palette, view: Camera, scene: Scene) -> Cells | None:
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
    camera = Camera(columns, rows, scale, round(left), round(top))
    color_roles = ground(terrain, camera, scene.level)
    color_roles[color_roles >= ColorRole.OTHER_WALL] = ColorRole.OTHER_WALL
    dark_floor = ColorRole.BELOW if terrain.radius is None else ColorRole.PATCH
    floor = ColorRole.FLOOR if palette.light else dark_floor
    color_roles[(color_roles > ColorRole.VOID) & (color_roles < ColorRole.RAMP)] = floor
    canvas = kind(camera, palette, color_roles)
    alive = [actor for actor in scene.actors if actor.alive]
    pixels = bool(palette.depth) and canvas.STEP == 1
    if pixels and alive:
        spots = np.array([(actor.x, actor.y) for actor in alive])
        marks = [ColorRole.OWN if actor.id == scene.own else scene.hue(actor) for actor in alive]
        canvas.dots(*camera.pixel(spots[:, 0], spots[:, 1]), np.array(marks, np.uint8))
    cells = canvas.cells()
    for actor in () if pixels else alive:
        color = palette[ColorRole.OWN if actor.id == scene.own else scene.hue(actor)]
        cells.put(*camera.cell(actor.x, actor.y), scene.letter(actor), color, None, BOLD)
    return cells
