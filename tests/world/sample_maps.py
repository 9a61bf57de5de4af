"""Makes terrain from drawings, and entities from a few fields."""

import math

import numpy as np

from vimp_tui.protocol.maps import Level, MapData, Ramp
from vimp_tui.world.entities import COLUMNS, Entities
from vimp_tui.world.terrain import Terrain

TILES = {"#": 1, ">": 2, "<": 3, "=": 4, "v": 5}

RAMPS = [Ramp(2, "east"), Ramp(3, "west"), Ramp(5, "south")]

ROOMS = """
#########
#...#...#
#...#...#
#.......#
#...#...#
#########
"""


def terrain(ground, deck=None, cell=20):
    def grid(drawing):
        return [[TILES.get(char, 0) for char in line] for line in drawing.split()]

    levels = {1: Level(grid(deck), floor=[4])} if deck else None
    return Terrain(MapData(grid(ground), cell, physics_static=[1], levels=levels, ramps=RAMPS))


def boxes(*rows):
    data = np.zeros((len(rows), len(COLUMNS)))
    for line, row in zip(data, rows, strict=True):
        row = {"length": 8, "width": 6, "alive": 1} | row
        for name, value in (row | {"radius": math.hypot(row["length"], row["width"]) / 2}).items():
            line[COLUMNS[name]] = value
    return Entities([("k", str(at), None) for at in range(len(rows))], data)
