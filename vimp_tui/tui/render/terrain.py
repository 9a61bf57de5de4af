"""Draws the map itself: floors, walls, other levels, and the marks on the ground."""

from functools import lru_cache

import numpy as np

from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.canvas import Canvas
from vimp_tui.tui.render.cells import SPACE, Cells
from vimp_tui.tui.render.map_style import PATTERN, MapStyle
from vimp_tui.tui.render.palette import WALL_COLORS, ColorRole, ColorRoles

RIM_COLUMNS = 1.5
DOT_COLUMNS = 12
LOW_BANDWIDTH_DOT_COLUMNS = 20
SPARE_COLUMNS, SPARE_ROWS = 32, 16


def ground(style: MapStyle | None, camera: Camera) -> ColorRoles:
    """The colour role of each pixel."""
    x, y = camera.axes()
    if style is None:
        return np.full((len(y), len(x)), ColorRole.VOID, np.uint8)
    terrain = style.terrain
    if terrain.radius is not None:
        across, down = abs(x - terrain.center[0]), (y - terrain.center[1])[:, None]
        thickness = max(RIM_COLUMNS * camera.scale, camera.pixel_size[1])
        rim, floor = (
            (across < np.sqrt(np.maximum(radius**2 - down**2, 0))).view(np.uint8)
            for radius in (terrain.radius + thickness, terrain.radius)
        )
        wall: ColorRoles = (rim - floor) * np.uint8(ColorRole.WALL)
        return wall + floor * np.uint8(ColorRole.FLOOR)
    width, height = (max(terrain.cell, size) for size in camera.pixel_size)
    tiles = _tiles(style, width, height)
    columns = np.clip(x // width + 1, 0, tiles.shape[1] - 1).astype(np.intp)
    rows = np.clip(y // height + 1, 0, tiles.shape[0] - 1).astype(np.intp)
    return tiles.take(columns, axis=1).take(rows, axis=0)


def ground_with_edges(style: MapStyle | None, camera: Camera, low_bandwidth: bool) -> ColorRoles:
    """Cut from a larger piece, which lasts until the camera has moved off it."""
    x = camera.left % (SPARE_COLUMNS * camera.across) + 1
    y = camera.top % (SPARE_ROWS * camera.down) + camera.down
    larger = camera._replace(
        columns=camera.columns + SPARE_COLUMNS + 2,
        rows=camera.rows + SPARE_ROWS + 2,
        left=camera.left - x,
        top=camera.top - y,
    )
    piece = _piece(style, larger, low_bandwidth)
    return piece[y : y + camera.rows * camera.down, x : x + camera.columns * camera.across]


def _light_walls(color_roles: ColorRoles, camera: Camera) -> None:
    """Gives each wall an upper edge, or in ASCII an outline, which sets it off from the floor."""
    wall = color_roles >= ColorRole.WALL.value
    inside = wall.copy()
    # An edge is thick enough that no cell holds floor, edge and wall: it can show only two.
    for thickness in range(1, max(camera.down, 2)):
        inside[thickness:] &= wall[:-thickness]
    if camera.down == 1:
        inside[:-1] &= wall[1:]
        upright = inside.copy()
        inside[:, 1:] &= upright[:, :-1]
        inside[:, :-1] &= upright[:, 1:]
    color_roles += (wall & ~inside) * np.uint8(WALL_COLORS)


def draw_marks(canvas: Canvas, cells: Cells, style: MapStyle) -> None:
    """The patterns of surfaces and ramps, and dots, without which no ground would seem to move."""
    camera, under = canvas.camera, canvas.highest
    left, top = camera.left // camera.across, camera.top // camera.down
    apart = LOW_BANDWIDTH_DOT_COLUMNS if canvas.low_bandwidth else DOT_COLUMNS
    where = np.s_[-top % (apart // 2) :: apart // 2, -left % apart :: apart]
    chars, roles = cells.char[where], under[where]
    bare = (chars == SPACE) & (roles > ColorRole.BELOW.value) & (roles < ColorRole.OTHER_WALL.value)
    chars[bare] = ord(canvas.DOT)
    cells.fg[where][bare] = style.mark_colors[roles[bare]]
    if style.has_patterns:
        marked = np.flatnonzero(style.patterns[:, 0].take(under))
        shown = cells.char.take(marked)
        marked = marked[(shown == SPACE) | (shown == ord(canvas.DOT))]
        (row, column), roles = np.divmod(marked, camera.columns), under.take(marked)
        cells.char.put(
            marked, style.patterns[roles, (column + left + PATTERN // 2 * (row + top)) % PATTERN]
        )
        cells.fg.put(marked, style.mark_colors[roles])


@lru_cache(maxsize=2)
def _piece(style: MapStyle | None, camera: Camera, low_bandwidth: bool) -> ColorRoles:
    color_roles, is_ascii = ground(style, camera), camera.down == 1
    if is_ascii or not low_bandwidth:
        _light_walls(color_roles, camera)
    return color_roles


@lru_cache(maxsize=16)
def _tiles(style: MapStyle, width: float, height: float) -> ColorRoles:
    """The colour role of each box of that size, with a border of void. No thin wall is lost."""
    color_roles = style.cells
    for axis, size in enumerate((height, width)):
        boxes = (np.arange(color_roles.shape[axis]) + 0.5) * style.terrain.cell // size
        color_roles = np.maximum.reduceat(color_roles, np.unique(boxes, return_index=True)[1], axis)
    return np.pad(color_roles, 1, constant_values=ColorRole.VOID)
