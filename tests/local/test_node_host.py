"""The Node side of a local match, with a stand-in engine and game.

A test that needs a Node process of its own is marked slow.
"""

import base64
import json
import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from tests.local.helpers import RawGuest, scenario
from tests.local.stand_in import HERE, needs_node, write_game
from tests.shared_helpers import ROOT
from vimp_tui.local import node_process
from vimp_tui.local.crash import NO_SOURCE_MAP, HostCrash
from vimp_tui.local.match import LocalMatch
from vimp_tui.local.node_game import NodeGame
from vimp_tui.protocol.messages import HostPort

pytestmark = needs_node

THROW_LINE = 1 + next(
    at for at, line in enumerate((HERE / "game.mjs").read_text().split("\n")) if "Range" in line
)


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    with NodeGame(write_game(tmp_path_factory.mktemp("a gäme #1"))) as opened:
        yield opened


@pytest.fixture
def match(game):
    with closing(LocalMatch(game, game.settings())) as started:
        yield started


def answer(game, command, seed=0):
    with closing(LocalMatch(game, game.settings(seed))) as match:
        ann = RawGuest(match)
        ann.say(command)
        return (match.crash or ann.got(HostPort.CHAT)[0]), match.host.process.pid


def test_each_guest_gets_its_own_frames_whole(match):
    ann, bob = RawGuest(match), RawGuest(match, "Bob")
    match.run(2)
    assert ann.frames == [bytes([5, 1, step, 7, 7]) for step in (1, 2)]
    assert bob.frames == [bytes([5, 2, step, 7, 7]) for step in (1, 2)]
    assert match.host.missing_actors() == [2]
    assert (match.host.info.teams, match.host.info.size, match.step_s) == (["red"], 4, 0.01)


def test_settings_reach_the_engine_and_random_maps_are_pinned(game):
    settings = game.settings(9, None, {"roundTime": "20s"})
    with closing(LocalMatch(game, game.with_spawn_points(settings, {"red": [(8, 6)]}))) as match:
        (config,) = RawGuest(match).got(HostPort.CONFIG)
        assert list(scenario(match)["config"]["maps"]) == ["yard"]  # the one that was played
    assert (config["room"]["seed"], config["room"]["roundTime"]) == (9, 20_000)
    assert config["game"]["maps"]["wilds"] == {"walls": 0.5}
    assert config["game"]["maps"]["yard"]["respawns"] == {"red": [[4, 3, 0]]}  # by `mapScale`


def test_matches_share_a_process_but_no_state(game):
    (first, pid), (second, same_pid) = answer(game, "/count"), answer(game, "/count")
    assert (first, second, same_pid) == (1, 1, pid)
    assert answer(game, "/random") == answer(game, "/random") != answer(game, "/random", seed=1)


def test_a_kick_has_its_reason_and_is_a_leave(match):
    ann = RawGuest(match)
    ann.say("/kick")
    assert (ann.got(HostPort.TECH_INFORM), ann.close_codes) == ([[3]], [4005])
    assert scenario(match)["timeline"][-1]["op"] == "leave"


@pytest.mark.parametrize(("command", "steps"), [("/throw", 0), ("/later", 1), ("/reject", 0)])
def test_an_exception_ends_the_match_with_its_stack(match, command, steps):
    ann = RawGuest(match)
    ann.say(command)
    match.run(5)
    crash = match.crash
    assert str(crash).startswith("the host threw RangeError: no such ")
    assert "\x1b" not in "".join([str(crash), *crash.details])
    assert crash.details[0].startswith(f"at {crash.stack[0].function} (dist/host.js:{THROW_LINE}:")
    assert "throw new RangeError" in crash.details[1]
    assert crash.details[-1] == NO_SOURCE_MAP
    assert (match.steps, ann.close_codes) == (steps, [None])
    assert scenario(match)["timeline"][-1]["text"] == command


def test_a_stack_tells_the_engine_from_the_game(game):
    stack = answer(game, "/throw")[0].stack
    assert [(each.owner, each.file) for each in stack] == [
        ("game", "dist/host.js"),
        ("engine", "vimp-engine/engine.js"),
    ]


def test_an_exception_in_a_join_is_no_wrong_name(match):
    RawGuest(match, "Mallory")
    assert "RangeError" in str(match.crash)
    assert scenario(match)["participants"][0]["name"] == "Mallory"


def test_anything_may_be_thrown(game):
    assert str(answer(game, "/string")[0]) == "the host threw a plain string"


def test_a_flood_of_logs_is_cut_short(game, caplog):
    caplog.set_level(logging.INFO, node_process.log.name)
    assert answer(game, "/flood")[0] == "done"
    assert 10 < len(caplog.messages) <= 50
    assert max(map(len, caplog.messages)) < 2100


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("/trap", "RuntimeError: unreachable: panicked at src/lib.rs:7"),
        ("/exit", "the host's process ended with code 3"),
    ],
)
def test_a_spoiled_process_hosts_no_other_match(game, monkeypatch, command, words):
    monkeypatch.setenv("VIMP_TOKEN", "secret")
    crash, pid = answer(game, command)
    assert words in str(crash)
    assert not psutil.pid_exists(pid)
    assert answer(game, "/token")[0] == "none"


@pytest.mark.slow
def test_a_host_that_is_killed_is_a_crash(match):
    RawGuest(match)
    os.kill(match.host.process.pid, signal.SIGKILL)
    match.run(1)
    assert "was killed by signal 9" in str(match.crash)


@pytest.mark.slow
@pytest.mark.parametrize("takes_coverage", [False, True])
def test_a_process_that_dies_between_matches_costs_no_match(game, takes_coverage):
    game.start_afresh()
    _, pid = answer(game, "/count")
    os.kill(pid, signal.SIGKILL)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    if takes_coverage:
        assert game.take_coverage() == []
    assert answer(game, "/count")[0] == 1


@pytest.mark.slow
def test_a_game_with_no_length_of_a_step_is_a_crash(tmp_path):
    (write_game(tmp_path) / "dist/host.js").write_text(
        "export default {gameConfig: {maps: {yard: {}}, timers: {}}}"
    )
    with NodeGame(tmp_path) as game, pytest.raises(HostCrash, match="stepMs"):
        LocalMatch(game, game.settings())


@pytest.mark.slow
def test_an_endless_loop_is_a_hang(game, monkeypatch):
    monkeypatch.setattr(game, "hang_s", 0.1)
    crash, _ = answer(game, "/spin")
    assert (crash.is_hang, str(crash)) == (
        True,
        "the host hangs: one command took over 0.1 s of CPU",
    )
    assert crash.stack == [] or crash.stack[0].function == "spin"  # none if the machine is too busy


@pytest.mark.slow
def test_a_host_that_sleeps_is_a_hang(match, monkeypatch):
    ann = RawGuest(match)
    monkeypatch.setattr(node_process, "SILENCE_S", 1)
    ann.say("/sleep")
    assert (match.crash.is_hang, str(match.crash)) == (True, "the host hangs: no answer in 1 s")


@pytest.mark.slow
@pytest.mark.parametrize("is_inline", [False, True])
def test_a_source_map_gives_source_lines(tmp_path, is_inline):
    host = write_game(tmp_path) / "dist/host.js"
    source_map = {
        "version": 3,
        "sources": ["../src/rules.js"],
        "sourcesContent": ["// Rules\nfindTank(id);"],
        "names": [],
        "mappings": ";" * (THROW_LINE - 1) + "AACA",  # that line is the source's second
    }
    if is_inline:
        data = base64.b64encode(json.dumps(source_map).encode()).decode()
        host.write_text(
            f"{host.read_text()}//# sourceMappingURL=data:application/json;base64,{data}"
        )
    else:
        host.with_suffix(".js.map").write_text(json.dumps(source_map))
    with NodeGame(tmp_path) as game:
        crash, _ = answer(game, "/throw")
    assert crash.details[0].endswith("(src/rules.js:2)")
    assert crash.details[1].strip() == "findTank(id);"
    assert NO_SOURCE_MAP not in crash.details


@pytest.mark.slow
def test_a_game_with_no_maps_of_its_own_gets_those_of_its_build(tmp_path):
    (write_game(tmp_path) / "dist/host.js").write_text("export default {gameConfig: {maps: null}}")
    with NodeGame(tmp_path) as game, closing(LocalMatch(game, game.settings())) as match:
        assert list(scenario(match)["room"]["maps"]) == ["yard", "wilds"]
        assert match.host.info.chat_commands == []


@pytest.mark.slow
def test_a_game_that_cannot_be_loaded_is_a_crash(tmp_path):
    (write_game(tmp_path) / "dist/host.js").write_text("window.x = 1")
    with NodeGame(tmp_path) as game, pytest.raises(HostCrash, match="window is not defined"):
        LocalMatch(game, game.settings())


OWNER = """
import sys
from pathlib import Path
from tests.local.helpers import RawGuest
from vimp_tui.local.match import LocalMatch
from vimp_tui.local.node_game import NodeGame
game = NodeGame(Path(sys.argv[1]))
game.hang_s = 100
ann = RawGuest(LocalMatch(game, game.settings()))
print(ann.match.host.process.pid, flush=True)
ann.say(sys.argv[2])
sys.stdin.read()
"""


@pytest.mark.slow
@pytest.mark.parametrize("command", ["/count", "/spin", "/sleep"])
def test_the_host_never_outlives_us(tmp_path, command):
    arguments = sys.executable, "-c", OWNER, write_game(tmp_path), command
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(arguments, cwd=ROOT, **pipes) as owner:
        try:
            host = psutil.Process(int(owner.stdout.readline()))
            spinning = host.cpu_times().user + 0.3
            while command == "/spin" and host.cpu_times().user < spinning:
                time.sleep(0.05)
        finally:
            owner.kill()
    deadline = time.monotonic() + 30
    while is_alive(host) and time.monotonic() < deadline:
        time.sleep(0.05)
    if is_alive(host):
        host.kill()
        pytest.fail("the host was still running")


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
