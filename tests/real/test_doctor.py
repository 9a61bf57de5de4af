"""Our verdicts against those of the real vimp-contract, on games as built and with faults."""

import asyncio
import contextlib
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.doctor.helpers import doctor, having

ALWAYS_JUDGED = {"C3", "C5", "C7", "D1", "D2", "D3"}

# Stands in for the host plugin, so that the server and vimp-contract load the same faulty game.
FAULTY_HOST = """
import plugin from './%s';
const game = plugin.gameConfig, form = plugin.authSchema, client = plugin.buildClientGameConfig();
const blocks = Object.values(game.snapshot);
%s
export default { ...plugin, buildClientGameConfig: () => client };
"""
# D1 cannot be planted: a host whose schema repeats an id does not start.
FAULTS = {
    "B9": "client.modules.vote.params.menu.push(['surrender', ['Give up', ['Yes']]]);",
    "C2": "delete client.parts.entitiesOnCanvas[Object.values(client.parts.gameSets)[0][0]];",
    "C3": "delete client.parts.gameSets[Object.keys(game.snapshot)[1]];",
    "C5": "client.modules.panel.fields.find(each => each.type === 'time').type = 'value';",
    "C7": "client.modules.controls.keySetList[0][77] = 'nextPlayer';",
    "C10": "delete form.elems.fieldsId;",
    "D2": "blocks.find(each => each.kind === 'indexed32').class = 'hot';",
    "D3": "blocks[0].fields.find(each => each.ty === 'u8').interp = 'lerp';",
    "E1": "Object.values(client.parts.sounds.sounds)[0].file = 'absent';",
    "E3": "client.parts.sounds.sounds = {};",
}


def engine_of(game):
    return (game / "node_modules/vimp-engine").resolve()


@contextlib.asynccontextmanager
async def serving(game, id):
    packages = engine_of(game).parent.parent / "node_modules"
    matrix = json.dumps([{"id": id, "package": os.path.relpath(game, packages)}])
    settings = {"VIMP_DEDICATED_GAME": id, "VIMP_MASTER_PORT": "0", "GAMES_MATRIX": matrix}
    server = await asyncio.create_subprocess_exec(
        *("node", engine_of(game) / "src/master/main.js"),
        env=os.environ | settings | {"NODE_ENV": "development"},
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        while not (
            port := re.search(rb"http://[\w.]+:(\d+)", line := await server.stdout.readline())
        ):
            assert line, "the server did not start"
        yield f"http://127.0.0.1:{int(port[1])}"
    finally:
        if server.returncode is None:
            server.kill()
        await server.wait()


async def compare(game, id, tmp_path):
    async with serving(game, id) as url:
        report = await doctor(tmp_path, url, "--quiet")
    contract = await asyncio.create_subprocess_exec(
        *("node", engine_of(game) / "bin/vimp-contract.js", "--game", game, "--json"),
        stdout=asyncio.subprocess.PIPE,
    )
    theirs = {each["id"]: each for each in json.loads((await contract.communicate())[0])["results"]}
    ours = {id: each for id, each in report["rules"].items() if each["status"] != "skip"}
    print(" ".join(f"{id}:{each['status']}/{theirs[id]['status']}" for id, each in ours.items()))
    assert set(ours) >= ALWAYS_JUDGED
    for id, each in ours.items():
        assert each["status"] == theirs[id]["status"], (each, theirs[id])
    for id, each in theirs.items():
        assert [report["rules"][id][key] for key in ("name", "level")] == [
            each["name"],
            each["level"],
        ]
    return report


def plant(game, copy, faults):
    shutil.copytree(game / "dist", copy / "dist")
    shutil.copy(game / "package.json", copy)
    (copy / "node_modules").symlink_to(game / "node_modules")
    manifest = json.loads((copy / "dist/manifest.json").read_text())
    base, _, host = manifest["entries"]["host"].rpartition("/")
    (copy / "dist/faulty.js").write_text(FAULTY_HOST % (host, "\n".join(faults)))
    manifest["entries"]["host"] = f"{base}/faulty.js"
    (copy / "dist/manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("id", ["tanks", "snakes"])
async def test_a_game_as_built(id, game_dir, tmp_path):
    report = await compare(Path(game_dir(id)), id, tmp_path)
    assert report["steps"]["first_frame"]["status"] == "pass"
    assert report["passed"]


@pytest.mark.parametrize("rules", ["B9 C3 C5 D3 E1", "C2 C7 C10 D2 E3"])
async def test_planted_faults(rules, game_dir, tmp_path):
    plant(Path(game_dir("snakes")), tmp_path / "game", [FAULTS[id] for id in rules.split()])
    report = await compare(tmp_path / "game", "snakes", tmp_path)
    assert set(having("fail", report["rules"])) - {"C6"} == set(rules.split())  # C6 is snakes' own
    assert not report["passed"]


async def test_every_step_of_a_lobby(lobby_room, tmp_path):
    way = lobby_room("tanks")
    options = "--room", way["room"], "--ca", way["ca"], "--dev-login", way["dev_login"]
    report = await doctor(tmp_path, way["target"], *options)
    assert having("pass", report["steps"]) == list(report["steps"])
    assert set(having("pass", report["rules"])) >= ALWAYS_JUDGED
    assert report["passed"]


@pytest.mark.parametrize(("game", "maps"), [("tanks", "pass"), ("snakes", "skip")])
async def test_a_games_folder_is_judged_by_its_own_contract(game_dir, tmp_path, game, maps):
    report = await doctor(tmp_path, game_dir(game))
    assert having("fail", report["steps"]) == [] and report["warnings"] == []
    assert report["steps"]["first_frame"]["status"] == "pass"
    assert {"A1", "B1", "C1"} <= set(having("pass", report["rules"]))
    assert having(maps, report["maps"]) == ["spawn_points", "border"]
