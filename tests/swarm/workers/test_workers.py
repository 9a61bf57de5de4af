"""The same plan in one process, in workers, and on two real Ray nodes."""

import asyncio
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests import processes
from tests.shared_helpers import ROOT, practice_room, vimp_tui
from tests.swarm.helpers import Swarm, named
from vimp_tui import Capture
from vimp_tui.bot import load_bot
from vimp_tui.swarm import events
from vimp_tui.swarm.workers.distribute import shard_factory

BOT = """
import os
from lucky import SALT
from vimp_tui import Bot

class Reporter(Bot):
    def tick(self, frame, act):
        if frame.tick == 0:
            print("a bot may print")
            place = f"{os.getpid()} {os.environ.get('NODE')} {__file__}"
            act.emit("drawn", self.rng(SALT).random(), place)
"""


@pytest.fixture
def bot(tmp_path):
    (tmp_path / "lucky.py").write_text("SALT = 'seven'")
    (tmp_path / "reporter.py").write_text(BOT)
    (tmp_path / "checks.py").write_text("import lucky\ndef check_salt(room): assert lucky.SALT")
    return tmp_path / "reporter.py"


@pytest.fixture
async def lobby():
    async with practice_room(rooms=2, opponents=0) as room:
        yield room


@pytest.fixture
def forked_workers(monkeypatch):
    """Saves each worker its imports. The slow tests start workers as the command does."""
    monkeypatch.setattr(asyncio, "create_subprocess_exec", asyncio.create_subprocess_exec)
    processes.fork_rooms_and_workers()


def pids(swarm):
    return {int(event.text.split()[0]) for event in swarm.seen(events.BotCustomEvent)}


async def test_workers_give_the_seeds_and_sums_of_one_process(lobby, bot, forked_workers):
    files = {"mix": [{"bot": str(bot)}], "checks": [str(bot.parent / "checks.py")]}
    drawn, sizes, process_ids = {}, {}, {}
    for count in (1, 2):
        async with (
            shard_factory(count, None) as shards,
            Swarm(lobby.url, 4, rooms="all", seed=5, **files, shards=shards) as swarm,
        ):
            await swarm.measuring()
            await swarm.until(lambda: swarm.run.result().metrics.get("frame_bytes"))
            result = await swarm.end()
        drawn[count] = {event.bot: event.value for event in swarm.seen(events.BotCustomEvent)}
        process_ids[count] = pids(swarm)
        sizes[count] = result.metrics["frame_bytes"]
        assert (result.bots.joined, result.bots.failed) == (4, 0)
        assert named(result.checks, "check_salt").status == "pass"
        assert result.frames.received == sum(row.frames for row in result.roster)
        assert sizes[count].count == sum(room.metrics["frame_bytes"].count for room in result.rooms)
    assert drawn[1] == drawn[2] and len(set(drawn[2].values())) == 4
    assert sizes[1].p50 == sizes[2].p50
    assert process_ids[1] == {os.getpid()} and len(process_ids[2] - process_ids[1]) == 2
    assert not any(map(psutil.pid_exists, process_ids[2]))


async def test_a_worker_that_dies_is_reported_and_the_rest_goes_on(lobby, bot, forked_workers):
    async with (
        shard_factory(2, None) as shards,
        Swarm(lobby.url, 4, rooms="all", mix=[{"bot": str(bot)}], shards=shards) as swarm,
    ):
        await swarm.until(lambda: swarm.run.progress().entered == 4 and len(pids(swarm)) == 2)
        os.kill(min(pids(swarm) - {os.getpid()}), signal.SIGKILL)
        await swarm.until(lambda: swarm.run.progress().failed == 2)
        frames = swarm.run.result().frames.received
        await swarm.until(lambda: swarm.run.result().frames.received > frames + 30)
        result = await swarm.end()
    assert result.exit_code == 1
    assert "is lost: its process ended with code -9" in named(result.checks, "botsPlaying").reason
    assert sorted(row.state for row in result.roster) == ["failed", "failed", "left", "left"]


async def test_a_workers_usage_error_is_the_commands(lobby):
    code, _, err = await vimp_tui(
        "swarm", lobby.url, "--room", "all", "--workers", 2, "--team", "red"
    )
    assert code == 2
    assert "unknown team 'red'" in err and "Traceback" not in err


def can_make_a_namespace():
    programs = shutil.which("unshare") and shutil.which("ip")
    return programs and subprocess.run(["unshare", "-rn", "true"], check=False).returncode == 0


needs_ray = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="Ray is not installed")

# In namespaces of its own, Ray can reach nothing else, and none of its processes outlives the test.
START_TWO_NODES = """
set -e
ip link set lo up
ray="$PYTHON -m ray.scripts.scripts start --num-cpus 1 --object-store-memory 80000000"
ray="$ray --node-ip-address 127.0.0.2 --disable-usage-stats"
NODE=one $ray --head --port 6379 --include-dashboard false --temp-dir /tmp/ray-$RUN >&2
NODE=two $ray --address 127.0.0.2:6379 >&2
"""
SWARM_ON_RAY = """
exec 3< <($PYTHON -m vimp_tui practice --port 3000 --rooms 2 --opponents 0)
read -r listening <&3
$PYTHON -m vimp_tui swarm http://127.0.0.1:3000 --room all --ray 127.0.0.2:6379 -n 5 --for 2s \
    --check checks.py \
    --bot "$BOT" --no-default-thresholds --record captures --json result.json --events events.jsonl
"""
FUZZ_ON_RAY = """
$PYTHON -m vimp_tui fuzz --ray 127.0.0.2:6379 --for 5s --seed 1 \
    --check on_node.py --json result.json
"""

needs_namespace = pytest.mark.skipif(
    not can_make_a_namespace(), reason="cannot make a network namespace"
)


async def on_two_ray_nodes(script, folder, **variables):
    """Gives the script's exit code."""
    run = os.urandom(3).hex()
    settings = {
        "PYTHON": sys.executable,
        **variables,
        "RUN": run,
        "RAY_USAGE_STATS_ENABLED": "0",
    }
    settings |= {
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": os.urandom(16).hex(),
        "PYTHONPATH": str(ROOT),
    }
    process = await asyncio.create_subprocess_exec(
        *("unshare", "-rnpf", "--mount-proc", "--kill-child", "bash", "-c"),
        START_TWO_NODES + script,
        cwd=folder,
        env=os.environ | settings,
    )
    try:
        return await process.wait()
    finally:
        if process.returncode is None:
            process.kill()
        shutil.rmtree(f"/tmp/ray-{run}", ignore_errors=True)


@pytest.mark.slow
@needs_ray
@needs_namespace
@pytest.mark.timeout(600)
async def test_a_fuzzer_on_ray_nodes_gets_the_checks_and_gives_back_findings(tmp_path):
    (tmp_path / "on_node.py").write_text(
        "import os\n\n\ndef check_here(room):\n    assert 'NODE' not in os.environ, 'on a node'\n"
    )
    assert await on_two_ray_nodes(FUZZ_ON_RAY, tmp_path) == 1
    result = json.loads((tmp_path / "result.json").read_text())
    (finding,) = (each for each in result["findings"] if each["check"] == "check_here")
    assert finding["confirmed"] and "on a node" in finding["message"]
    assert (tmp_path / finding["scenario"]).is_file()
    assert Capture(tmp_path / finding["capture"]).guests


@pytest.mark.slow
@needs_ray
@needs_namespace
@pytest.mark.timeout(600)
async def test_two_ray_nodes_get_the_bot_and_give_back_captures(bot, tmp_path):
    assert await on_two_ray_nodes(SWARM_ON_RAY, tmp_path, BOT=str(bot)) == 0
    result = json.loads((tmp_path / "result.json").read_text())
    stream = map(json.loads, (tmp_path / "events.jsonl").read_text().splitlines())
    places = {tuple(event["text"].split()[1:]) for event in stream if event["event"] == "custom"}
    assert (result["verdict"], result["bots"]["joined"]) == ("passed", 5)
    assert (result["checks"][-1]["name"], result["checks"][-1]["status"]) == ("check_salt", "pass")
    assert {node for node, _ in places} == {"one", "two"}
    assert not any(Path(file).is_relative_to(tmp_path) for _, file in places)
    captures = [Capture(tmp_path / path) for path in result["recordings"] if path.endswith(".mcap")]
    assert sorted(len(capture.guests) for capture in captures) == [2, 3]


@pytest.mark.slow
@needs_ray
async def test_a_ray_address_that_is_dead(unused_tcp_port):
    code, _, err = await vimp_tui("swarm", "--ray", f"127.0.0.1:{unused_tcp_port}")
    assert (code, err.count("\n")) == (3, 1)
    assert "cannot join the Ray cluster" in err


FAULTY = """
import asyncio, logging, sys
from vimp_tui import Bot
from vimp_tui.swarm.workers.local_shard import LocalShard
from vimp_tui.text import sanitize

async def collect(self):
    return {}["seq"]

class Idle(Bot):
    def tick(self, frame, act):
        if frame.tick == 0:
            logging.getLogger("idle").info("hello \\x1b[31m")
            FAULT
"""


@pytest.mark.parametrize(
    ("fault", "line"),
    [
        ("LocalShard.collect = collect", 'return {}["seq"]'),
        ("asyncio.get_running_loop().call_soon(sanitize, 'text', 'no number')", "in sanitize"),
    ],
    ids=["in a call", "stray"],
)
async def test_a_workers_records_and_faults_reach_the_log(lobby, tmp_path, fault, line):
    (bot := tmp_path / "idle.py").write_text(FAULTY.replace("FAULT", fault))
    swarm = "swarm", lobby.url, "--room", "all", "--workers", 2, "-n", 2, "--for", "5s"
    code, _, err = await vimp_tui(*swarm, "--bot", bot, "--log", tmp_path / "log")
    log = (tmp_path / "log").read_text()
    assert code == 70 and "Traceback" not in err
    assert "INFO idle: hello [31m (worker " in log and line in log


@pytest.mark.slow
@needs_ray
def test_a_bots_helpers_are_among_the_files_for_a_node(bot):
    from vimp_tui.swarm.workers.ray_cluster import _modules_in

    (bot.parent / "unused.py").write_text("")
    load_bot(bot)
    assert set(_modules_in(bot.parent)) == {bot.parent / "lucky.py"}
