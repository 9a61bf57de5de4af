"""Matches that stand still: a passive guest on a stopped clock, and a world made by hand."""

import json
import math
from array import array

import msgspec

from vimp_tui.guest import Guest
from vimp_tui.protocol import events
from vimp_tui.tui.match import MatchLog
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.profile import Profile
from vimp_tui.world.state import Effect, World
from vimp_tui.world.terrain import Terrain

NOW = 10_000.0
POINTS = [f"p{index}{axis}" for index in range(6) for axis in "xy"]
FIELDS = {
    "tank": ("indexed8", "x y angle turret team alive level"),
    "shot": ("list16", "x y endX endY"),
    "blast": ("list16", "x y radius"),
    "mine": ("indexed32", "x y"),
    "gem": ("indexed32", "x y value color"),
    "crate": ("indexed32", "x y angle"),
    "snake": ("indexed8", f"{' '.join(POINTS)} angle radius color"),
}
ENTITIES = {
    "tank": {"role": "actor", "shape": "box", "gun": "turret", "length": 12, "width": 9},
    "shot": {"role": "shot", "shape": "line"},
    "blast": {"role": "blast"},
    "mine": {"role": "hazard", "shape": "box", "length": 8, "width": 8},
    "gem": {"role": "pickup"},
    "crate": {"role": "body", "shape": "box", "length": 24, "width": 16},
    "snake": {"role": "actor", "shape": "chain", "points": POINTS},
}
KEYS = {"87": "forward", "83": "back", "65": "left", "68": "right", "74": "fire", "82": "respawn"}
TEAMS = {
    "columns": ["names", "status", "score", "deaths", "latency"],
    "heads": {"1": "team1", "2": "team2"},
    "bodies": {"1": "team1", "2": "team2", "3": "spectators"},
    "sortList": {"team1": [[2, True]], "team2": [[2, True]]},
}
LEADERBOARD = {
    "mode": "leaderboard",
    "period": "day",
    "limit": 3,
    "columns": ["#", "snake", "best"],
}
COMMANDS = [{"keys": "/bot <count>", "text": "add bots"}, {"keys": "/nr", "text": "a new round"}]
FORM = {"params": [], "texts": {"sections": [{"lines": COMMANDS}]}}
GROUND = """
##########################
#........................#
#..,,,,......####........#
#..,,,,......####........#
#........................#
#....##.............#....#
#....##.............#....#
#...................#....#
#........>>....<<........#
#........>>....<<........#
#........................#
#...........##...........#
#...........##...........#
##########################
"""
TANKS = {
    "1": (200, 110, 0.3, -0.55, 1, 1, 0),
    "2": (130, 160, -0.8, 0, 1, 1, 0),
    "3": (290, 87, 3.1, 0, 2, 1, 0),
    "4": (470, 190, 2, 0, 2, 1, 0),
    "5": (260, 160, 1, 0, 2, 0, 0),
}
NAMES = {"1": ("Ann", 1), "2": ("Bob", 1), "3": ("Cat", 2), "4": ("Dan", 2), "5": ("Eve", 2)}


class StillView:
    """A view that always shows the same rows."""

    core = None

    def __init__(self, profile, rows, effects):
        self.profile, self.rows, self.effects = profile, rows, effects
        self.schema, self.terrain = {}, None

    def apply(self, event):
        if isinstance(event, events.Configured):
            self.schema = event.config.snapshot
        elif isinstance(event, events.MapLoaded):
            self.terrain = Terrain(event.map, self.profile.arena == "disc")

    def look(self, now):
        rows = {
            key: {id: array("d", row) for id, row in by_id.items()}
            for key, by_id in self.rows.items()
        }
        effects = [each._replace(row=array("d", each.row)) for each in self.effects]
        return World(now, self.schema, self.profile, self.terrain, (0, 0), rows, effects)

    def close(self):
        pass


def config(stat):
    snapshot = {
        key: {
            "id": id,
            "kind": kind,
            "class": "event",
            "fields": [{"name": name, "ty": "f32"} for name in names.split()],
        }
        for id, (key, (kind, names)) in enumerate(FIELDS.items())
    }
    fields = [("health", "bar"), ("shells", "weapon"), ("mines", "weapon"), ("time", "time")]
    modules = {
        "controls": {"keySetList": [{"78": "nextPlayer", "80": "prevPlayer"}, KEYS]},
        "canvasManager": {"canvases": {"main": {"baseScale": "5:1"}}},
        "panel": {
            "keys": {name: name for name, _ in fields} | {"wa": "activeWeapon"},
            "fields": [{"name": name, "type": kind} for name, kind in fields],
        },
        "stat": {"params": stat},
    }
    return {"snapshot": snapshot, "modules": modules, "gameInform": {"list": ["{0} WINS!"]}}


def map_data(layered):
    lines = GROUND.split()
    tiles = [[".#,><".index(char) for char in line] for line in lines]
    data = {"map": tiles, "step": 20, "physicsStatic": [1], "respawns": {"team1": [[0, 0]]}}
    if layered:
        deck = [[0] * len(lines[0]) for _ in lines]
        for row in range(7, 11):
            deck[row][11:15] = [1 if row in (8, 9) else 2] * 4
        data["levels"] = {"1": {"map": deck, "floor": [1, 2], "walls": [2]}}
        data["ramps"] = [{"tile": 3, "dir": "east"}, {"tile": 4, "dir": "west"}]
    return data


def receive(match_log, port, payload):
    match_log.guest.receive(json.dumps([port, payload]))
    assert not match_log.guest.closed, match_log.guest.closed


def make_match(rows, effects=(), *, camera, arena="grid", stat=TEAMS, layered=False, playing=True):
    """The match log of a guest called Ann, whose id is 1."""
    moves = ("forward", "back", "left", "right", "fire") if arena == "grid" else ("left", "right")
    steering = {move: move for move in (*moves, "respawn")}
    settings = {"version": 1, "arena": arena, "entities": ENTITIES, "steering": steering}
    profile = msgspec.convert(settings, Profile)
    view = StillView(profile, rows, [Effect(key, row, NOW - age) for key, row, age in effects])
    guest = Guest(
        Game({"id": "x"}, b"", profile), "Ann", view=view, clock=lambda: NOW, passive=True
    )
    match_log = MatchLog(guest)
    table = [[id, team, [name, "", int(id) % 3, 1, 20]] for id, (name, team) in NAMES.items()]
    heads = [[1, [2, "", 3, 2, ""]], [2, [3, "", 3, 3, ""]]]
    for port, payload in [
        *enumerate([config(stat), FORM, None, map_data(layered), [{}]]),
        (14, [[*table, ["6", 3, ["Fay", "", 0, 0, 41]]], heads, True]),
        (13, ["health:65", "shells:180", "mines:4", "wa:shells", "time:83"]),
        (17, int(playing)),
    ]:
        receive(match_log, port, payload)
    player = events.Player(1, 0, (0,) * 8, False) if playing else None
    guest._machine.frame = events.Frame(NOW, 1, 0, camera, False, None, player, b"", 0)
    return match_log


def battle(tanks=TANKS, follow="1", **options):
    rows = {
        "tank": tanks,
        "crate": {"a": (120, 70, 0.5)},
        "mine": {"a": (160, 185)},
        "gem": {"a": (60, 160, 1, 0), "b": (340, 150, 9, 1)},
    }
    effects = [("shot", (284, 87, 150, 60), 60), ("blast", (330, 175, 30), 170)]
    match_log = make_match(rows, effects, camera=tanks[follow][:2], **options)
    receive(match_log, 15, "s:4:Bob,Eve")
    receive(match_log, 15, ["behind you", "Bob", 1])
    receive(match_log, 6, "bombPlanted")
    return match_log


def snakes(**options):
    def snake(x, y, angle, bend, radius, color):
        points = []
        for index in range(6):
            points += x, y
            x, y = x - 22 * math.cos(angle + bend * index), y - 22 * math.sin(angle + bend * index)
        return *points, angle, radius, color

    rows = {
        "snake": {
            "1": snake(300, 130, -0.4, 0.35, 5, 1),
            "2": snake(200, 70, 2.6, -0.3, 7, 2),
            "3": snake(290, 205, 3.1, 0.2, 4, 4),
        },
        "gem": {str(n): (170 + n * 53 % 190, 50 + n * 37 % 170, n % 7, n) for n in range(14)},
    }
    return make_match(rows, camera=(300, 130), arena="disc", **options)
