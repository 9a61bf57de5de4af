"""The pytest plugin: its keywords, and its fixtures as an author runs them."""

import asyncio
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.shared_helpers import ROOT
from vimp_tui import Bot, testing

CAPTURE = str(ROOT / "recordings/practice-v1.mcap")
BOTS = """
from vimp_tui import Bot, Script

class Fails(Bot):
    def tick(self, frame, act):
        act.fail("too slow")

class Asserts(Bot):
    def tick(self, frame, act):
        secret = frame.tick * 21
        assert frame.tick != 2

class Story(Script):
    async def run(self):
        await self.sleep(0.5)
        raise AssertionError("a hit costs 25")

class Pauses(Bot):
    def tick(self, frame, act):
        if frame.tick == 2:
            breakpoint()
"""


def run_pytest(folder, tests, *arguments, typed=""):
    (folder / "test_game.py").write_text(BOTS + tests)
    command = sys.executable, "-m", "pytest", *arguments
    return subprocess.run(command, cwd=folder, input=typed, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        ({"default_thresholds": False}, "--no-default-thresholds"),
        ({"default_thresholds": True}, "--default-thresholds"),
        ({"no_default_thresholds": True}, "--no-default-thresholds"),
        ({"no_reconnect": False}, "--reconnect"),
        ({"abrupt": False, "seed": None, "threshold": []}, ""),
        ({"seed": 0, "n": 2, "record": Path("runs")}, "--seed 0 -n 2 --record runs"),
        ({"threshold": ("a", "b")}, "--threshold a --threshold b"),
    ],
)
def test_a_keyword_means_what_it_says(flags, arguments):
    assert testing._arguments(flags) == arguments.split()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"treshold": None}, "did you mean 'threshold'"),
        ({"help": True}, "unknown keyword"),
        ({"record": False}, "takes a value"),
        ({"record": True}, "takes a value"),
        ({"seed": [1, 2]}, "takes one value"),
        ({"seed": []}, "takes one value"),
        ({"reconnect": "no"}, "True or False"),
        ({"reconnect": True, "no_reconnect": True}, "the same option"),
        ({"plan": "soak.toml", "abrupt": False}, "cannot override a plan"),
        ({"seconds": 1, "for": 2}, "give one"),
        ({"json": "-"}, "give a file"),
        ({"bot": type("Local", (Bot,), {})}, "top level of a module"),
        ({"bot": Bot()}, "a name, a file or a class"),
    ],
)
def test_a_keyword_that_makes_no_sense_is_refused(vimp_swarm, flags, words):
    with pytest.raises(pytest.fail.Exception, match=words):
        vimp_swarm(**flags)


def test_a_replay_shows_each_failure(vimp_replay):
    class Broken(Bot):
        def tick(self, frame, act):
            act.fail("too slow")
            raise ValueError("wrong")

    with pytest.raises(pytest.fail.Exception) as failure:
        vimp_replay(CAPTURE, Broken)
    error, fail, stopped = str(failure.value).splitlines()
    assert re.fullmatch(rf"{re.escape(__file__)}:\d+: ValueError: wrong", error)
    assert (fail, stopped[:19]) == ("tick 0: too slow", "the bot was stopped")
    assert failure.traceback[-1].name == "tick"  # where --pdb stops
    assert "tick 0: too slow" in repr(vimp_replay(CAPTURE, Broken, check=False))


async def test_the_practice_room_is_one_and_lasts_until_its_last_guest_leaves(vimp_connect):
    both_in, first_left = asyncio.Barrier(2), asyncio.Event()

    async def first():
        async with vimp_connect(name="Ann"):
            await both_in.wait()
        first_left.set()

    async def second():
        async with vimp_connect(name="Bob") as bob:
            await bob.until(lambda: len(bob.stat.rows) == 2, timeout=60)
            await both_in.wait()
            await first_left.wait()
            await bob.until(lambda: len(bob.stat.rows) == 1, timeout=60)
            assert bob.entered

    await asyncio.gather(first(), second())


@pytest.mark.slow
def test_only_a_failed_match_is_saved_and_the_summary_says_where(tmp_path):
    tests = """
def test_good(vimp_match): vimp_match.join()
def test_bad(vimp_match): assert vimp_match.join().panel == 1
def test_bot(vimp_match): vimp_match.join(bot=Asserts); vimp_match.run(1)
"""
    out = run_pytest(tmp_path, tests, "--show-capture=no", "--basetemp=temp")
    assert "2 failed, 1 passed" in out
    assert "assert 2 != 2" in out
    named = re.findall(r"(?:watch it: vimp-tui replay|scenario:) (.*)", out)
    assert len(named) == 4
    assert {*map(Path, named)} == {*tmp_path.glob("temp/vimp[0-9]/*")}


@pytest.mark.slow
def test_a_folder_that_is_no_game_fails_with_one_line(tmp_path):
    out = run_pytest(tmp_path, "def test_it(vimp_match): pass", "--vimp-game", ".")
    assert "is not a game: it has no package.json" in out
    assert "vimp_tui/" not in out


@pytest.mark.slow
def test_a_failing_bot_fails_its_test_and_is_shown(tmp_path):
    test = "def test_it(vimp_swarm): vimp_swarm(Fails, Asserts, Story, n=3, seconds=6)"
    out = run_pytest(tmp_path, test, "--show-capture=no")
    assert "1 failed" in out
    assert "test_game.py:11: AssertionError: assert frame.tick != 2" in out
    assert "test_game.py:16: AssertionError: a hit costs 25" in out
    assert "too slow" in out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "typed", "ending"),
    [
        (f"vimp_replay({CAPTURE!r}, Asserts)", "p secret", "1 failed"),
        (f"vimp_replay({CAPTURE!r}, Pauses)", "import time; time.sleep(2); 42", "1 passed"),
        (
            "assert vimp_swarm(Pauses, n=1, seconds=5, check=False).roster[0].health == 'ok'",
            "import time; time.sleep(2); 42",
            "1 passed",
        ),
        ("vimp_match.join(bot=Asserts); vimp_match.run(1)", "p secret", "1 failed"),
        (
            "vimp_match.join(bot=Pauses); vimp_match.run(1)",
            "import time; time.sleep(2); 42",
            "1 passed",
        ),
    ],
    ids=["post_mortem", "replay", "swarm", "match_post_mortem", "match"],
)
def test_pdb(tmp_path, call, typed, ending):
    test = f"def test_it(vimp_replay, vimp_swarm, vimp_match): {call}"
    out = run_pytest(tmp_path, test, "--pdb", typed=f"{typed}\ncontinue\n")
    assert "(Pdb) 42" in out
    assert ending in out
