"""Turns a grid of cells into an image with a palette, as a terminal would show it."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from rich.terminal_theme import MONOKAI

from vimp_tui.clips.glyphs import FULL, HEIGHT, WIDTH, Glyph, glyph
from vimp_tui.tui.render.cells import BOLD, REVERSE, TAIL, Cells, decode
from vimp_tui.tui.render.palette import color_of

# The palette's first entry stands for a pixel that is left as it was.
TRANSPARENT = 0
MAX_COLORS = 255

Mask = NDArray[np.bool_]


def changed_cells(before: Cells | None, after: Cells) -> Mask:
    if before is None:
        return np.ones(after.char.shape, bool)
    changed: Mask = (before.char != after.char) | (before.flags != after.flags)
    changed[:, 1:] |= changed[:, :-1] & (after.char[:, 1:] == TAIL)
    changed |= (before.fg != after.fg) | (before.bg != after.bg)
    return changed


def rasterize(cells: Cells, wanted: Mask | None = None) -> Image.Image:
    """An image of the cells, in which those that are not `wanted` are `TRANSPARENT`."""
    wanted = changed_cells(None, cells) if wanted is None else wanted
    rows, columns = np.nonzero(wanted)
    glyphs = _glyphs(cells, rows, columns).reshape(len(rows), -1)
    fg, bg = _rgb(cells.fg[wanted], True), _rgb(cells.bg[wanted], False)
    reverse = (cells.flags[wanted] & REVERSE > 0)[:, None]
    fg, bg = np.where(reverse, bg, fg), np.where(reverse, fg, bg)
    # For each cell, its colour at each share of the foreground, and how many pixels have it.
    levels = np.arange(FULL + 1)
    shades = (bg[:, None] * (FULL - levels[:, None]) + fg[:, None] * levels[:, None]) // FULL
    counts = np.stack([(glyphs == level).sum(axis=1) for level in levels], axis=1)
    colors, entries = _palette(shades.reshape(-1, 3), counts.ravel())
    tiles = np.take_along_axis(entries.reshape(counts.shape), glyphs, axis=1)
    pixels = np.full((cells.height, HEIGHT, cells.width, WIDTH), TRANSPARENT, np.uint8)
    pixels[rows, :, columns] = tiles.reshape(-1, HEIGHT, WIDTH)
    image = Image.fromarray(pixels.reshape(cells.height * HEIGHT, cells.width * WIDTH))
    image.putpalette(bytes(3) + colors.tobytes())
    return image


def _glyphs(cells: Cells, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Glyph:
    """The pixels of each of those cells. A wide character is drawn as two halves."""
    chars = np.pad(cells.char, ((0, 0), (1, 1)), constant_values=ord(" "))
    before, own, after = (chars[rows, columns + offset] for offset in range(3))
    is_tail = own == TAIL
    described = zip(
        np.where(is_tail, before, own).tolist(),
        (cells.flags[rows, columns] & BOLD > 0).tolist(),
        (is_tail | (after == TAIL)).tolist(),
        is_tail.tolist(),
        strict=True,
    )
    distinct: dict[tuple[int, bool, bool, bool], int] = {}
    indexes = [distinct.setdefault(each, len(distinct)) for each in described]
    return np.stack([_half(*each) for each in distinct])[indexes]


def _half(code: int, bold: bool, is_wide: bool, is_tail: bool) -> Glyph:
    pixels = glyph(decode(np.array([code], np.uint64)) or " ", bold, 2 if is_wide else 1)
    return pixels[:, -WIDTH:] if is_tail else pixels[:, :WIDTH]


def _rgb(numbers: NDArray[np.integer], foreground: bool) -> NDArray[np.int32]:
    distinct, indexes = np.unique(numbers, return_inverse=True)
    table = np.array([_color(each, foreground) for each in distinct.tolist()], np.int32)
    return table[indexes]


@cache
def _color(number: int, foreground: bool) -> tuple[int, int, int]:
    return color_of(number).get_truecolor(MONOKAI, foreground)


def _palette(
    colors: NDArray[np.integer], counts: NDArray[np.integer]
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The commonest of the colours, and for each colour the palette entry that is nearest to it."""
    packed = colors @ (1 << 16, 1 << 8, 1)
    _, first, indexes = np.unique(packed, return_index=True, return_inverse=True)
    distinct, pixels = colors[first], np.bincount(indexes, counts)
    commonest = np.argsort(-pixels, kind="stable")[: min(MAX_COLORS, np.count_nonzero(pixels))]
    kept = distinct[commonest]
    nearest = ((distinct[:, None] - kept) ** 2).sum(axis=2).argmin(axis=1)
    return kept.astype(np.uint8), (nearest + 1).astype(np.uint8)[indexes]
