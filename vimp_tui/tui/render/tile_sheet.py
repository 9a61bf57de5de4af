"""Finds the colour of each of a map's tiles in the game's tile sheet, an untrusted image."""

import io
import logging
import warnings
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from vimp_tui.protocol.maps import MAX_SHEET_BYTES, read_tile_sheet
from vimp_tui.world.terrain import Terrain

if TYPE_CHECKING:
    from PIL.Image import Image

log = logging.getLogger(__name__)

MAX_SHEET_PIXELS = 2048 * 2048
MAX_TILES = 256
SAMPLES = 16  # along each side of a tile, so that a large tile costs no more than a small one

Rgb = tuple[float, float, float]


@lru_cache(maxsize=2)
def tile_colors(terrain: Terrain) -> dict[int, Rgb]:
    """The mean colour of the map's commonest tiles. One that is mostly transparent has none."""
    sheet = read_tile_sheet(terrain.data.raw)
    if not sheet or sheet.img not in terrain.tile_sheets:
        return {}
    if (image := _decode(terrain.tile_sheets[sheet.img])) is None:
        return {}
    tiles, counts = np.unique(terrain.tiles, return_counts=True)
    colors = {}
    for tile in tiles[np.argsort(-counts, kind="stable")][:MAX_TILES].tolist():
        if 0 <= tile < len(sheet.frames) and (color := _mean(image, sheet.frames[tile])):
            colors[tile] = color
    return colors


@lru_cache(maxsize=1)  # each round brings its map anew
def _decode(data: bytes) -> "Image | None":
    from PIL import Image  # which takes time, and which a game with no sheet does not need

    try:
        if len(data) > MAX_SHEET_BYTES:
            raise ValueError(f"it is over the limit of {MAX_SHEET_BYTES >> 20} MiB")
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=["PNG"])
            if image.width * image.height > MAX_SHEET_PIXELS:
                raise ValueError(f"it is over the limit of {MAX_SHEET_PIXELS} pixels")
            return image.convert("RGBA")
    except Exception as error:  # Pillow raises many kinds for a damaged file
        log.info("the map keeps plain colours, since its tile sheet cannot be read: %s", error)
        return None


def _mean(image: "Image", frame: tuple[float, float, float, float]) -> Rgb | None:
    from PIL.Image import Resampling

    x, y, width, height = frame
    if not (0 <= x < x + width <= image.width and 0 <= y < y + height <= image.height):
        return None
    tile = image.resize((SAMPLES, SAMPLES), Resampling.NEAREST, (x, y, x + width, y + height))
    pixels = np.asarray(tile, float).reshape(-1, 4)
    if pixels[:, 3].mean() < 64:
        return None
    red, green, blue = np.average(pixels[:, :3], axis=0, weights=pixels[:, 3]).tolist()
    return red, green, blue
