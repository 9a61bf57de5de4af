"""Encodes a series of pictures as a GIF, a PNG or an asciinema recording.

Each encoder gives its file piece by piece, and keeps only the last picture.
"""

import io
import struct
from collections.abc import Iterable, Iterator

import msgspec
import numpy as np
from PIL import GifImagePlugin

from vimp_tui.clips.glyphs import HEIGHT, WIDTH
from vimp_tui.clips.raster import TRANSPARENT, changed_cells, rasterize
from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.escape_codes import PackedCells, changes

# A GIF rests on its last picture for this long, so that one sees where the loop begins.
LAST_PICTURE_MS = 1000

_LOOP_FOREVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
_KEEP_LAST_PICTURE = 1  # a GIF's disposal method
_HIDE_CURSOR_AND_CLEAR = "\x1b[?25l\x1b[2J"
_SHOW_CURSOR = "\x1b[?25h"


def gif(pictures: Iterable[Cells], fps: int) -> Iterator[bytes]:
    """Each picture holds only the cells that changed, in a palette of its own.

    Pillow's `save` is not used, since it keeps every picture in memory.
    """
    before = None
    for index, (cells, is_last) in enumerate(_with_last(pictures)):
        if before is None:
            size = struct.pack("<HH", cells.width * WIDTH, cells.height * HEIGHT)
            yield b"GIF89a" + size + bytes(3) + _LOOP_FOREVER
        changed = changed_cells(before, cells)
        changed[0, 0] |= not changed.any()  # a picture cannot be empty
        rows, columns = np.nonzero(changed)
        left, top = int(columns.min()) * WIDTH, int(rows.min()) * HEIGHT
        box = left, top, (int(columns.max()) + 1) * WIDTH, (int(rows.max()) + 1) * HEIGHT
        # A GIF counts in hundredths of a second, and the rounding must not add up.
        hundredths = round(100 * (index + 1) / fps) - round(100 * index / fps)
        yield from GifImagePlugin.getdata(
            rasterize(cells, changed).crop(box),
            (left, top),
            duration=LAST_PICTURE_MS if is_last else 10 * hundredths,
            disposal=_KEEP_LAST_PICTURE,
            transparency=TRANSPARENT,
            include_color_table=True,
        )
        before = cells
    yield b";"


def png(pictures: Iterable[Cells], fps: int) -> Iterator[bytes]:
    """Only the first picture."""
    file = io.BytesIO()
    rasterize(next(iter(pictures))).save(file, "PNG", optimize=True)
    yield file.getvalue()


def asciicast(pictures: Iterable[Cells], fps: int) -> Iterator[bytes]:
    """Version 2 of asciinema's format.

    All of its escape codes are ours, since a cell cannot hold a control character.
    """
    before = None
    for index, (cells, is_last) in enumerate(_with_last(pictures)):
        after = PackedCells.of(cells)
        codes = changes(before, after)
        if before is None:
            yield _json_line({"version": 2, "width": cells.width, "height": cells.height})
            codes = _HIDE_CURSOR_AND_CLEAR + codes
        if is_last:
            codes += f"\x1b[{cells.height};{cells.width}H{_SHOW_CURSOR}"
        if codes:
            yield _json_line([round(index / fps, 3), "o", codes])
        before = after


def _json_line(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"


def _with_last(pictures: Iterable[Cells]) -> Iterator[tuple[Cells, bool]]:
    """Each picture, with whether it is the last."""
    remaining = iter(pictures)
    current = next(remaining)
    for following in remaining:
        yield current, False
        current = following
    yield current, True
