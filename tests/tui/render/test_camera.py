"""Which part of the world the camera shows."""

import numpy as np
import pytest

from tests.tui.render.sample_scenes import scene_on, terrain_of
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import palette_for

PAINTERS = [Painter(palette_for(256), name) for name in ("sextants", "blocks", "ascii")]
SEXTANTS = PAINTERS[0]
YARD = terrain_of("yard")  # 640 by 352


@pytest.mark.parametrize("painter", PAINTERS, ids=lambda painter: painter.renderer)
def test_what_is_followed_stays_in_one_pixel_of_the_middle_cell(painter):
    pixels = set()
    for y in np.arange(-7, 7, 0.7):
        camera = painter.camera_at((3 * y, y), 1.3, 81, 22)
        assert camera.cell(3 * y, y) == (40, 11)
        assert camera.cell(*camera.place(7, 3)) == (7, 3)
        pixels.add(tuple(round(each, 6) for each in camera.pixel(*camera.snap(3 * y, y))))
    assert len(pixels) == 1


@pytest.mark.parametrize("painter", PAINTERS, ids=lambda painter: painter.renderer)
@pytest.mark.parametrize("center", [(20, 20), (620, 20), (20, 330), (620, 330), (320, 20)])
def test_the_camera_keeps_to_the_map_and_still_shows_what_it_follows(painter, center):
    camera = painter.camera_at(center, 3, 80, 22, within=YARD)
    (left, top), (right, bottom) = camera.place(0, 0), camera.place(79, 21)
    assert camera.scale == 3 and camera.shows(*camera.cell(*center))
    assert min(left, top) > -7 and right < YARD.width + 7 and bottom < YARD.height + 7


def test_a_small_map_fills_the_picture_and_stands_still_until_it_is_zoomed():
    def cameras(scale, **more):
        places = (20, 20), (620, 330)
        return {SEXTANTS.camera_at(at, scale, 200, 48, within=YARD, **more) for at in places}

    (camera,) = cameras(3) | cameras(6)
    assert camera.shows_all_of(YARD) and camera.cell(*YARD.center) == pytest.approx(
        (100, 24), abs=1
    )
    assert camera.cell(0, YARD.height)[1] >= 46
    assert [each.scale for each in cameras(3, zoom=2)] == [camera.scale / 2] * 2


def test_the_radar_shows_only_where_it_helps_and_never_covers_the_viewer():
    def has_radar(at, scale):
        scene = scene_on("yard", (*at, 0, 1))
        camera = SEXTANTS.camera_at(at, scale, 80, 22, within=scene.world.terrain)
        return SEXTANTS.radar(scene, camera) is not None

    assert has_radar((30, 30), 3) and has_radar((610, 320), 3)
    assert not has_radar((610, 30), 3) and not has_radar((30, 30), 8)
