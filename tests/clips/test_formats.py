"""Pictures come back from a GIF or a cast as they were drawn."""

import io
import json
import re

import numpy as np
import pyte
import pytest
from PIL import Image, ImageSequence

from tests.tui.cells_text import text_of
from vimp_tui.clips import formats
from vimp_tui.clips.glyphs import FULL, HEIGHT, WIDTH, glyph
from vimp_tui.clips.raster import rasterize
from vimp_tui.tui.render.cells import BOLD, REVERSE, Cells

RED, BLUE = 196, 21


def picture(text, fg=RED, flags=0):
    cells = Cells(24, 3, BLUE)
    cells.write(1, 1, text, fg, None, flags)
    return cells


def rgb(image):
    return np.asarray(image.convert("RGB"))


def filled(char, rows):
    """Which of a cell's parts are filled, row by row."""
    y = (2 * np.arange(rows) + 1) * HEIGHT // (2 * rows)
    return "".join("#" if each else "." for each in glyph(char, False)[y][:, [2, 6]].ravel())


@pytest.mark.parametrize(
    ("char", "rows", "parts"),
    [
        ("▀", 2, "##.."),
        ("▞", 2, ".##."),
        ("▙", 2, "#.##"),
        ("\N{BLOCK SEXTANT-1}", 3, "#....."),
        ("\N{BLOCK SEXTANT-235}", 3, ".##.#."),
        ("\N{BLOCK SEXTANT-1246}", 3, "##.#.#"),
        ("\N{BLOCK SEXTANT-23456}", 3, ".#####"),
        ("\N{BRAILLE PATTERN DOTS-158}", 4, "#..#...#"),
        ("\N{LOWER ONE QUARTER BLOCK}", 4, "......##"),
    ],
)
def test_blocks_and_braille_fill_the_parts_that_their_names_say(char, rows, parts):
    assert filled(char, rows) == parts


def test_lines_and_blocks_reach_the_edges_of_their_cell():
    assert (glyph("█", False) == FULL).all()
    assert glyph("─", False).any(axis=0).all() and glyph("│", False).any(axis=1).all()


def test_letters_have_shapes_of_their_own_and_those_of_no_font_are_a_box():
    assert len({glyph(char, False).tobytes() for char in "AБгλ↗★ש\U0010fffd"}) == 8
    box = glyph("漢", False, 2)
    assert box.shape == (HEIGHT, 2 * WIDTH) and box.any()
    assert (box == glyph("한", False, 2)).all()


def test_a_gif_plays_back_each_picture_exactly():
    texts = ["Аня 漢字", "Аня 漢字", "Аня 漢a", "Ая漢 e\u0301", "⚡👋"]
    pictures = [*map(picture, texts), picture("⚡👋", 46, BOLD | REVERSE)]
    gif = Image.open(io.BytesIO(b"".join(formats.gif(pictures, 30))))
    frames = [(rgb(frame), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)]
    assert [duration for _, duration in frames] == [30, 40, 30, 30, 40, 1000]
    for (shown, _), cells in zip(frames, pictures, strict=True):
        assert (shown == rgb(rasterize(cells))).all()
    assert tuple(frames[0][0][0, 0]) == (0, 0, 255)
    assert tuple(frames[-1][0][HEIGHT, WIDTH]) == (0, 255, 0)


def test_a_picture_of_too_many_colours_gets_the_nearest():
    cells = Cells(240, 2)
    cells.bg[:], cells.fg[:], cells.char[1] = np.arange(16, 256), RED, ord("a")
    flat = Cells(240, 1)
    flat.bg[:] = cells.bg[0]
    image = rasterize(cells)
    assert len(image.getcolors()) == 255
    assert (rgb(image)[0] == rgb(rasterize(flat))[0]).all()


def test_a_hosts_text_is_never_an_escape_code_in_a_cast():
    pictures = [picture("\x1b]0;x\x07\x9b2J"), picture("\x1b[31m\x1bPa\r\n漢")]
    header, *events = map(json.loads, b"".join(formats.asciicast(pictures, 10)).splitlines())
    assert header == {"version": 2, "width": 24, "height": 3}
    assert [event[:2] for event in events] == [[0, "o"], [0.1, "o"]]
    screen = pyte.Screen(24, 3)
    for (_, _, codes), cells in zip(events, pictures, strict=True):
        assert re.sub(r"\x1b\[(\?25[hl]|2J|[\d;]*[HCm])", "", codes).isprintable()
        pyte.Stream(screen).feed(codes)
        assert "\n".join(screen.display) == text_of(cells)
    assert "[31mPa" in screen.display[1]
