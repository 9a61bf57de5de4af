"""Draws one character as a cell's pixels.

Blocks, braille and box lines are computed, so that neighbouring cells join exactly. The other
characters come from the fonts of the `pymupdf-fonts` package, and never from the system's.
"""

import io
import unicodedata
from functools import cache, lru_cache

import numpy as np
import pymupdf_fonts
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 8, 16
# A pixel's value is its share of the foreground colour, from 0 to this.
FULL = 3

Glyph = NDArray[np.uint8]

_FONT_SIZE = 13
_BASELINE = 12
# Cascadia Mono, and Fira Mono for its diagonal arrows.
_REGULAR_FONTS, _BOLD_FONTS = ("cascadia", "fimo"), ("cascadiab", "fimbo")
# For what the monospaced fonts lack: symbols, and then Arabic, Hebrew, Thai and more.
_FALLBACK_FONTS = ("symbol2", "symbol1", "math", "figo")
_NEVER_A_CHARACTER = "\uffff"

# The characters of four quarters, in the order of their bits: upper left, upper right, and so on.
_QUADRANTS = " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"
_FIRST_SEXTANT, _SEXTANT_COUNT = 0x1FB00, 60
# Unicode leaves out the sextants that are the left half and the right half.
_SEXTANT_BITS = [bits for bits in range(1, 63) if bits not in (0b010101, 0b101010)]
_FIRST_BRAILLE = 0x2800
# The column and row of each of a braille character's bits.
_BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
_SHADES = {"░": 1, "▒": 2, "▓": 2}


@lru_cache(maxsize=4096)
def glyph(text: str, bold: bool, cells: int = 1) -> Glyph:
    """The pixels of a character and its combining marks, in `cells` cells side by side.

    A character that no font has, as is the case for Chinese, is an empty box.
    """
    for draw in (_block, _braille, _box_lines):
        if (pixels := draw(text[0])) is not None:
            return pixels
    return _from_fonts(unicodedata.normalize("NFC", text), bold, cells * WIDTH)


def _blank(width: int = WIDTH) -> Glyph:
    return np.zeros((HEIGHT, width), np.uint8)


def _block(char: str) -> Glyph | None:
    code, pixels = ord(char), _blank()
    if char in _QUADRANTS:
        return _mosaic(_QUADRANTS.index(char), rows=2)
    if 0 <= code - _FIRST_SEXTANT < _SEXTANT_COUNT:
        return _mosaic(_SEXTANT_BITS[code - _FIRST_SEXTANT], rows=3)
    if "▁" <= char <= "▇":
        pixels[HEIGHT - HEIGHT * (code - ord("▀")) // 8 :] = FULL
    elif "▉" <= char <= "▏":
        pixels[:, : WIDTH * (ord("▐") - code) // 8] = FULL
    elif char in _SHADES:
        pixels[:] = _SHADES[char]
    else:
        return None
    return pixels


def _mosaic(bits: int, rows: int) -> Glyph:
    """Two columns of equal parts, of which `bits` says which are filled, row by row."""
    row = (2 * np.arange(HEIGHT) + 1) * rows // (2 * HEIGHT)
    part = 2 * row[:, None] + np.arange(WIDTH) * 2 // WIDTH
    return (FULL * (bits >> part & 1)).astype(np.uint8)


def _braille(char: str) -> Glyph | None:
    bits = ord(char) - _FIRST_BRAILLE
    if not 0 <= bits < 256:
        return None
    pixels = _blank()
    for bit, (column, row) in enumerate(_BRAILLE_DOTS):
        if bits >> bit & 1:
            x, y = column * WIDTH // 2 + 1, row * HEIGHT // 4 + 1
            pixels[y : y + 2, x : x + 2] = FULL
    return pixels


def _box_lines(char: str) -> Glyph | None:
    """A box character's name lists its lines, as `BOX DRAWINGS LIGHT ARC DOWN AND LEFT` does."""
    words = set(unicodedata.name(char, "").split())
    if not {"BOX", "DRAWINGS"} <= words or words & {"DIAGONAL", "DOUBLE", "DASH"}:
        return None
    thickness = 2 if "HEAVY" in words else 1
    left, top = WIDTH // 2 - 1, HEIGHT // 2 - 1
    right, bottom = left + thickness, top + thickness
    pixels = _blank()
    for names, where in (
        ({"LEFT", "HORIZONTAL"}, np.s_[top:bottom, :right]),
        ({"RIGHT", "HORIZONTAL"}, np.s_[top:bottom, left:]),
        ({"UP", "VERTICAL"}, np.s_[:bottom, left:right]),
        ({"DOWN", "VERTICAL"}, np.s_[top:, left:right]),
    ):
        if names & words:
            pixels[where] = FULL
    if "ARC" in words:
        pixels[top, left] = 0
    return pixels


def _from_fonts(text: str, bold: bool, width: int) -> Glyph:
    for name in (*(_BOLD_FONTS if bold else _REGULAR_FONTS), *_FALLBACK_FONTS):
        if _ink(name, text[0]).tobytes() != _ink(name, _NEVER_A_CHARACTER).tobytes():
            ink = _ink(name, text[0] if name in _FALLBACK_FONTS else text)
            ink = ink.resize((width, HEIGHT)) if ink.width > width else ink
            pixels, left = _blank(width), (width - ink.width) // 2
            pixels[:, left : left + ink.width] = np.rint(np.asarray(ink) / 255 * FULL)
            return pixels
    pixels = _blank(width)
    pixels[3 : _BASELINE + 1, 1:-1] = FULL
    pixels[4:_BASELINE, 2:-2] = 0
    return pixels


def _ink(font_name: str, text: str) -> Image.Image:
    font = _font(font_name)
    image = Image.new("L", (max(round(font.getlength(text[0])), WIDTH), HEIGHT))
    left = (image.width - round(font.getlength(text[0]))) // 2
    for char in text:
        ImageDraw.Draw(image).text((left, _BASELINE), char, 255, font, anchor="ls")
    return image


@cache
def _font(name: str) -> ImageFont.FreeTypeFont:
    data = io.BytesIO(pymupdf_fonts.myfont(name))
    return ImageFont.truetype(data, _FONT_SIZE, layout_engine=ImageFont.Layout.BASIC)
