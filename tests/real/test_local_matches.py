"""Local matches of the built games, against the engine's own runner. They need no server.

VIMP_REAL_SCAFFOLD_DIR is a built game that `create-vimp-game` made, with no changes.
"""

import json
import subprocess
from pathlib import Path

import pytest

from tests.swarm.helpers import run_command
from vimp_tui import Match
from vimp_tui.capture import CaptureReader

GAMES = ["tanks", "snakes", "scaffold"]
# In tanks 0.13, this invariant fails whenever a guest joins while a tank exists.
KNOWN_FAULTS = {"tanks": {"fieldWidths"}}


def fnv1a(data):
    hash = 0x811C9DC5
    for byte in data:
        hash = (hash ^ byte) * 0x01000193 & 0xFFFFFFFF
    return hash


def assert_the_runner_agrees(game, folder):
    (capture,) = folder.glob("*.mcap")
    scenario, output = capture.with_suffix(".scenario.json"), folder / "runner.json"
    script = Path(__file__).with_name("runner_hashes.mjs")
    subprocess.run(["node", script, game, scenario, output], check=True)
    data = (getattr(record, "data", None) for record in CaptureReader(capture).records())
    hashes = [fnv1a(each) for each in data if isinstance(each, bytes)]
    assert len(hashes) > 1000
    report = json.loads(output.read_text())
    saved = json.loads(scenario.read_text())
    assert hashes == report["hashes"]
    assert set(report["failed"]) <= KNOWN_FAULTS.get(saved["meta"]["game"], set())


@pytest.mark.parametrize("game", GAMES)
def test_a_tests_match_replays_frame_for_frame(game_dir, game, tmp_path):
    with Match(game_dir(game), seed=4, record=tmp_path) as match:
        ann = match.join("Ann")
        for name in "Bob", "Cy", "Di":
            match.join(name, bot="hunter")
        match.run(3)
        ann.say("hello")
        match.attach(ann, "wander")
        match.run(3)
        match.leave(match.guests[1])
        match.join("Eve", bot="hunter")
        match.run(5)
    assert_the_runner_agrees(game_dir(game), tmp_path)


@pytest.mark.parametrize("game", GAMES)
async def test_a_fast_swarm_replays_frame_for_frame(game_dir, game, tmp_path, capsys):
    bots = "-n", 6, "--bot", "hunter", "--bot", "hunter", "--bot", "chatter", "--churn", 20
    arguments = "--fast", "--for", "12s", "--record", tmp_path, "--no-default-thresholds"
    done = await run_command(capsys, game_dir(game), *bots, *arguments)
    assert done.code == 0, done
    assert_the_runner_agrees(game_dir(game), tmp_path)


def test_a_hit_costs_25(game_dir):
    with Match(game_dir("scaffold")) as match:
        ann, bob = match.join("Ann", team="team1"), match.join("Bob", team="team2")
        match.run(1)
        ann.press("fire")
        match.run(1)
        assert bob.panel["hp"] == 75


def test_spawn_points_are_in_the_worlds_units(game_dir):
    with Match(game_dir("tanks"), map="canopy") as match:
        x, y, _ = match.join("Ann").map.respawns["team2"][1]
    with Match(game_dir("tanks"), map="canopy", spawn_points={"team1": [(x, y)]}) as match:
        ann = match.join("Ann", team="team1")
        actor = match.until(lambda: match.world.actors.get(ann.id))
        assert (actor.x, actor.y) == pytest.approx((x, y), abs=0.1)
