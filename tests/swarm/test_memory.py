"""The server's CPU and memory as metrics, and the check `memoryLeak`."""

import json
import math
import time

import pytest

from tests.swarm.helpers import Swarm, run_command
from vimp_tui.errors import UsageError
from vimp_tui.local.leak_probe import ProbeResult, probe_for_leak
from vimp_tui.local.practice_game import PracticeGame
from vimp_tui.practice.host.host import MatchHost
from vimp_tui.practice.host.match import Match
from vimp_tui.swarm import events
from vimp_tui.swarm.memory_trend import memory_trend, resident_leak
from vimp_tui.swarm.metrics.thresholds import parse_threshold
from vimp_tui.swarm.result import Timeline
from vimp_tui.swarm.workers import local_room
from vimp_tui.util import monotonic_time

FORM = {"name": "Ann", "model": "m1"}


def plant_leak(monkeypatch, kind, method):
    original = getattr(kind, method)

    def leaking(self, *arguments):
        vars(self).setdefault("kept", []).append(bytearray(200_000))
        return original(self, *arguments)

    monkeypatch.setattr(kind, method, leaking)


@pytest.mark.parametrize("leaks", [False, True])
async def test_a_host_that_keeps_memory_for_each_join_fails(capsys, monkeypatch, tmp_path, leaks):
    monkeypatch.chdir(tmp_path)
    if leaks:
        plant_leak(monkeypatch, MatchHost, "admit")
    bots = "-n", 3, "--bot", "idle", "--churn", 60, "--for", "25s"
    limits = "--threshold", "server_memory.max<50MiB", "--threshold", "server_cpu.min>0%"
    _, summary, _ = await run_command(capsys, "--fast", *bots, *limits, "--json", "out.json")
    result = json.loads((tmp_path / "out.json").read_text())
    (check,) = (each for each in result["checks"] if each["name"] == "memoryLeak")
    assert (result["passed"], check["status"]) == (not leaks, "fail" if leaks else "pass")
    assert [each["status"] for each in result["thresholds"][:2]] == ["pass", "pass"]
    assert (result["memory"]["per_minute"] > 3) == leaks and "MiB a minute" in summary
    assert [each["cause"] for each in check["findings"]] == (
        ["memory grows with each join"] if leaks else []
    )


@pytest.mark.parametrize(
    ("planted", "per"),
    [((), None), ((MatchHost, "admit"), "join"), ((Match, "start_round"), "round")],
)
def test_a_probe_finds_a_leak_with_no_churn(monkeypatch, planted, per):
    monkeypatch.setattr("vimp_tui.local.leak_probe.RELEASE_S", 1)
    monkeypatch.setattr("vimp_tui.local.leak_probe.REPEATS_PER_SAMPLE", 3)
    if planted:
        plant_leak(monkeypatch, *planted)
    game = PracticeGame()
    leak, judged = probe_for_leak(game, game.settings(), FORM)
    assert judged and (leak and leak.per) == per
    assert not leak or leak.bytes_each == pytest.approx(200_000, rel=0.05)


@pytest.mark.parametrize(
    ("kind", "method", "error"),
    [(MatchHost, "admit", KeyError), (PracticeGame, "map_data", UsageError)],
    ids=["a crash", "a file that is gone"],
)
def test_an_error_only_ends_a_probe(monkeypatch, kind, method, error):
    def fail(*arguments):
        raise error("boom")

    game = PracticeGame()
    settings = game.settings()
    monkeypatch.setattr(kind, method, fail)
    assert probe_for_leak(game, settings, FORM) == (None, 0)


@pytest.mark.parametrize(("ending", "probes"), [("finish", 1), ("interrupt", 0)])
async def test_no_probe_follows_an_interrupted_run(monkeypatch, ending, probes):
    calls, make_room = [], local_room.LocalRoom.__init__

    def as_if_of_a_folder(room, *arguments):
        make_room(room, *arguments)
        room._may_probe = True

    monkeypatch.setattr(local_room.LocalRoom, "__init__", as_if_of_a_folder)
    monkeypatch.setattr(
        local_room, "probe_for_leak", lambda *given: calls.append(given) or ProbeResult(None, 0)
    )
    async with Swarm([], 1, map="yard", mix=[{"bot": "idle"}]) as swarm:
        await swarm.until(lambda: swarm.seen(events.BotJoined))
        getattr(swarm.run, ending)()
        await swarm.result
    assert len(calls) == probes


def test_the_practice_games_heap_leaves_out_the_rest_of_the_process():
    game = PracticeGame()
    host = game.start(game.settings())
    before = host.heap_bytes()
    host.outputs.append(bytearray(10**6))
    assert host.heap_bytes() == before < 5 * 10**6


def test_the_time_of_a_collection_is_left_out_of_the_clocks(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(monotonic_time, "_stopped_s", 0)
    with monkeypatch.context() as patch:
        for name in "monotonic", "perf_counter":
            patch.setattr(time, name, lambda: now[0])
        with monotonic_time.clocks_stopped():
            now[0] += 2
        now[0] += 1
        assert (monotonic_time.monotonic(), monotonic_time.now_ms()) == (101, 101_000)


def resident(mib, seconds):
    at = list(range(0, seconds, 5))
    return Timeline(at, {"bots": [8] * len(at), "server_memory": [mib(each) for each in at]})


@pytest.mark.parametrize("seconds", [30, 200, 600, 3000])
@pytest.mark.parametrize("period", [20, 150, 700])
def test_swings_of_resident_memory_are_no_leak(seconds, period):
    def healthy(at):
        return 220 - 77 * math.exp(-at / 10) + 50 * (at % period) / period

    assert resident_leak(resident(healthy, seconds), 3) is None


def test_a_rising_floor_of_resident_memory_is_a_leak_and_has_its_trend():
    timeline = resident(lambda at: 150 + at / 2 + 50 * (at % 40) / 40, 600)
    assert resident_leak(timeline, 3).bytes_each == pytest.approx(2**19, rel=0.15)
    assert memory_trend(timeline, 3, is_heap=False).per_minute == pytest.approx(30, rel=0.05)


def test_memory_is_given_in_mib_only():
    assert parse_threshold("server_memory.max<200 MiB").limit == 200
    with pytest.raises(UsageError, match="write it like 200MiB"):
        parse_threshold("server_memory.max<200MB")
