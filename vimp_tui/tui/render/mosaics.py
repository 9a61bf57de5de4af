"""The characters that divide a cell into pixels of two colours."""

from typing import NamedTuple


class Mosaic(NamedTuple):
    """A set of such characters. A glyph's index has a bit for each pixel, row by row."""

    across: int
    down: int
    glyphs: str


def _sextants() -> str:
    """Unicode has them in that order, but for the four that it had already."""
    glyphs = [chr(code) for code in range(0x1FB00, 0x1FB3C)]
    for bits, older in ((0, " "), (0b010101, "▌"), (0b101010, "▐"), (0b111111, "█")):
        glyphs.insert(bits, older)
    return "".join(glyphs)


MOSAICS = {
    "blocks": Mosaic(1, 2, " ▀▄█"),
    "quadrants": Mosaic(2, 2, " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█"),
    "sextants": Mosaic(2, 3, _sextants()),
}
