"""Scenes on the practice game's maps, with tanks put where a test wants them."""

import io
import itertools
import json
import random
from array import array
from functools import cache

from PIL import Image

from vimp_tui.practice.game.arena import Arena
from vimp_tui.practice.game.maps import load_maps
from vimp_tui.practice.game.served_files import SCHEMA
from vimp_tui.protocol.maps import read_map
from vimp_tui.tui.render.scene_state import Scene
from vimp_tui.world.profile import find_profile
from vimp_tui.world.state import Effect, World
from vimp_tui.world.terrain import Terrain

MAPS = load_maps(spectators=True)
PROFILE = find_profile("practice")
GRASS, BRICK = (60, 140, 40), (170, 80, 50)
SHEET = {"img": "tiles.png", "frames": [[0, 0, 8, 8], [8, 0, 8, 8]]}


def png(*colors, mode="RGB", format="PNG"):
    """A tile sheet with a tile of 8 by 8 pixels for each colour."""
    image = Image.new(mode, (8 * len(colors), 8))
    for index, color in enumerate(colors):
        image.paste(color, (8 * index, 0, 8 * index + 8, 8))
    image.save(file := io.BytesIO(), format)
    return file.getvalue()


def terrain_of(name, image=None, **fields):
    data = read_map(json.dumps(MAPS[name] | {"spriteSheet": SHEET} | fields).encode())
    return Terrain(data, profile=PROFILE, tile_sheets={"tiles.png": image} if image else {})


@cache
def _bodies(name):
    return Arena(MAPS[name], random.Random(0), False, print, itertools.count()).first_shot()["c1"]


def scene_on(name, *tanks, shots=(), image=None, playing=True):
    """Each tank is x, y, angle and team. The first is the viewer's."""
    rows = {
        "m1": {
            str(id): array("d", (x, y, angle, 0, 0, 0, 0, team, 100))
            for id, (x, y, angle, team) in enumerate(tanks)
        },
        "c1": {id: array("d", row) for id, row in _bodies(name).items()},
    }
    effects = [Effect("w1", array("d", (*shot, 0, 0, 0)), -50) for shot in shots]
    world = World(0, SCHEMA, PROFILE, terrain_of(name, image), (0, 0), rows, effects)
    return Scene(world, "0", {"1": "Bob", "2": "Cat"}, playing)
