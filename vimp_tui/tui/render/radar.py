"""Draws the radar, which is a small map in the corner of the picture."""

import math

from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.canvas import Canvas
from vimp_tui.tui.render.cells import BOLD, Cells
from vimp_tui.tui.render.map_style import MapStyle
from vimp_tui.tui.render.palette import ColorRole
from vimp_tui.tui.render.scene_state import Scene
from vimp_tui.tui.render.terrain import ground

RADAR_REACH = 4  # times the width of the main view
# The radar gives way to the own actor when that is within so many columns of it.
CLEARANCE = 10


def draw_radar(kind: type[Canvas], style: MapStyle, view: Camera, scene: Scene) -> Cells | None:
    """The whole map if it is small, else the part around the camera.

    None where there is no room for it, or no need.
    """
    terrain, palette = style.terrain, style.palette
    columns = min(view.columns // 5, 36)
    if columns < 10 or view.rows < 12 or view.shows_all_of(terrain):
        return None
    most_rows = min(view.rows // 3, columns // 2)
    whole = max(terrain.width / columns, terrain.height / (2 * most_rows))
    scale = min(whole, RADAR_REACH * view.columns * view.scale / columns)
    columns = min(columns, math.ceil(terrain.width / scale))
    rows = min(most_rows, math.ceil(terrain.height / scale / 2))
    if me := scene.followed:
        column, row = view.cell(me.x, me.y)
        if column > view.columns - columns - CLEARANCE and row < rows + CLEARANCE / 2:
            return None
    middle = view.place(view.columns // 2, view.rows // 2)
    camera = Camera.at(middle, scale, columns, rows, (view.across, view.down))
    camera = camera.kept_within(terrain, edge=0)
    color_roles = ground(style, camera)
    has_dots = palette.depth and kind.HAS_PIXELS
    if not has_dots or palette.depth == 16:  # walls would outshine the actors
        color_roles[color_roles > ColorRole.OTHER_WALL] = ColorRole.OTHER_WALL
    canvas = kind(camera, palette, color_roles)
    actors = [actor for actor in scene.actors if actor.alive]
    for actor in actors if has_dots else ():
        canvas.dot((actor.x, actor.y), scene.hue(actor))
    cells = canvas.cells()
    for actor in actors:
        is_own = actor.id == scene.own
        if is_own or not has_dots:
            mark = "◆" if has_dots else scene.letter(actor)
            color = palette[ColorRole.OWN if is_own else scene.hue(actor)]
            cells.put(*camera.cell(actor.x, actor.y), mark, color, None, BOLD)
    return cells
