"""What tanks, shots, crates and surfaces look like, judged by the cells alone."""

import math
import unicodedata

import numpy as np
import pytest

from tests.tui.cells_text import text_of
from tests.tui.render.sample_scenes import scene_on
from vimp_tui.tui.render.cells import REVERSE
from vimp_tui.tui.render.legend import legend
from vimp_tui.tui.render.mosaics import MOSAICS
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole, hue, palette_for
from vimp_tui.tui.widgets.cell_grid import painter_for

PALETTE = palette_for(256)
ASCII = Painter(palette_for(0), "ascii")
OPEN_GROUND = 320, 176
FINE = "sextants", "quadrants"


def paint(scene, painter, scale=3.0, size=(60, 20), center=OPEN_GROUND):
    return painter.paint(scene, painter.camera_at(center, scale, *size))


def points(cells, renderer, color):
    """Where the pixels of a colour are, in columns, as x + y·i."""
    across, down, glyphs = MOSAICS[renderer]
    found = []
    for row, column in zip(*np.nonzero((cells.fg == color) | (cells.bg == color)), strict=True):
        bits = glyphs.find(chr(cells.char[row, column]))
        for bit in range(across * down if bits >= 0 else 0):
            if (cells.fg if bits >> bit & 1 else cells.bg)[row, column] == color:
                y, x = divmod(bit, across)
                found.append(complex(column + (x + 0.5) / across, 2 * (row + (y + 0.5) / down)))
    return np.array(found)


def test_each_sextant_is_the_character_that_unicode_names_for_its_pixels():
    for bits, glyph in enumerate(MOSAICS["sextants"].glyphs):
        filled = "".join(str(bit + 1) for bit in range(6) if bits >> bit & 1)
        older = {"": " ", "135": "▌", "246": "▐", "123456": "█"}
        assert glyph == (older.get(filled) or unicodedata.lookup(f"BLOCK SEXTANT-{filled}"))


@pytest.mark.parametrize("renderer", FINE)
def test_at_any_heading_the_barrel_sticks_out_along_the_line_of_fire(renderer):
    for angle in np.arange(0, math.tau, 0.21):
        cells = paint(scene_on("yard", (*OPEN_GROUND, angle, 1)), Painter(PALETTE, renderer))
        middle = complex(30.75, 21 if renderer == "sextants" else 21.5)
        turret = points(cells, renderer, PALETTE[hue(1)])
        assert abs(turret.mean() - middle) < 0.7
        hull = (points(cells, renderer, PALETTE[ColorRole.OWN]) - middle) * np.exp(-1j * angle)
        muzzle = hull[abs(hull).argmax()]
        assert muzzle.real > 3.4 and abs(muzzle.imag) < 0.6 and hull.real.min() > -2.8
        rows, columns = np.nonzero(cells.fg == PALETTE[ColorRole.AIM])
        aim = (columns + 0.5 + 2j * (rows + 0.5) - middle) * np.exp(-1j * angle)
        assert len(aim) > 3 and aim.real.min() > 0 and abs(aim.imag).max() < 1.2


@pytest.mark.parametrize("renderer", MOSAICS)
@pytest.mark.parametrize("angle", [0, 0.2, 0.8, 1.4, math.pi / 2, 2.5])
def test_a_shot_is_a_thin_line_with_no_gaps_however_far_it_goes(renderer, angle):
    start = complex(*OPEN_GROUND) - 1e7 * np.exp(1j * angle)
    end = complex(*OPEN_GROUND) + 1e7 * np.exp(1j * angle)
    scene = scene_on("yard", shots=[(start.real, start.imag, end.real, end.imag)])
    cells = paint(scene, Painter(PALETTE, renderer), 1)
    line = points(cells, renderer, PALETTE[ColorRole.FIRE]) * np.exp(-1j * angle)
    assert np.ptp(line.imag) < 1.5 and np.ptp(line.real) > 38
    assert np.diff(np.sort(line.real)).max() < 1.5


@pytest.mark.parametrize("renderer", FINE)
def test_a_crate_is_a_box_of_its_true_size(renderer):
    cells = paint(scene_on("yard"), Painter(PALETTE, renderer), 4, center=(312, 104))
    crate = points(cells, renderer, PALETTE[ColorRole.BODY])
    across, down, _ = MOSAICS[renderer]
    assert len(crate) == len(set(crate.real)) * len(set(crate.imag)) == 8 * across * down


@pytest.mark.parametrize("renderer", MOSAICS)
def test_a_walls_upper_edge_does_not_flicker_as_it_scrolls(renderer):
    painter, edge = Painter(PALETTE, renderer), PALETTE[ColorRole.WALL_EDGE]
    pictures = (paint(scene_on("yard"), painter, 1, center=(224, 50 + y / 2)) for y in range(8))
    (count,) = {len(points(cells, renderer, edge)) for cells in pictures}
    assert count >= 60


def test_ascii_draws_a_tank_for_each_heading_and_sets_it_off_with_no_colours():
    tanks = [(200 + 32 * turn, 176, turn * math.tau / 8, 1 + turn % 2) for turn in range(8)]
    cells = paint(scene_on("yard", *tanks, playing=False), ASCII, 2.4, (160, 9), (312, 176))
    lines = text_of(cells).split("\n")
    assert [line[31:120].replace("`", " ").rstrip() for line in lines[2:8]] == [
        r"                                                                 \                |",
        r"=====         /\\          H---H         //\         =====         \/\\         H/|\H",
        r"[(@)>---     \(X)\         H(O)H        /(X)/     ---<(O)]         \(X)\        H(O)H",
        r"=====         \\/\         H\|/H        /\//         =====          \\/         H---H",
        r"                   \         |        /",
        r"                             |",
    ]
    assert (cells.flags & REVERSE > 0).sum() == 8 * 3


@pytest.mark.parametrize("painter", [ASCII, Painter(palette_for(16), "quadrants")])
def test_with_few_colours_or_none_each_surface_has_the_mark_that_the_legend_gives(painter):
    scene = scene_on("works")
    terrain = scene.world.terrain
    camera = painter.camera_at(terrain.center, 6, 118, 32)
    text = text_of(painter.paint(scene, camera)).split("\n")
    seen = {}
    for row, column in np.ndindex(32, 118):
        if surface := terrain.surface_at(*camera.place(column, row)):
            seen.setdefault(surface.name, set()).add(text[row][column])
    items = legend(painter, terrain).removeprefix(legend(painter, None)).strip().split("  ")
    assert items.pop() == "(!) explodes" and "!" in "".join(text)
    assert {item.split()[1] for item in items} == {"mud", "water", "oil", "conveyor", "boost"}
    assert all(set(mark) <= seen[name] for mark, name in map(str.split, items))


@pytest.mark.parametrize(
    ("term", "depth", "options", "renderer"),
    [
        ("xterm-kitty", 256, RenderOptions(), "sextants"),
        ("xterm-kitty", 256, RenderOptions(low_bandwidth=True), "quadrants"),
        ("xterm-kitty", 0, RenderOptions(), "ascii"),
        ("tmux-256color", 256, RenderOptions(), "quadrants"),
        ("tmux-256color", 256, RenderOptions("sextants"), "sextants"),
        ("linux", 16, RenderOptions(), "blocks"),
    ],
)
def test_sextants_are_chosen_only_where_they_are_known_to_show(
    monkeypatch, term, depth, options, renderer
):
    monkeypatch.setenv("TERM", term)
    monkeypatch.delenv("TERM_PROGRAM", raising=False)
    assert painter_for(options, depth).renderer == renderer
