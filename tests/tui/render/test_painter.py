"""What the painter draws of a world."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from tests.tui.cells_text import text_of
from tests.tui.frozen_match import NOW, TANKS, battle, make_match, snakes
from vimp_tui.tui.render.escape_codes import PackedCells, changes
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole, color_of, hue, palette_for
from vimp_tui.tui.render.scene_state import Scene

ASCII = Painter(palette_for(0), "ascii")
BLOCKS = Painter(palette_for(256))
SEXTANTS = Painter(palette_for(256, true_color=True), "sextants")
NAMES = {"2": "Bob", "3": "Cat", "4": "Dan"}


def paint(match_log, painter, center, scale=4.0, size=(80, 22)):
    scene = Scene(match_log.guest.look(), "1", NAMES, playing=True)
    camera = painter.camera_at(center, scale, *size)
    return painter.paint(scene, camera, painter.radar(scene, camera))


def test_a_round_arena_is_twice_as_many_cells_wide_as_high():
    match_log = snakes()
    scene = Scene(match_log.guest.look())
    cells = ASCII.paint(scene, ASCII.camera_at(scene.world.terrain.center, 8, 80, 30))
    rows, columns = np.nonzero(cells.char == ord("#"))
    assert np.ptp(columns) + 1 == pytest.approx(2 * (np.ptp(rows) + 1), abs=2)


def test_with_no_colour_everyone_can_be_told_apart():
    text = text_of(paint(battle(), ASCII, (200, 110)))
    assert text.isascii()
    assert all(mark in text for mark in ("[@>", "<X]", "/O/", "%", "(Bob)", "Cat", "Dan >"))


@pytest.mark.parametrize("turn", range(8))
def test_an_enemy_out_of_view_is_marked_on_its_side(turn):
    angle = turn * math.tau / 8
    enemy = 200 + 900 * math.cos(angle), 110 + 900 * math.sin(angle), 0, 0, 2, 1, 0
    cells = paint(battle({"1": TANKS["1"], "4": enemy}), BLOCKS, (200, 110))
    (row,), (column,) = np.nonzero(cells.char == ord("▶◢▼◣◀◤▲◥"[turn]))
    seen = math.atan2(2 * (row - 11), column - 40)
    assert abs(math.remainder(seen - angle, math.tau)) < 0.35


def test_the_line_of_sight_lights_up_on_an_enemy_but_not_through_a_wall_or_a_crate():
    def lit(enemy_x, **more):
        tanks = {"1": (50, 110, 0, 0, 1, 1, 0), "3": (enemy_x, 110, 3, 0, 2, 1, 0)}
        cells = paint(make_match({"tank": tanks, **more}, camera=(50, 110)), BLOCKS, (50, 110), 2)
        return (
            cells.fg[np.isin(cells.char, [*map(ord, "˙·.")])] == BLOCKS.palette[ColorRole.ON_TARGET]
        ).any()

    assert lit(90) and not lit(160) and not lit(95, crate={"a": (75, 110, math.pi / 2)})


def test_a_low_bandwidth_picture_has_the_same_snakes_in_fewer_bytes():
    full, low_bandwidth = (
        paint(snakes(), BLOCKS._replace(low_bandwidth=f), (300, 130)) for f in (False, True)
    )
    floor = BLOCKS.palette[ColorRole.FLOOR]
    solid = low_bandwidth.char == ord("█")
    assert solid.any() and (full.bg[solid] != floor).all()
    sizes = [len(changes(None, PackedCells.of(cells))) for cells in (full, low_bandwidth)]
    assert sizes[1] < sizes[0]


def test_only_the_own_level_is_bright():
    def colors(level):
        match_log = make_match(
            {"tank": {"1": (255, 180, 0, 0, 1, 1, level)}}, camera=(0, 0), layered=True
        )
        cells, camera = (
            paint(match_log, BLOCKS, (255, 180)),
            BLOCKS.camera_at((255, 180), 4, 80, 22),
        )
        return [cells.bg[camera.cell(*point)[::-1]] for point in ((230, 150), (260, 235))]

    wall, dimmed = BLOCKS.palette[ColorRole.WALL], BLOCKS.palette[ColorRole.OTHER_WALL]
    assert (colors(1), colors(0)) == ([wall, dimmed], [dimmed, wall])


@pytest.mark.parametrize("light", [False, True])
@pytest.mark.parametrize("depth", [256, 16])
def test_the_two_teams_differ_in_blue_which_red_green_blindness_leaves(depth, light):
    palette = palette_for(depth, light)
    first, second = (color_of(palette[hue(team)]).get_truecolor().blue for team in (1, 2))
    assert second - first >= 128


numbers = some.one_of(some.floats(-300, 600), some.floats(), some.sampled_from([1e12, -1e12, 0]))


def rows(width):
    return some.dictionaries(some.sampled_from("123"), some.tuples(*[numbers] * width))


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    some.fixed_dictionaries({"tank": rows(7), "snake": rows(15), "gem": rows(4), "crate": rows(3)}),
    some.tuples(*[numbers] * 4),
    some.sampled_from([ASCII, BLOCKS, SEXTANTS, Painter(palette_for(0), "quadrants")]),
    some.tuples(some.integers(1, 90), some.integers(1, 30)),
    some.sampled_from([0.01, 4, 1e4]),
)
def test_any_rows_can_be_drawn_at_any_size(rows, effect, painter, size, scale):
    effects = [("shot", effect, 10), ("blast", effect[:3], 100)]
    match_log = make_match(rows, effects, camera=(0, 0), layered=True)
    me = match_log.guest.look(NOW).actors.get("1")
    cells = paint(match_log, painter, (me.x, me.y) if me else (200, 110), scale, size)
    assert (cells.width, cells.height) == size
