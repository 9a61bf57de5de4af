"""A map with a tile sheet, surfaces and barrels, held as a picture for each renderer.

`--snapshot-update` accepts a change.
"""

import pytest
from textual.app import App

from tests.tui.render.sample_scenes import BRICK, GRASS, png, scene_on
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import palette_for
from vimp_tui.tui.widgets.cell_grid import CellGridWidget

TANKS = (190, 130, -0.4, 1), (260, 190, 2, 1), (380, 80, 3.1, 2)
LOOKS = {
    "sextants": Painter(palette_for(256, true_color=True), "sextants"),
    "sextants_light": Painter(palette_for(256, True, true_color=True), "sextants"),
    "quadrants_256": Painter(palette_for(256), "quadrants"),
    "quadrants_16": Painter(palette_for(16), "quadrants"),
    "ascii_no_color": Painter(palette_for(0), "ascii"),
}


@pytest.mark.parametrize("look", LOOKS)
def test_the_works(snap_compare, look):
    scene = scene_on("works", *TANKS, shots=[(380, 80, 230, 88)], image=png(GRASS, BRICK))
    painter = LOOKS[look]
    camera = painter.camera_at((260, 120), 5, 80, 24, within=scene.world.terrain)

    class Shown(App):
        def compose(self):
            grid = CellGridWidget()
            grid.cells = painter.paint(scene, camera)
            yield grid

    assert snap_compare(Shown(), terminal_size=(80, 24))
