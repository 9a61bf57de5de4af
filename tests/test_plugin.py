"""The pytest plugin, in a pytest of its own as an author would run it."""

import re
import subprocess
import sys

from tests.support import ROOT

FAILING = f"""
class Broken(Bot):
    def tick(self, frame, act):
        act.fail("too slow")

def test_a_failed_replay(vimp_replay):
    vimp_replay({str(ROOT / "recordings/practice-v1.mcap")!r}, Broken)

def test_a_failed_swarm(vimp_swarm):
    vimp_swarm(Broken, n=1, seconds=1)
"""


def test_the_manuals_example_passes_and_a_failing_bot_fails_its_test(tmp_path):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/testing.md").read_text(), re.S)[1]
    (tmp_path / "test_game.py").write_text(example + FAILING)
    command = sys.executable, "-m", "pytest", "-rA", "--asyncio-mode=auto"
    out = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    verdicts = dict(re.findall(r"^(?=(?:PASSED|FAILED) test_game.py::(\w+))(\w+)", out, re.M))
    assert verdicts == {
        "test_two_bots_can_play": "PASSED",
        "test_chat_reaches_the_others": "PASSED",
        "test_a_failed_replay": "FAILED",
        "test_a_failed_swarm": "FAILED",
    }, out
    assert "tick 0: too slow" in out
    assert re.search("verdict is failed: .*too slow", out)
