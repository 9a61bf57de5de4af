"""Scenarios against the real `vimp-sim`, and against real servers.

VIMP_REAL_DOOMED_TANKS names one more dedicated tanks server, which a test here kills.
"""

import asyncio
import json
import random

import pytest

from tests.capture.helpers import frames, recording_session
from tests.shared_helpers import ROOT, SHARED, needs_shared, vimp_tui
from vimp_tui import connect

GOOD = sorted((SHARED / "scenarios").glob("*.json"))


async def result(*arguments):
    done = await vimp_tui("scenario", *arguments, "--json", "-")
    assert done.out, done.err
    return done.code, json.loads(done.out)


def failed(simulated):
    return [each["name"] for each in simulated["invariants"] if each["status"] == "fail"]


@needs_shared
@pytest.mark.parametrize("file", GOOD, ids=lambda file: file.stem)
async def test_a_games_own_scenario_passes_check_and_drives(file, dedicated, game_dir):
    game = file.stem.partition("-")[0]
    code, checked = await result("check", file, "--game", game_dir(game))
    assert (code, checked["problems"]) == (0, [])
    code, driven = await result("drive", file, dedicated(game))
    if "/bot" in file.read_text():  # built-in bots would outstay us, and spoil the room for others
        async with connect(dedicated(game)) as guest:
            guest.say("/bot 0")
            await frames(guest, 10)
    assert code == 0
    ops = json.loads(file.read_text())["timeline"]
    assert driven["played"] + sum(driven["skipped"].values()) == len(ops)
    assert driven["skipped"].keys() <= {"the guest had no actor"}


@needs_shared
@pytest.mark.parametrize(
    ("name", "invariants", "error"),
    [
        ("snakes-aim-nan", ["finiteValues"], None),
        ("tanks-drift", ["predictionDrift"], None),
        ("tanks-leave-last", ["panelContract"], None),
        ("tanks-unknown-key", ["keyBindings"], None),
        ("tanks-spawn-then-leave", [], "pendingChanges"),
        ("tanks-vote-unknown-team", [], "length"),
    ],
)
async def test_a_failing_scenario_gets_its_verdict(name, invariants, error, game_dir):
    file = SHARED / "scenarios" / "failing" / f"{name}.json"
    code, simulated = await result("sim", file, "--game", game_dir(name.partition("-")[0]))
    assert (code, failed(simulated)) == (1, invariants)
    assert simulated["verdict"] == ("crashed" if error else "failed")
    assert not error or error in simulated["crash"]["error"]


async def test_our_sample_passes_and_is_deterministic(game_dir):
    sample = ROOT / "recordings" / "tanks.scenario.json"
    code, simulated = await result("sim", sample, "--game", game_dir("tanks"), "--determinism")
    assert (code, simulated["invariants"][-1]["status"]) == (0, "pass")


@pytest.mark.parametrize("game", ["tanks", "snakes"])
async def test_a_lone_player_replays_exactly(game, dedicated, game_dir, tmp_path):
    rng = random.Random(1)
    async with recording_session(dedicated(game), tmp_path) as session:
        guest = await session.join("Ann")
        await frames(guest, 10)
        keys = [name for name in ("forward", "left", "right", "gunLeft") if name in guest.actions]
        for _ in range(40):
            await asyncio.sleep(rng.uniform(0, 0.15))
            key = rng.choice(keys)
            (guest.release if key in guest.held else guest.press)(key)
    capture, file = session.recorder.paths[0], tmp_path / "match.json"
    await result("export", capture, "-o", file, "--game", game_dir(game))
    code, simulated = await result("sim", file, "--game", game_dir(game), "--against", capture)
    assert (code, simulated["against"]["parts_at_tick"]) == (0, None)
    assert len(simulated["against"]["errors"]) > 60


@pytest.mark.timeout(1200)
async def test_churn_kills_a_server_and_shrinks_to_three_ops(dedicated, game_dir, tmp_path):
    plan = tmp_path / "churn.toml"
    sources = [f"127.0.0.{number}" for number in range(2, 8)]
    stage = '{ bots = 4, hold = "5m", churn = 900, abrupt = true }'
    plan.write_text(f"version = 1\nsources = {sources}\nstages = [{stage}]")
    done = await vimp_tui("swarm", dedicated("doomed_tanks"), "--plan", plan, "--record", tmp_path)
    assert done.code == 1
    code, shrunk = await result("shrink", *tmp_path.glob("*.mcap"), "--game", game_dir("tanks"))
    assert (code, shrunk["needs_its_tick"]) == (0, True)
    assert "pendingChanges" in shrunk["crash"]["error"]
    assert shrunk["ops"] <= 3
