"""`swarm --fast`, on the practice game."""

import hashlib
import json
import signal
from pathlib import Path

import psutil
import pytest

from tests.processes import SERVER_VARIABLE
from tests.shared_helpers import vimp_tui
from tests.swarm.helpers import bot_file, run_command, started, until
from vimp_tui.capture import CaptureReader
from vimp_tui.local.match import LocalMatch

QUIET = "--fast", "--quiet", "--no-default-thresholds"
SMALL_ROOMS = "--set", "maxPlayers=2"
PLAN = """
version = 1
seed = 3
[[stages]]
bots = 1
hold = "1s"
[[stages]]
bots = 3
hold = "3s"
churn = 60
[impair]
share = 0.5
delay = "80ms"
jitter = "20ms"
"""


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def timelines(monkeypatch):
    """The ops of each match that has been closed in this process."""
    found, close = [], LocalMatch.close

    def keep_ops(match):
        found.append(list(match.ops))
        close(match)

    monkeypatch.setattr(LocalMatch, "close", keep_ops)
    return found


def matches_in(folder):
    """For each room, its scenario and a hash of all its frames."""
    found = []
    for capture in Path(folder).glob("*.mcap"):
        data = (getattr(record, "data", None) for record in CaptureReader(capture).records())
        frames = hashlib.sha256(b"".join(each for each in data if isinstance(each, bytes)))
        found.append((capture.with_suffix(".scenario.json").read_text(), frames.hexdigest()))
    return sorted(found)


async def test_one_seed_is_one_match_whether_it_is_recorded_or_not(capsys, timelines):
    for more in ["--seed", 1], ["--seed", 1, "--record", "runs"], ["--seed", 2]:
        done = await run_command(capsys, *QUIET, "-n", 2, "--for", "2s", "--bot", "wander", *more)
        assert done.code == 0, done
    plain, recorded, other = timelines
    assert plain == recorded != other
    ((saved, _),) = matches_in("runs")
    assert json.loads(saved)["timeline"] == recorded


async def test_stages_churn_and_impairment_run_in_game_time(capsys, timelines):
    Path("plan.toml").write_text(PLAN)
    done = await run_command(capsys, *QUIET, "--plan", "plan.toml", "--json", "out.json")
    assert done.code == 0, done
    result = json.loads(Path("out.json").read_text())
    joins = [op["tick"] for op in timelines[0] if op["op"] == "join"]
    assert joins[1] - joins[0] >= 120
    assert len(joins) > 3
    assert any(op["op"] == "leave" for op in timelines[0])
    assert any(bot["impaired"] for bot in result["roster"])
    plain, impaired = (result["metrics"][f"{each}frame_delay_ms"] for each in ("", "impaired_"))
    assert plain["max"] == 0 and 20 < impaired["max"] <= 40


@pytest.mark.usefixtures("chat_crashes")
@pytest.mark.parametrize("options", [[], ["--quiet"]])
async def test_a_crash_fails_the_run_and_saves_its_scenario(capsys, tmp_path, options):
    bot = bot_file(tmp_path, "frame.tick == 5 and act.say('boom')")["bot"]
    done = await run_command(capsys, "--fast", "-n", 1, "--for", "1h", "--bot", bot, *options)
    (saved,) = Path("recordings").glob("*.scenario.json")
    assert done.code == 1
    for words in "the host threw KeyError: 'boom'", "at handle_chat", str(saved):
        assert words in done.out + done.err
    assert json.loads(saved.read_text())["timeline"][-1]["text"] == "boom"


@pytest.mark.slow
async def test_neither_workers_nor_the_hash_seed_change_a_match(tmp_path):
    Path("plan.toml").write_text(PLAN.replace("bots = 3", "bots = 4"))
    for name, workers in ("1", 1), ("2", 1), ("3", 2):
        arguments = "--plan", "plan.toml", "--bot", "hunter", "--workers", workers, "--record", name
        done = await vimp_tui(
            "swarm", *QUIET, *SMALL_ROOMS, *arguments, env={"PYTHONHASHSEED": name}
        )
        assert done.code == 0, done
    assert len(matches_in("1")) == 2
    assert matches_in("1") == matches_in("2") == matches_in("3")


def is_under_way(event):
    return event["event"] == "sample"


@pytest.mark.slow
async def test_ctrl_c_keeps_the_recording_and_the_result():
    arguments = "-n", 1, "--for", "10h", "--record", "runs", "--json", "out.json"
    async with started(*QUIET, *arguments) as swarm:
        await until(swarm, is_under_way)
        swarm.send_signal(signal.SIGINT)
        await swarm.communicate()
    assert swarm.returncode == 130
    assert json.loads(Path("out.json").read_text())["verdict"] == "interrupted"
    assert len(matches_in("runs")) == 1


@pytest.mark.slow
async def test_a_killed_worker_fails_the_run_and_the_other_room_plays_on(monkeypatch):
    arguments = "-n", 4, *SMALL_ROOMS, "--workers", 2, "--for", "2m", "--json", "out.json"
    monkeypatch.delenv(SERVER_VARIABLE)  # so that the workers are the swarm's own children
    async with started(*QUIET, *arguments) as swarm:
        await until(swarm, is_under_way)
        workers = psutil.Process(swarm.pid).children()
        workers[-1].kill()
        await swarm.communicate()
    result = json.loads(Path("out.json").read_text())
    assert (swarm.returncode, result["verdict"]) == (1, "failed")
    assert "is lost" in json.dumps(result["checks"])
    assert sorted(bot["state"] for bot in result["roster"]) == ["failed", "failed", "left", "left"]
    assert psutil.wait_procs(workers, timeout=30)[1] == []
