"""Gameplay and emitted values, from the bots of a real swarm to its result."""

import json

from tests.swarm.helpers import run_command

BOT = """
from vimp_tui import Bot

class Talker(Bot):
    def tick(self, frame, act):
        if frame.tick < 10:
            for number in range(20):  # more than the event stream takes
                act.emit("depth", -number)
"""


async def test_rounds_deaths_and_emitted_values_reach_the_result(tmp_path, capsys):
    (tmp_path / "talker.py").write_text(BOT)
    bots = "--bot", "hunter", "--bot", tmp_path / "talker.py", "-n", 2
    thresholds = "--threshold", "emit_depth.count==200", "--threshold", "emit_dpeth.count==0"
    run = await run_command(capsys, "--fast", "--for", "12s", *bots, *thresholds, "--json", "-")
    result = json.loads(run.out)
    gameplay = result["gameplay"]
    assert gameplay["wins"] == {"team1": 1, "team2": 0} and result["counters"]["rounds"] == 1
    assert gameplay["kinds"]["hunter"]["kills"] == gameplay["kinds"]["talker"]["deaths"] == 1
    (map,) = gameplay["maps"]
    assert map["name"] == "yard" and "different kinds of bots" in map["reason"]
    assert map["figures"]["emit_depth.mean"]["value"] == result["metrics"]["emit_depth"]["mean"]
    assert [each["status"] for each in result["thresholds"][:2]] == ["pass", "fail"]
