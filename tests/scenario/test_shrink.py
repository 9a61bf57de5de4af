"""`scenario shrink` keeps the failure while it cuts the scenario down."""

import asyncio
import json
import os
import signal

import pytest

from tests.processes import start
from tests.scenario.scenario_builders import JOIN, key, op, saved, scenario
from tests.shared_helpers import COMMAND
from vimp_tui.errors import UsageError
from vimp_tui.scenario.failures import SimFailure
from vimp_tui.scenario.in_words import steps_in_words
from vimp_tui.scenario.reproduce_failure import reproduce
from vimp_tui.scenario.shrink import Shrinker
from vimp_tui.scenario.sim.vimp_sim import Crash, SimResult
from vimp_tui.scenario.validate import find_problems


def churn(leave_at):
    """p3 gets its tank at tick 50."""
    return [
        JOIN,
        key(3, "forward"),
        op(10, "join", "p2", team="team2"),
        op(30, "leave", "p2"),
        op(40, "join", "p3"),
        op(50, "vote", "p3", data=["teamChange", "team2"]),
        op(leave_at, "leave", "p3"),
        key(55, "jump"),
    ]


async def shrunk(command, file, game, *options):
    done = await command("shrink", file, "--game", game, *options)
    assert done.code == 0, done.err
    return json.loads(file.with_name("case.min.scenario.json").read_text()), done.out


async def test_a_dead_hosts_timing_is_found_and_shrunk_to_two_ops(command, tmp_path, game):
    least, out = await shrunk(command, saved(tmp_path, *churn(53), meta={"hostDied": True}), game)
    assert least["timeline"] == [op(0, "join", "p3", team="team2"), op(1, "leave", "p3")]
    assert ([each["id"] for each in least["participants"]], least["ticks"]) == (["p3"], 4)
    assert "pendingChanges" in out
    assert "one tick later, it does not" in out


async def test_a_failed_invariant_is_shrunk_to_what_fails_it(command, tmp_path, game):
    least, out = await shrunk(command, saved(tmp_path, JOIN, key(9, "left"), key(30, "jump")), game)
    assert least["timeline"] == [op(0, "join"), key(0, "jump")]
    assert find_problems(least) == []
    assert "fails keyBindings" in out


def test_another_crash_is_not_the_same_failure():
    def crashed(error, where):
        return SimResult(crash=Crash(error, [f"at {where} (file:///a.js:1:2)"]))

    failure = SimFailure(None, crashed("TypeError: no actor 3", "Panel.set").crash)
    assert failure.is_in(crashed("TypeError: no actor 0", "Panel.set"))
    assert not failure.is_in(crashed("TypeError: no team 3", "Panel.set"))
    assert not failure.is_in(crashed("TypeError: no actor 3", "Stat.move"))


@pytest.mark.parametrize(
    ("ops", "invariant", "error", "words"),
    [
        ([JOIN], None, None, "nothing to shrink"),
        ([JOIN], "keyBinding", None, "did you mean 'keyBindings'"),
        ([JOIN, op(0, "leave")], None, "out of memory", "no timing"),
    ],
)
def test_a_failure_that_is_not_there_is_refused(runner, ops, invariant, error, words):
    with pytest.raises(UsageError, match=words):
        reproduce(runner, [scenario(*ops)], invariant, error, print)


async def test_ctrl_c_keeps_the_best_so_far(tmp_path, game, runner):
    file, output = saved(tmp_path, *churn(50)), tmp_path / "best.json"
    process = await start(
        *(*COMMAND, "scenario", "shrink", file, "--game", game, "-o", output),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        env=os.environ | {"STAND_IN_SLEEP": "0.3"},
    )
    async for line in process.stderr:
        if line.startswith(b"run ") and b"8 op" not in line:
            break
    process.send_signal(signal.SIGINT)
    out, _ = await process.communicate()
    best = json.loads(output.read_text())
    assert (process.returncode, b"so far" in out) == (130, True)
    assert len(best["timeline"]) < 8
    assert "pendingChanges" in runner.run(best).crash.error


def test_only_the_settings_that_matter_are_kept_and_the_steps_name_them():
    def fails(case):
        return case.get("map") == "bridge" and "mapTime" in case.get("room", {})

    room = {"maxPlayers": 8, "friendlyFire": False, "roundTime": 10_000, "mapTime": 10_000}
    shrinker = Shrinker(scenario(JOIN, map="bridge", room=room), fails)
    shrinker.run()
    assert steps_in_words(shrinker.best)[0] == "the room has map=bridge, mapTime=10000"
