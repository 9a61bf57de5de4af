"""Finding and running `vimp-sim`, and reading its verdict."""

import json
import shutil

import pytest

from tests.scenario.scenario_builders import JOIN, key, op, saved, scenario
from vimp_tui.cli.duration_option import DurationType
from vimp_tui.errors import UsageError
from vimp_tui.local.built_game import BuiltGame
from vimp_tui.scenario.sim.core_trace import run_traced
from vimp_tui.scenario.sim.simulated_worlds import simulated_worlds
from vimp_tui.scenario.sim.vimp_sim import SimResult, VimpSim


@pytest.fixture
def runner_in_this_process():
    """Here the runner is a real process, since its exit codes and messages are the subject."""


@pytest.mark.parametrize(
    ("ops", "code", "verdict", "words"),
    [
        ([JOIN], 0, "passed", "passed: 4 invariants hold"),
        ([JOIN, key(1, "jump")], 1, "failed", "failed: keyBindings"),
        ([JOIN, op(1, "aim", x="NaN", y=0)], 1, "failed", "failed: finiteValues"),
        ([JOIN, op(0, "leave")], 1, "crashed", "at Panel.setActiveWeapon"),
    ],
)
async def test_the_verdict(command, tmp_path, game, ops, code, verdict, words):
    options = "--game", game, "--determinism", "--json", tmp_path / "result.json"
    done = await command("sim", saved(tmp_path, *ops), *options)
    assert (done.code, json.loads(options[-1].read_text())["verdict"]) == (code, verdict)
    assert words in done.out


async def test_a_scenario_that_the_runner_would_refuse_is_a_bad_file(command, tmp_path, game):
    done = await command("sim", saved(tmp_path, key(1, "left")), "--game", game)
    assert done.code == 2
    assert "$.timeline[0].who" in done.err


def test_a_runner_that_cannot_start_is_no_crash(tmp_path, game, runner):
    with pytest.raises(UsageError, match="has no --checkpoint-every"):
        VimpSim(game, flags=["--checkpoint-every", "500"]).run(scenario(JOIN))
    with pytest.raises(UsageError, match=r"could not run .*ENOENT"):
        VimpSim(tmp_path, runner.program).run(scenario(JOIN))


def test_the_runner_is_found_by_option_then_variable_then_game_then_path(
    tmp_path, game, runner, monkeypatch
):
    given, named, on_path = (tmp_path / name for name in ("given", "named", "vimp-sim"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="vimp-sim was not found"):
        VimpSim(tmp_path)
    for path in given, named, on_path:
        shutil.copy(runner.program, path)
    assert VimpSim(tmp_path).program == str(on_path)
    assert VimpSim(game).program == runner.program
    monkeypatch.setenv("VIMP_SIM", str(named))
    assert VimpSim(game).program == str(named)
    assert VimpSim(game, given).program == str(given)
    with pytest.raises(UsageError, match="--sim names"):
        VimpSim(game, tmp_path / "absent")


def test_the_simulated_match_becomes_worlds_with_a_camera(game, runner):
    trace = run_traced(runner, scenario(JOIN, key(1, "forward"), ticks=120), bodies=True)
    worlds = simulated_worlds(trace, BuiltGame(game))
    assert len(worlds) == 30
    early, late = (world.actors.get("0") for world in (worlds[8], worlds[-1]))
    assert late.x > early.x + 20
    assert worlds[-1].camera == pytest.approx((late.x, late.y), abs=0.1)
    assert worlds[-1].terrain is not None


def runner_that_throws(tmp_path, message, function):
    (program := tmp_path / "throwing").write_text(
        f'#!/bin/sh\necho "Error: {message}\n    at {function} (Runner.js:1:1)" >&2\nexit 1\n'
    )
    program.chmod(0o755)
    return VimpSim(tmp_path, program)


@pytest.mark.parametrize("message", ["cannot resume after checkpoint", "no checkpoint taken"])
def test_a_failed_host_swap_is_a_failure(tmp_path, message):
    result = runner_that_throws(tmp_path, f"scenario: {message}", "swap").run(scenario(JOIN))
    assert result.verdict == "crashed" and message in result.crash.error


@pytest.mark.parametrize(
    ("message", "function"),
    [("unknown op 'checkpointRestore'", "applyOp"), ("unsupported version 2", "parseScenario")],
)
def test_a_scenario_that_the_runner_rejects_is_bad_usage(tmp_path, message, function):
    with pytest.raises(UsageError, match=message):
        runner_that_throws(tmp_path, f"scenario: {message}", function).run(scenario(JOIN))


async def test_a_map_change_is_warned_of_whatever_caused_it(command, tmp_path, game, monkeypatch):
    changed = SimResult(report={"mapChanges": [{"tick": 40, "map": "yard"}]})
    monkeypatch.setattr(VimpSim, "run", lambda self, scenario: changed)
    done = await command("sim", saved(tmp_path, JOIN), "--game", game, "--json", "-")
    assert done.code == 0 and "passed up to the map change at tick 40" in done.err
    assert f"warning: {json.loads(done.out)['warnings'][0]}" in done.err


@pytest.mark.parametrize(("typed", "passed"), [("500", "500"), ("5s", "5000")])
def test_the_time_between_host_swaps_is_in_milliseconds(typed, passed):
    assert str(DurationType("ms").convert(typed, None, None)) == passed
