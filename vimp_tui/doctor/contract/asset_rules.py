"""The contract's rules of group E, which check sounds, images and what maps declare."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import UNSET

from vimp_tui.doctor.contract.observed_game import CannotCheck, ObservedGame, RequiredFile

SPATIAL_CHOICES = {
    "mode": ("topDown", "sideScroller", "cockpit"),
    "panningModel": ("HRTF", "equalpower"),
    "distanceModel": ("linear", "inverse", "exponential"),
}
SPATIAL_POSITIVE = ("virtualElevation", "refDistance", "maxDistance")
SPATIAL_FROM_ZERO = ("innerRadius", "verticalFactor", "rolloffFactor")
SPATIAL_DISTANCES = {"refDistance": 200, "maxDistance": 1200}


class _Sound(msgspec.Struct, frozen=True):
    """An entry of the game's list of sounds."""

    file: str | None = None


def _asset(observed: ObservedGame, path: str, user: str) -> RequiredFile:
    base = observed.read("manifest.assetsBase", str).rstrip("/")
    return RequiredFile(f"{base}/{quote(path)}", f"{user} needs {path}, which is not served")


def sound_pairs(observed: ObservedGame) -> Iterator[RequiredFile]:
    """every sound is served in every codec"""
    codecs = observed.read("config.parts.sounds.codecList", list[str], ["webm", "mp3"])
    for name, sound in observed.read("config.parts.sounds.sounds", dict[str, _Sound]).items():
        for codec in codecs:
            yield _asset(observed, f"sounds/{sound.file or name}.{codec}", f"sound {name!r}")


def map_images(observed: ObservedGame) -> Iterator[RequiredFile]:
    """every image of every map is served"""
    for name, each in observed.maps().items():
        images = [each.sprite_sheet.img, *(body.img for body in each.physics_dynamic)]
        for image in dict.fromkeys(filter(None, images)):
            yield _asset(observed, f"img/{image}", f"map {name!r}")
    observed.need_all_maps()


def sound_registry(observed: ObservedGame) -> Iterator[str]:
    """the game has sounds"""
    if not observed.read("config.parts.sounds.sounds", dict[str, Any], {}):
        yield "parts.sounds lists no sound"


def map_radar_walls(observed: ObservedGame) -> Iterator[str]:
    """every solid tile is in a layer, so the radar draws it"""
    levels = [
        (f"level {number} of map {name!r}", level)
        for name, each in observed.maps().items()
        for number, level in {"0": each.ground, **each.levels}.items()
        if level.layers
    ]
    if not levels:
        raise CannotCheck("no map has layers")
    for where, level in levels:
        drawn = {tile for tiles in level.layers.values() for tile in tiles}
        yield from (
            f"solid tile {t} on {where} is in no layer" for t in level.walls if t not in drawn
        )
    observed.need_all_maps()


def sound_spatial(observed: ObservedGame) -> Iterator[str]:
    """the spatial sound settings are valid"""
    spatial = observed.read("config.parts.sounds.spatial", dict[str, Any])
    numbers = {key: value for key, value in spatial.items() if type(value) in (int, float)}
    for key, value in spatial.items():
        if key in SPATIAL_CHOICES:
            if value not in SPATIAL_CHOICES[key]:
                yield f"{key} is {value!r}; choose from {', '.join(SPATIAL_CHOICES[key])}"
        elif key in SPATIAL_POSITIVE:
            if numbers.get(key, 0) <= 0:
                yield f"{key} is {value!r}, and must be a number above 0"
        elif key not in SPATIAL_FROM_ZERO:
            yield f"the engine has no spatial setting {key!r}"
        elif numbers.get(key, -1) < 0:
            yield f"{key} is {value!r}, and must be a number from 0 up"
    near, far = (numbers.get(key, default) for key, default in SPATIAL_DISTANCES.items())
    if far <= near:
        yield f"maxDistance is {far}, and must be above refDistance, which is {near}"


def map_game_field(observed: ObservedGame) -> Iterator[str]:
    """the `game` of every map and body is an object"""
    fields = {}
    for name, each in observed.maps().items():
        fields[f"map {name!r}"] = each.game
        for index, body in enumerate(each.physics_dynamic):
            fields[f"body {index} of map {name!r}"] = body.game
    if all(value is UNSET for value in fields.values()):
        raise CannotCheck("no map has a `game`")
    for where, value in fields.items():
        if value is not UNSET and not isinstance(value, dict):
            yield f"the `game` of {where} is not an object"
    observed.need_all_maps()
