"""Turns a traced run into worlds to draw, through the same view that a live guest has."""

from typing import Any

import msgspec

from vimp_tui.local.built_game import BuiltGame
from vimp_tui.protocol import events
from vimp_tui.protocol.config import Config, read_config
from vimp_tui.protocol.frames import read_header
from vimp_tui.protocol.maps import read_map
from vimp_tui.scenario.sim.core_trace import CoreCall, Trace
from vimp_tui.world.events_to_world import View
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.state import World


def simulated_worlds(trace: Trace, built_game: BuiltGame) -> list[World]:
    """One for each frame of the participant who stayed longest. `trace` has whole frames."""
    longest: list[CoreCall] = max((calls for _, calls in trace.clients()), key=len, default=[])
    if not longest:
        return []
    new, *calls = longest
    config = _config(msgspec.json.decode(new.arguments[0]))
    view = View(Game(built_game.manifest, built_game.entry("wasm").read_bytes()))
    view.apply(events.Configured(0, config))
    worlds: list[World] = []
    now = 0.0
    for method, arguments in calls:
        if method == "set_map":
            view.apply(events.MapLoaded(now, read_map(arguments[0].encode()), bool(worlds)))
        elif method == "reset":
            view.apply(events.Cleared(now, [*config.snapshot]))
        else:
            now = arguments[1]
            view.apply(read_header(*arguments))
            worlds.append(view.look(now))
    view.close()
    return worlds


def _config(settings: dict[str, Any]) -> Config:
    """As much of CONFIG_DATA as the runner gave its client core."""
    engine, game = settings["engine"], settings["game"]
    prediction = {name: game.get(name, {}) for name in ("playerKeys", "models", "weapons")}
    raw = {
        "snapshot": engine["snapshot"]["keys"],
        "interpolation": engine["interpolation"],
        "prediction": prediction | {"timeStep": engine["timeStepMs"], "coreParams": game},
    }
    return read_config(msgspec.json.encode(raw))
