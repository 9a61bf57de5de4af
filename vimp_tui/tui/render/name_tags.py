"""Draws the names of players: beside each actor, and at the edge for enemies out of view."""

import math
from collections.abc import Iterable
from itertools import islice

from vimp_tui.tui.render.camera import Camera
from vimp_tui.tui.render.canvas import Canvas, by_angle
from vimp_tui.tui.render.cells import BOLD, Cells, encode
from vimp_tui.tui.render.entities import drawn_length
from vimp_tui.tui.render.palette import ColorRole
from vimp_tui.tui.render.scene_state import Scene
from vimp_tui.world.entities import Entity

MAX_TAG = 15
MAX_MARKERS = 4


def draw_tags(canvas: Canvas, cells: Cells, scene: Scene, corner: tuple[int, int]) -> None:
    """No tag hides an actor, a blast or another tag. `corner` is the size of the radar."""
    camera = canvas.camera
    covered = canvas.highest >= ColorRole.HAZARD.value
    covered[: corner[1], camera.columns - corner[0] :] = True
    taken = bytearray(covered)  # which is many times quicker to search in short pieces

    def tag(text: str, color_role: int, places: Iterable[tuple[int, int]], flags: int = 0) -> None:
        width = min(len(encode(text)), camera.columns)
        for middle, row in places:
            left = max(min(middle - width // 2, camera.columns - width), 0)
            start = row * camera.columns + left
            if 0 <= row < camera.rows and taken.find(1, max(start - 1, 0), start + width + 1) < 0:
                behind = canvas.behind(min(left + width // 2, camera.columns - 1), row)
                cells.write(left, row, text, canvas.palette[color_role], behind, flags)
                taken[start : start + width] = b"\1" * width
                return

    for actor in _hidden_enemies(camera, scene):
        (column, row), angle = _edge_toward(camera, scene, actor, corner)
        pointer, name = by_angle(canvas.POINTERS, angle), scene.names.get(actor.id, "")[:MAX_TAG]
        text = f"{name} {pointer}" if math.cos(angle) > 0 else f"{pointer} {name}"
        places = ((column, row + down) for down in (0, 1, -1, 2, -2))
        tag(text.strip(), scene.hue(actor), places, BOLD)
    for actor, column, row in reversed(scene.in_view(camera)):
        if (name := scene.names.get(actor.id, "")[:MAX_TAG]) and not scene.is_played(actor):
            if not canvas.palette.depth and not scene.is_enemy(actor):
                name = f"({name})"
            columns = int(drawn_length(camera, actor) / camera.scale)
            lift, side = 2 + columns // 5, len(name) // 2 + 2 + columns
            around = (0, -lift), (0, lift), (side, 0), (-side, 0)
            tag(name, scene.hue(actor), ((column + x, row + y) for x, y in around))


def _hidden_enemies(camera: Camera, scene: Scene) -> list[Entity]:
    """The nearest of those that are out of the picture."""
    if (me := scene.followed) is None:
        return []
    shown = {actor.id for actor, _, _ in scene.in_view(camera)}
    nearest_first = sorted(scene.actors, key=lambda actor: actor.distance_to(me.x, me.y))
    hidden = (a for a in nearest_first if a.alive and a.id not in shown and scene.is_enemy(a))
    return list(islice(hidden, MAX_MARKERS))


def _edge_toward(
    camera: Camera, scene: Scene, actor: Entity, corner: tuple[int, int]
) -> tuple[tuple[int, int], float]:
    """The last cell of the map on the way from the viewer to an actor, and that way's angle."""
    viewer = scene.followed or actor
    dx, dy = actor.x - viewer.x, actor.y - viewer.y
    column, row = camera.cell(viewer.x, viewer.y)
    column, row = min(max(column, 0), camera.columns - 1), min(max(row, 0), camera.rows - 1)
    room_across = camera.columns - 1 - column if dx > 0 else column
    room_down = camera.rows - 1 - row if dy > 0 else row
    share = min(room_across / max(abs(dx), 1e-9), 2 * room_down / max(abs(dy), 1e-9))
    column, row = round(column + dx * share), round(row + dy * share / 2)
    if row < corner[1] and column > camera.columns - corner[0] - MAX_TAG // 2:
        beside = camera.columns - corner[0] - MAX_TAG // 2 - 2, 0
        column, row = (column, corner[1]) if row else beside
    return (column, row), math.atan2(dy, dx)
