"""Lays out a game's folder with a stand-in engine and game, for the tests of the Node side."""

import json
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
MANIFEST = {
    "id": "yard",
    "assetsBase": "/games/yard/",
    "entries": {
        "host": "/games/yard/host.js",
        "wasm": "/games/yard/core.wasm",
        "wasmNode": "./core-node/core.js",
    },
    "maps": {"list": ["yard", "wilds"]},
    "roomDefaults": {"maxPlayers": 4, "map": "yard"},
}
ENGINE_EXPORTS = {
    "lib/gamePlugin.js": "checkPluginCompatibility",
    "lib/createHostRuntime.js": "createHostRuntime",
    "lib/offlinePlayerData.js": "offlinePlayerData",
    "host/identity.js": "createGuestIdentity",
    "host/PortMachine.js": "PortMachine as default",
    "devtools/VirtualClock.js": "VirtualClock as default",
    "devtools/resetHostSingletons.js": "resetHostSingletons",
}

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not on PATH")


def write_game(root: Path) -> Path:
    files = {
        "package.json": '{"type": "module"}',
        "src/rules.js": "",
        "dist/manifest.json": json.dumps(MANIFEST),
        "dist/host.js": (HERE / "game.mjs").read_text(),
        "dist/core.wasm": "core",
        "dist/core-node/core.js": "",
        "dist/maps/yard.json": '{"walls": 1, "respawns": {"red": [[1, 1, 0]]}}',
        "dist/maps/wilds.json": '{"walls": 0.5}',
        "node_modules/vimp-engine/package.json": '{"type": "module"}',
        "node_modules/vimp-engine/engine.js": (HERE / "engine.mjs").read_text(),
    }
    for file, name in ENGINE_EXPORTS.items():
        files[f"node_modules/vimp-engine/{file}"] = f"export {{ {name} }} from '../engine.js';"
    for file, text in files.items():
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_text(text)
    return root
