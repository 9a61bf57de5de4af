"""What can be drawn, and the colour of each thing on each kind of terminal."""

import copy
from collections.abc import Mapping
from enum import IntEnum, auto
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from rich.color import Color, ColorSystem
from rich.style import Style

from vimp_tui.tui.render.options import TextColors

# A colour is its number in the terminal's table, or this for the terminal's own.
DEFAULT = 256
# Or it has this bit, and five bits each of red, green and blue.
RGB = 1 << 15
HUES = 12
# How many colours of its own a map can have.
FLOOR_COLORS, WALL_COLORS = 64, 16

ColorRoles = NDArray[np.uint8]


class ColorRole(IntEnum):
    """What a pixel or a text stands for, which a `Palette` turns into a colour.

    Of the roles that meet in one cell, the last one and the first one show.
    """

    VOID = 0
    BELOW = auto()  # the floor of a lower level
    FLOOR = auto()
    PATCH = auto()  # ground of another tile than most
    ABOVE = auto()  # a floor overhead
    MAP_FLOOR = 5  # the first of FLOOR_COLORS, for a map's tiles, surfaces and ramps
    OTHER_WALL = MAP_FLOOR + FLOOR_COLORS  # on another level
    WALL = OTHER_WALL + 1  # the first of WALL_COLORS, of which the others are for a map's tiles
    WALL_EDGE = WALL + WALL_COLORS  # likewise
    SMOKE = WALL_EDGE + WALL_COLORS
    DARK_BODY = auto()
    BODY = auto()
    FADED = auto()  # a wreck, or anything on another level
    EXPLOSIVE = auto()
    EMBER = auto()
    FIRE = auto()
    FLASH = auto()
    HAZARD = auto()
    ON_TARGET = auto()
    OWN = auto()
    # For marks on the ground, and for the text around the map.
    RAMP = auto()
    UPHILL = auto()
    SIGHT = auto()
    AIM = auto()  # the line of fire
    PANEL = auto()
    TEXT = auto()
    DIM = auto()
    DOT = auto()
    ACCENT = auto()
    GOOD = auto()
    BAD = auto()
    # HUES colours for teams and players follow, and then a darker shade of each.
    HUE = auto()


_FIRST_HUE = ColorRole.HUE.value
ROLE_COUNT = _FIRST_HUE + 2 * HUES

# For each role of the ground, the one to show behind a character there.
BEHIND = np.arange(ROLE_COUNT)
BEHIND[ColorRole.OTHER_WALL :] = ColorRole.FLOOR

# The column of the tables below, by colour depth and by whether the background is light.
_COLUMNS = {(256, False): 0, (256, True): 1, (16, False): 2, (16, True): 3}
_COLORS = {
    ColorRole.VOID: (232, 252, 0, 15),
    ColorRole.FLOOR: (234, 231, 0, 15),
    ColorRole.PATCH: (235, 255, 0, 15),
    ColorRole.BELOW: (232, 253, 0, 15),
    ColorRole.ABOVE: (237, 253, 0, 15),
    ColorRole.RAMP: (23, 152, 0, 15),
    ColorRole.UPHILL: (80, 30, 14, 4),
    ColorRole.AIM: (250, 240, 7, 8),
    ColorRole.SIGHT: (242, 248, 8, 7),
    ColorRole.OTHER_WALL: (238, 250, 8, 7),
    ColorRole.WALL: (60, 103, 7, 8),
    ColorRole.WALL_EDGE: (103, 60, 7, 8),
    ColorRole.SMOKE: (239, 249, 8, 7),
    ColorRole.DARK_BODY: (94, 94, 2, 3),
    ColorRole.EXPLOSIVE: (124, 160, 1, 1),
    ColorRole.BODY: (137, 137, 2, 3),
    ColorRole.FADED: (243, 246, 8, 7),
    ColorRole.EMBER: (166, 166, 1, 1),
    ColorRole.FIRE: (220, 208, 11, 9),
    ColorRole.FLASH: (230, 160, 15, 5),
    ColorRole.HAZARD: (201, 163, 13, 5),
    ColorRole.ON_TARGET: (196, 196, 9, 9),
    ColorRole.OWN: (231, 16, 15, 0),
    ColorRole.PANEL: (236, 254, 0, 15),
    ColorRole.TEXT: (253, 235, 15, 0),
    ColorRole.DIM: (246, 241, 7, 8),
    ColorRole.DOT: (238, 251, 8, 7),
    ColorRole.ACCENT: (221, 130, 11, 5),
    ColorRole.GOOD: (80, 30, 14, 4),
    ColorRole.BAD: (203, 160, 9, 1),
}

# The first two are the usual two teams. Orange and blue stay apart for every kind of colour
# blindness, which the games' own red and green do not.
_HUES = (
    (208, 39, 213, 227, 86, 141, 210, 155, 117, 223, 205, 78),
    (166, 26, 163, 136, 30, 92, 167, 64, 31, 130, 161, 29),
    (11, 14, 13, 10, 12, 9) * 2,
    (1, 4, 5, 2, 6, 3) * 2,
)
_SHADES = (
    (130, 25, 170, 184, 43, 98, 167, 112, 74, 180, 162, 35),
    (215, 75, 206, 178, 37, 135, 210, 106, 74, 173, 204, 72),
    (3, 6, 5, 2, 4, 1) * 2,
    (9, 12, 13, 10, 14, 11) * 2,
)

Depth = Literal[256, 16, 0]


class Palette:
    """The colour of each `ColorRole` on one kind of terminal.

    It includes the background, so that the picture reads the same whatever the terminal's own is.
    With `true_color`, a map's colours need not be among the 256.
    """

    def __init__(
        self, depth: Depth, light: bool, text_colors: TextColors = (), true_color: bool = False
    ) -> None:
        self.depth = depth
        self.light = light
        self.true_color = true_color
        column = _COLUMNS[16 if depth == 16 else 256, light]
        colors = [_COLORS[ColorRole.FLOOR][column]] * _FIRST_HUE + [
            *_HUES[column],
            *_SHADES[column],
        ]
        for color_role, numbers in _COLORS.items():
            colors[color_role] = numbers[column]
        for name, number in text_colors if depth == 256 else ():
            colors[ColorRole[name]] = number
        self.colors = np.array(colors if depth else [DEFAULT] * ROLE_COUNT, np.uint16)
        self._numbers: list[int] = self.colors.tolist()

    def __getitem__(self, color_role: int) -> int:
        return self._numbers[color_role]

    def with_colors(self, colors: Mapping[int, int]) -> "Palette":
        """A copy in which some colour roles have other colours."""
        palette = copy.copy(self)
        palette.colors = self.colors.copy()
        palette.colors[list(colors)] = list(colors.values())
        palette._numbers = palette.colors.tolist()
        return palette

    def style(self, color_role: int, bold: bool = False) -> Style:
        return Style(color=color_of(self[color_role]), bold=bold)

    def chosen(self, color: str) -> Style:
        """A player's own `#rgb` or `#rrggbb`, moved just enough to be read on our background."""
        digits = color[1:] if len(color) == 7 else "".join(2 * digit for digit in color[1:])
        rgb = np.array(list(bytes.fromhex(digits)), float)
        brightness = rgb @ (0.3, 0.59, 0.11)
        if self.light and brightness > 130:
            rgb *= 130 / brightness
        elif not self.light and brightness < 120:
            rgb += (255 - rgb) * (120 - brightness) / (255 - brightness)
        system = ColorSystem.EIGHT_BIT if self.depth == 256 else ColorSystem.STANDARD
        return Style(color=Color.from_rgb(*rgb).downgrade(system) if self.depth else None)


@cache
def palette_for(
    depth: Depth, light: bool = False, text_colors: TextColors = (), true_color: bool = False
) -> Palette:
    return Palette(depth, light, text_colors, true_color)


def rgb_color(red: float, green: float, blue: float) -> int:
    """The colour nearest to those values from 0 to 255."""
    red, green, blue = (min(round(each / 8), 31) for each in (red, green, blue))
    return RGB | red << 10 | green << 5 | blue


@cache
def color_of(number: int) -> Color:
    if number & RGB:
        return Color.from_rgb(*(8 * (number >> shift & 31) for shift in (10, 5, 0)))
    return Color.default() if number == DEFAULT else Color.from_ansi(number)


def hue(team: float, color: float = 0) -> int:
    """The colour role of a team, or of a player's own colour in a game with no teams."""
    return _FIRST_HUE + int(team - 1 if team else color) % HUES


def shade(color_role: int) -> int:
    return color_role + HUES if color_role >= _FIRST_HUE else color_role
