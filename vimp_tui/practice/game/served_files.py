"""Builds what guests get of the game: manifest, core, config, form and maps."""

import hashlib
import json
from pathlib import Path
from typing import Any

import msgspec

from vimp_tui.practice.game.maps import load_maps
from vimp_tui.practice.options import Options
from vimp_tui.protocol.schema import Schema

GAME_ID = "practice"
PACKAGE_VERSION = "1.0.0"
ASSETS = f"/games/{GAME_ID}/{PACKAGE_VERSION}/"
CORE_PATH = Path(__file__).parents[1] / "core" / "core.wasm"
_CONFIG_PATH = Path(__file__).with_name("config.json")

SETTINGS: dict[str, Any] = json.loads(_CONFIG_PATH.read_bytes())
SCHEMA = msgspec.convert(SETTINGS["snapshot"], Schema)

NAME_FIELD = {
    "name": "name",
    "value": "",
    "options": {
        "control": "text",
        "label": "Name",
        "validator": "isValidName",
        "storage": "playerName",
        "required": True,
        "maxlength": 15,
    },
}


class PracticePackage:
    """This is the practice game as it is served under the room's options."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.teams = (
            {"team1": 1, "team2": 2, "spectators": 3} if options.spectators else {"players": 1}
        )
        self.maps = load_maps(options.spectators)
        self.config = self._config()
        self.form = _form()
        self.core = CORE_PATH.read_bytes()
        self.manifest = self._manifest() | core_entries(self.core)

    def _config(self) -> dict[str, Any]:
        config: dict[str, Any] = json.loads(_CONFIG_PATH.read_bytes())
        stat, vote = (config["modules"][name]["params"] for name in ("stat", "vote"))
        vote["time"] = round(self.options.vote_time * 1000)
        if not self.options.spectators:
            del vote["templates"]["teamChange"], vote["menu"][0]
        if self.options.leaderboard:
            stat.update(mode="leaderboard", period="day", limit=10, columns=["#", "name", "score"])
            return config
        stat["bodies"] = {str(number): team for team, number in self.teams.items()}
        stat["heads"] = {key: team for key, team in stat["bodies"].items() if team != "spectators"}
        stat["sortList"] = {team: [[2, True], [3, False]] for team in stat["heads"].values()}
        return config

    def _manifest(self) -> dict[str, Any]:
        options = self.options
        ranked = ["stat.leaderboard", "accolades"] if options.leaderboard else []
        return {
            "id": GAME_ID,
            "engineApi": 4,
            "title": "Practice",
            "packageVersion": PACKAGE_VERSION,
            "requires": ["map.layers", *ranked],
            "assetsBase": ASSETS,
            "mapsBase": f"{ASSETS}maps",
            "maps": {"version": _digest(json.dumps(self.maps).encode()), "list": list(self.maps)},
            "roomDefaults": {
                "maxPlayers": options.size,
                "roundTime": round(options.round_time * 1000),
                "mapTime": round(options.map_time * 1000),
                "friendlyFire": not options.spectators,
                "map": options.map,
            },
            "roomForm": [],
        }


def core_entries(core: bytes) -> dict[str, Any]:
    """The manifest's version and address of a core. Guests cache by both, so both follow it."""
    version = _digest(core)
    return {"version": version, "entries": {"wasm": f"{ASSETS}assets/core-{version}.wasm"}}


def _form() -> dict[str, Any]:
    models = [{"value": "m1", "label": "Tank"}, {"value": "m2", "label": "Scout"}]
    select = {"control": "select", "label": "Model", "options": models, "storage": "model"}
    controls = [
        {"keys": "w, a, s, d", "text": "drive"},
        {"keys": "j", "text": "fire"},
        {"keys": "n, p", "text": "watch the next or previous player"},
        {"keys": "/bot <count>", "text": "set the number of opponents"},
    ]
    return {
        "elems": {
            "authId": "auth",
            "errorId": "auth-error",
            "enterId": "auth-enter",
            "fieldsId": "auth-fields",
        },
        "params": [{"name": "model", "value": "m1", "options": select}],
        "texts": {"title": "Practice", "sections": [{"heading": "Controls", "lines": controls}]},
    }


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
