"""A folder that cannot be run gets one line, with the command to type next."""

import json
import os
import shutil
import time

import pytest

from tests.local.stand_in import MANIFEST, needs_node, write_game
from vimp_tui import cli
from vimp_tui.local.built_game import BuiltGame, is_game
from vimp_tui.local.node_game import NodeGame

ENGINE = "node_modules/vimp-engine"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write_game(tmp_path / "my game"))
    return tmp_path / "my game"


async def refusal(capsys, *arguments):
    assert await cli.run(["swarm", "--fast", *(arguments or ["."])]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    return line


def touch(path, seconds_ahead):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.utime(path, (time.time() + seconds_ahead,) * 2)


@pytest.mark.parametrize(
    ("removed", "words"),
    [
        (["node_modules"], "vimp-engine is not installed; run `npm install`"),
        (["dist"], "does not exist; run `npm run core:build && npm run build`"),
        (["dist", "node_modules"], "run `npm install && npm run core:build && npm run build`"),
        (["dist/core-node"], "no Node core; run `npm run core:build && npm run build`"),
        (["dist/host.js"], "entries.host; run `npm run build`"),
        (["dist/core.wasm"], "entries.wasm; run `npm run build`"),
        (["dist", "package.json"], "is not a game"),
    ],
)
async def test_something_is_missing(folder, capsys, removed, words):
    for path in (folder / name for name in removed):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert words in await refusal(capsys)


async def test_advice_from_elsewhere_begins_with_cd(folder, capsys, monkeypatch):
    shutil.rmtree(folder / "node_modules")
    monkeypatch.chdir(folder.parent)
    assert f"run `cd '{folder}' && npm install`" in await refusal(capsys, "my game")


@pytest.mark.parametrize(
    ("source", "command"),
    [("src/rules.js", "npm run build"), ("core/src/lib.rs", "npm run core:build && npm run build")],
)
async def test_a_build_older_than_its_source(folder, capsys, source, command):
    touch(folder / source, 5)
    assert f"older than {source}; run `{command}`" in await refusal(capsys)


def test_an_editors_files_and_a_fresh_copy_are_not_a_stale_build(folder, caplog):
    touch(folder / "src/.rules.js.swp", 5)
    BuiltGame(folder).refuse_if_stale()
    assert not caplog.messages
    touch(folder / "src/rules.js", 5)
    touch(folder / "src/more.js", 5)
    BuiltGame(folder).refuse_if_stale()
    assert "unless the folder is a fresh copy" in caplog.text


async def test_no_node(folder, capsys, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))
    assert "not on PATH; install Node 20 or later" in await refusal(capsys)


@pytest.mark.slow
@needs_node
async def test_an_old_node(folder, capsys, monkeypatch):
    old = folder / "old.cjs"
    old.write_text("Object.defineProperty(process.versions, 'node', {value: '18.19.0'})")
    monkeypatch.setenv("NODE_OPTIONS", f'--require "{old}"')
    assert "Node 18.19.0 is too old; install Node 20" in await refusal(capsys)


@pytest.mark.slow
@needs_node
@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        (f"{ENGINE}/host/identity.js", None, "vimp-engine has no host/identity.js"),
        (f"{ENGINE}/host/identity.js", "", "has no createGuestIdentity in host/identity.js"),
        ("dist/manifest.json", json.dumps(MANIFEST | {"requires": ["warp"]}), "needs warp"),
    ],
    ids=["file", "function", "capability"],
)
async def test_an_engine_that_lacks_something(folder, capsys, file, text, words):
    (folder / file).unlink() if text is None else (folder / file).write_text(text)
    assert f"{words}; run `npm install --save-dev vimp-engine@latest" in await refusal(capsys)


@needs_node
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--map", "yrad"], "unknown map 'yrad' (did you mean 'yard'?)"),
        (["--set", "gravity=1"], "unknown setting 'gravity'"),
        (["--set", "maxPlayers=5"], "from 1 to 4, the game's limit"),
        (["--set", "roundTime=30"], "a plain number is in milliseconds"),
        (["--set", "roundTime=nan"], "roundTime"),
        (["--set", "friendlyFire=maybe"], "neither true nor false"),
        (["--set", "map=yard", "--map", "wilds"], "two maps are named"),
    ],
)
async def test_a_wrong_setting(folder, capsys, arguments, words):
    assert words in await refusal(capsys, ".", *arguments)


@pytest.mark.parametrize("name", [".", "dist", "dist/manifest.json"])
def test_a_game_has_three_names(folder, name):
    assert is_game(name)
    assert BuiltGame(folder / name).root == folder
    assert not is_game("localhost:3002")


@needs_node
def test_no_file_outside_the_build_is_served(folder):
    (folder / "dist/link").symlink_to(folder / "package.json")
    with NodeGame(folder) as game:
        assert game.served("/games/yard/core.wasm") == b"core"
        assert json.loads(game.served("/games/yard/maps/wilds")) == {"walls": 0.5}
        outside = "../package.json", f"{folder}/package.json", "link", "maps/../../package.json"
        for name in (*outside, "maps", "", "\0", "x" * 5000):
            assert game.served(f"/games/yard/{name}") is None, name


@needs_node
def test_a_dist_folder_may_be_a_link(tmp_path):
    dist = write_game(tmp_path / "game") / "dist"
    dist.symlink_to(dist.rename(tmp_path / "elsewhere"))
    with NodeGame(dist.parent) as game:
        assert game.for_guests().wasm == b"core"
