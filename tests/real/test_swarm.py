"""Swarms on the real engine.

The tanks room on the lobby must hold 8, and change its round and its map within 3 minutes. The
dedicated tanks server must have `maxPlayers` 8. Two more variables name a tanks server that the
tests may pause, and that the last one kills: VIMP_REAL_EXPENDABLE and VIMP_REAL_EXPENDABLE_PID.
"""

import asyncio
import json
import os
import re
from pathlib import Path

import psutil
import pytest

from tests.shared_helpers import ROOT, vimp_tui
from tests.swarm.helpers import started, until
from vimp_tui.capture import CaptureReader, read_events
from vimp_tui.protocol import events
from vimp_tui.scenario.format import read_scenario
from vimp_tui.scenario.sim.vimp_sim import VimpSim

# The plans in the manual, so that they are known to find what it says.
_PLANS = re.findall(
    r"```toml\n(.*?)```", (ROOT / "docs/guides/soaking.md").read_text("utf-8"), re.S
)
CHURN, BURST, LATE_JOIN = _PLANS[-3:]


@pytest.fixture
def expendable(dedicated):
    return dedicated("expendable"), psutil.Process(int(os.environ["VIMP_REAL_EXPENDABLE_PID"]))


def failed_checks(result):
    return {each["name"]: each["reason"] for each in result["checks"] if each["status"] == "fail"}


async def swarm(*arguments):
    done = await vimp_tui("swarm", *arguments, "--json", "-")
    result = json.loads(done.out)
    print(f"exit {done.code}: {result['reason']}; {result['bots']}, {result['frames']}")
    assert done.code == result["exit_code"]
    return result


async def run_plan(target, text, folder, *flags):
    (folder / "plan.toml").write_text(text)
    return await swarm(target, "--plan", folder / "plan.toml", *flags)


@pytest.mark.timeout(900)
async def test_seven_bots_play_three_minutes_and_their_scenarios_run(
    lobby_room, game_dir, tmp_path
):
    where, runner = lobby_room("tanks"), VimpSim(Path(game_dir("tanks")))
    result = await swarm(
        *(where["target"], "--room", where["room"], "--dev-login", where["dev_login"]),
        *("--ca", where["ca"], "--name", "Soak", "-n", 7, "--for", "3m", "--record", tmp_path),
        *("--bot", "hunter", "--bot", "wander"),
    )
    assert result["bots"] == {"started": 7, "joined": 7, "failed": 0}
    assert failed_checks(result) == {}
    capture, *scenarios = map(Path, result["recordings"])
    seen = [event for _, _, event in read_events(CaptureReader(capture), only={0})]
    rounds = sum(isinstance(e, events.Announced) and e.kind == "round_start" for e in seen)
    maps = sum(isinstance(event, events.MapLoaded) for event in seen)
    print(f"{rounds} round starts on {maps} maps")
    assert rounds > 2 * maps  # two follow each map load
    assert len(scenarios) == maps >= 2
    for path in scenarios:
        outcome = await asyncio.to_thread(runner.run, read_scenario(path))
        print(path.name, outcome.verdict, outcome.failed)
        assert outcome.crash is None
        assert outcome.invariants
        # The engine sends a short row to whoever joins while a tank exists.
        assert set(outcome.failed) <= {"fieldWidths"}


@pytest.mark.parametrize(("who", "code"), [("server", 1), ("generator", 4)])
async def test_a_pause_of_two_seconds_is_laid_at_the_right_door(expendable, tmp_path, who, code):
    target, server = expendable
    arguments = target, "-n", 4, "--for", "15s", "--json", tmp_path / "r.json"
    async with started(*arguments, "--known-fault", "fieldWidths", "--quiet") as process:
        for _ in range(7):
            await until(process, lambda event: event.get("values", {}).get("bots") == 4)
        paused = server if who == "server" else psutil.Process(process.pid)
        paused.suspend()
        try:
            await asyncio.sleep(2)
        finally:
            paused.resume()
        await process.communicate()
    result = json.loads((tmp_path / "r.json").read_text())
    print(f"exit {process.returncode}: {result['reason']}", [s["text"] for s in result["slow"]])
    assert [each["who"] for each in result["slow"] if each["worst_ms"] > 1500] == [who]
    assert process.returncode == code


async def test_polite_churn_does_no_harm(expendable, tmp_path):
    target, server = expendable
    plan = CHURN.replace(", abrupt = true", "").replace("3m", "20s").replace("127.0.0.", "127.0.1.")
    result = await run_plan(target, plan, tmp_path, "--known-fault", "fieldWidths")
    assert result["counters"]["joins"] > 70
    assert failed_checks(result) == {}
    assert server.status() != psutil.STATUS_ZOMBIE


async def test_a_burst_overfills_the_room(dedicated, tmp_path):
    result = await run_plan(dedicated("tanks"), BURST, tmp_path, "--source", "127.0.0.2")
    assert "in a room of 8" in failed_checks(result)["roomSize"]


async def test_a_late_snake_never_spawns(dedicated, tmp_path):
    result = await run_plan(dedicated("snakes"), LATE_JOIN, tmp_path)
    assert "Bot3" in failed_checks(result)["playersSpawn"]


@pytest.mark.timeout(300)
async def test_abrupt_churn_kills_the_server(expendable, tmp_path):
    result = await run_plan(expendable[0], CHURN, tmp_path)
    print(f"after {result['counters']['joins']} joins")
    assert result["reason"].startswith("serverAlive")
