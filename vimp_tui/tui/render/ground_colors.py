"""Turns a game's colours into ones for the ground, on which actors and text still stand out.

Each keeps its hue. Its brightness goes into a narrow band: one for floors, and one for walls.
"""

import colorsys
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from vimp_tui.tui.render.palette import DEFAULT, Palette, color_of, rgb_color
from vimp_tui.tui.render.tile_sheet import Rgb
from vimp_tui.world.entities import Floats

LUMA = np.array([0.3, 0.59, 0.11])
# The 256 colours have few that are dark or pale. Without this, nearly all ground would be grey.
CHROMA_GAIN = 2.2
# Red, yellow, green, cyan, blue and magenta, on a dark background and on a light one.
_HUES_OF_16 = {False: (1, 3, 2, 6, 12, 5), True: (1, 3, 2, 6, 4, 5)}


class Band(NamedTuple):
    """What black and white become, on a dark background and on a light one, from 0 to 255.

    `chroma` is the most by which a channel may differ from the brightness.
    """

    dark: tuple[int, int]
    light: tuple[int, int]
    chroma: int


FLOOR = Band((22, 84), (214, 250), 28)
# Thin letters need more contrast than filled pixels do.
ASCII_FLOOR = Band((16, 46), (232, 252), 14)
LOWER_FLOOR = Band((8, 30), (200, 220), 10)
SURFACE = Band((30, 85), (200, 240), 40)
FLOOR_DOT = Band((64, 134), (166, 200), 40)
MARK = Band((95, 175), (95, 170), 70)
WALL = Band((94, 134), (128, 170), 30)
WALL_EDGE = Band((126, 166), (92, 134), 30)


@lru_cache(maxsize=1024)
def ground_color(rgb: Rgb, band: Band, palette: Palette) -> int:
    """With 16 colours, it is only the nearest hue: that will do for a mark, but not for a floor."""
    if palette.depth != 256:
        hue = colorsys.rgb_to_hsv(*rgb)[0]
        return _HUES_OF_16[palette.light][round(hue * 6) % 6] if palette.depth else DEFAULT
    luma = float(LUMA @ rgb)
    least, most = band.light if palette.light else band.dark
    brightness, chroma = least + (most - least) * luma / 255, np.array(rgb) - luma
    chroma *= min(0.85, band.chroma / max(abs(chroma).max(), 1))
    if palette.true_color:
        return rgb_color(*np.clip(brightness + chroma, 0, 255).tolist())
    lumas, chromas = _table()
    gain = CHROMA_GAIN if band in (FLOOR, SURFACE, FLOOR_DOT) else 1
    errors = 2 * (lumas - brightness) ** 2 + ((chromas - gain * chroma) ** 2).sum(axis=1)
    return 16 + int(errors.argmin())


@cache
def _table() -> tuple[Floats, Floats]:
    """The brightness and the rest of colours 16 to 255. Users change the first 16."""
    colors = np.array([color_of(number).get_truecolor() for number in range(16, 256)], float)
    return colors @ LUMA, colors - (colors @ LUMA)[:, None]
