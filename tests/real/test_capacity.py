"""Capacity and leaks on the built games, and on the scaffold's game with planted faults."""

import json
import shutil
from pathlib import Path

import pytest

from tests.swarm.helpers import run_command

# This wraps the host's plugin, so that `PLANTED` runs with the context of each match.
WRAPPER = """
import plugin from './unchanged-host.js';
export default {
  ...plugin,
  createModules(context) {
    const { participants, coreAdapter } = context;
    const before = (object, name, action) => {
      const method = object[name].bind(object);
      object[name] = (...values) => (action(), method(...values));
    };
    PLANTED;
    return plugin.createModules(context);
  },
};
"""
LEAK = "const kept = []; before(%s, () => kept.push(new Array(25000).fill(1.5)))"
# Five players need 7 ms of each step's 8.33, and six need 8.4.
STEP_COST = """before(coreAdapter, 'updateData', () => {
  const start = process.cpuUsage();
  const spent = () => Object.values(process.cpuUsage(start)).reduce((a, b) => a + b);
  while (spent() < participants.getHumans().length * 1400);
})"""
SEARCH = "--find-capacity", "--for", "2s", "--bot", "idle"


@pytest.fixture
def planted(game_dir, tmp_path):
    def copy_with(code, size=8):
        source, game = Path(game_dir("scaffold")), tmp_path / "game"
        shutil.copytree(source / "dist", game / "dist")
        shutil.copy(source / "package.json", game)
        (game / "node_modules").symlink_to(source / "node_modules")
        (host,) = (game / "dist").glob("host-*.js")
        unchanged = host.read_text().replace("maxPlayers:8", f"maxPlayers:{size}")
        host.with_name("unchanged-host.js").write_text(unchanged)
        host.write_text(WRAPPER.replace("PLANTED", code))
        manifest = json.loads((game / "dist/manifest.json").read_text())
        manifest["roomDefaults"]["maxPlayers"] = size
        (game / "dist/manifest.json").write_text(json.dumps(manifest))
        return game

    return copy_with


async def swarm(capsys, *arguments):
    return json.loads((await run_command(capsys, *arguments, "--fast", "--json", "-"))[1])


@pytest.mark.parametrize(
    ("code", "size", "holds", "limit"),
    [("", 8, 8, "room_size"), ("", 32, 16, "spawn_points"), (STEP_COST, 8, 5, "host_step")],
    ids=["room size", "spawn points", "step cost"],
)
async def test_the_limit_of_the_scaffolds_game(planted, capsys, code, size, holds, limit):
    result = await swarm(capsys, planted(code, size), *SEARCH)
    assert (result["capacity"]["holds"], result["capacity"]["limit"]) == (holds, limit)
    assert result["passed"], result["reason"]


async def test_a_room_is_not_overfilled_by_bots_that_connect_at_once(game_dir, capsys):
    result = await swarm(capsys, game_dir("scaffold"), *SEARCH, "--set", "maxPlayers=3")
    assert (result["passed"], result["capacity"]["holds"]) == (True, 3)


@pytest.mark.parametrize("churn", [0, 60])
@pytest.mark.parametrize(
    ("method", "per"),
    [("participants, 'createHuman'", "join"), ("coreAdapter, 'removePlayersAndShots'", "round")],
)
async def test_a_planted_leak_fails(planted, capsys, method, per, churn):
    game = planted(LEAK % method)
    result = await swarm(capsys, game, "-n", 4, "--for", "30s", "--churn", churn)
    (check,) = (each for each in result["checks"] if each["name"] == "memoryLeak")
    assert [each["cause"] for each in check["findings"]] == [f"memory grows with each {per}"]
    assert result["exit_code"] == 1


@pytest.mark.parametrize("churn", [0, 30])
@pytest.mark.parametrize("game", ["tanks", "snakes", "scaffold"])
async def test_an_unchanged_game_has_no_leak(game_dir, capsys, game, churn):
    result = await swarm(capsys, game_dir(game), "-n", 4, "--for", "30s", "--churn", churn)
    (check,) = (each for each in result["checks"] if each["name"] == "memoryLeak")
    assert check["status"] == "pass", check["reason"]
