"""Turns the drawings in maps.toml into the map data that the engine sends."""

import math
import tomllib
from pathlib import Path
from typing import Any

STEP = 32
SCALE = 0.5
BARREL_SIZE = 24

SURFACES = {
    ",": {"type": "mud"},
    "~": {"type": "water"},
    "%": {"type": "oil"},
    "e": {"type": "conveyor", "dir": "east"},
    "w": {"type": "conveyor", "dir": "west"},
    "E": {"type": "boost", "dir": "east"},
    "W": {"type": "boost", "dir": "west"},
}
GROUND_TILES = {mark: tile for tile, mark in enumerate(["#", ">", "<", *SURFACES], 1)}
DECK_TILES = {"=": 1, "#": 2}
RAMPS = [
    {"tile": GROUND_TILES[">"], "dir": "east", "from": 0, "to": 1},
    {"tile": GROUND_TILES["<"], "dir": "west", "from": 0, "to": 1},
]


def load_maps(spectators: bool) -> dict[str, dict[str, Any]]:
    drawings = tomllib.loads(Path(__file__).with_name("maps.toml").read_text("utf-8"))
    return {name: _map_data(spectators, **drawing) for name, drawing in drawings.items()}


def _map_data(spectators: bool, ground: str, deck: str | None = None) -> dict[str, Any]:
    west, east = _respawns(ground, "1", 0), _respawns(ground, "2", 180)
    mixed = [point for pair in zip(west, east, strict=True) for point in pair]
    surfaces = {GROUND_TILES[mark]: each for mark, each in SURFACES.items() if mark in ground}
    barrel = {"width": BARREL_SIZE, "height": BARREL_SIZE, "game": {"prop": "barrel"}}
    data = {
        "scale": SCALE,
        "step": STEP,
        "setId": "c1",
        "map": _grid(ground, GROUND_TILES),
        "layers": {"1": [0, 2, 3, *surfaces], "2": [1]},
        "physicsStatic": [1],
        "physicsDynamic": [
            {"position": corner, "angle": 0, **kind, "density": 1}
            for mark, kind in (("c", {"width": STEP, "height": STEP}), ("b", barrel))
            for corner in _corners(ground, mark)
        ],
        "respawns": {"team1": west, "team2": east} if spectators else {"players": mixed},
    }
    if surfaces:
        data["game"] = {"surfaces": {"0": {str(tile): each for tile, each in surfaces.items()}}}
    if deck:
        level = {"floor": [1, 2], "walls": [2], "layers": {"1": [1], "2": [2]}}
        data["levels"] = {"1": {"map": _grid(deck, DECK_TILES), **level}}
        data |= {"ramps": RAMPS, "levelHeight": STEP}
    return data


def _grid(drawing: str, tiles: dict[str, int]) -> list[list[int]]:
    return [[tiles.get(char, 0) for char in line] for line in drawing.splitlines()]


def _corners(drawing: str, mark: str) -> list[list[int]]:
    return [
        [column * STEP, row * STEP]
        for row, line in enumerate(drawing.splitlines())
        for column, char in enumerate(line)
        if char == mark
    ]


def _respawns(drawing: str, mark: str, degrees: int) -> list[list[int]]:
    """Nearest the middle first, since the first to spawn is most often alone on the team."""
    lines = drawing.splitlines()
    middle = (len(lines[0]) * STEP / 2, len(lines) * STEP / 2)
    points = [[x + STEP // 2, y + STEP // 2, degrees] for x, y in _corners(drawing, mark)]
    return sorted(points, key=lambda point: math.dist(point[:2], middle))
