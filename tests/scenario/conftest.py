"""These tests run fake_vimp_sim.py in place of the real `vimp-sim`, which needs the engine."""

import asyncio
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.capture.helpers import frames, recording_session
from tests.scenario import fake_vimp_sim
from tests.shared_helpers import Finished, practice_room
from vimp_tui import cli
from vimp_tui.practice.game.served_files import CORE_PATH
from vimp_tui.scenario.sim import vimp_sim
from vimp_tui.scenario.sim.vimp_sim import VimpSim


@pytest.fixture(autouse=True)
def _no_other_runner(monkeypatch):
    monkeypatch.delenv("VIMP_SIM", raising=False)


@pytest.fixture(scope="session")
def game(tmp_path_factory):
    """The practice game as a built game's folder, with the stand-in in its node_modules."""
    folder = tmp_path_factory.mktemp("game")
    dist, tools = folder / "dist", folder / "node_modules" / ".bin"
    dist.mkdir()
    tools.mkdir(parents=True)
    shutil.copy(CORE_PATH, dist / "core.wasm")
    (dist / "host.js").touch()
    (dist / "core.js").touch()
    manifest = {
        "id": "practice",
        "assetsBase": "/games/practice/",
        "entries": {
            "wasm": "/games/practice/core.wasm",
            "host": "/games/practice/host.js",
            "wasmNode": "./core.js",
        },
        "maps": {"list": ["yard", "maze", "bridge"]},
    }
    (dist / "manifest.json").write_text(json.dumps(manifest))
    script = Path(__file__).with_name("fake_vimp_sim.py")
    (tools / "vimp-sim").write_text(f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n')
    (tools / "vimp-sim").chmod(0o755)
    return folder


@pytest.fixture(autouse=True)
def runner_in_this_process(monkeypatch):
    """A test file turns this off by defining an empty fixture of the same name."""
    replacement = SimpleNamespace(**vars(subprocess) | {"run": fake_vimp_sim.run_in_this_process})
    monkeypatch.setattr(vimp_sim, "subprocess", replacement)


@pytest.fixture
def runner(game):
    return VimpSim(game)


@pytest.fixture
def command(capsys):
    """`await command("sim", ...)` runs `vimp-tui scenario sim ...` in this process."""

    async def run(*arguments):
        code = await cli.run(["scenario", *map(str, arguments)])
        return Finished(code, *capsys.readouterr())

    return run


async def drive_at_random(guest, seed, inputs):
    rng = random.Random(seed)
    guest.press("forward")
    for _ in range(inputs):
        await frames(guest, rng.randint(1, 3))
        await asyncio.sleep(rng.uniform(0, 0.03))
        key = rng.choice(["left", "right", "back"])
        if rng.random() < 0.2:
            guest.aim(rng.uniform(0, 600), rng.uniform(0, 400))
        else:
            (guest.release if key in guest.held else guest.press)(key)
    await frames(guest, 5)


async def record_duel(folder):
    async with (
        practice_room(opponents=0, seed=1) as room,
        recording_session(room.url, folder) as session,
    ):
        ann = await session.join("Ann", team="team1")
        bob = await session.join("Bob", team="team2", shared=True)
        await frames(bob, 5)
        ann.say("good luck")
        await asyncio.gather(drive_at_random(ann, 1, 30), drive_at_random(bob, 2, 30))
    return session.recorder.paths[0]


@pytest.fixture(scope="session")
def duel(tmp_path_factory):
    """A capture of two tanks that drive at random in the practice room, over WebRTC."""
    return asyncio.run(record_duel(tmp_path_factory.mktemp("duel")))
