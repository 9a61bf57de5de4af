"""What scripts rely on: the JSON, the exit codes, and what a signal leaves behind."""

import asyncio
import json
import os
import re
import shlex
import signal
import socket
import sys

import pytest
import pytest_asyncio

from tests.processes import start
from tests.shared_helpers import COMMAND, ROOT, practice_room, vimp_tui
from tests.swarm.helpers import emptied, run_command, started, until

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def room():
    """One for all these tests, since each swarm leaves it empty."""
    async with practice_room(opponents=0, seed=1) as shared:
        yield shared


async def test_standard_output_is_only_the_json_even_if_a_bot_prints(tmp_path):
    bot = tmp_path / "noisy.py"
    bot.write_text(
        "from vimp_tui import Bot\nprint('loaded')\n"
        "class Noisy(Bot):\n def tick(self, frame, act): print('tick')"
    )
    done = await vimp_tui("swarm", "-n", 2, "--for", "1s", "--bot", bot, "--json", "-")
    result = json.loads(done.out)
    assert (result["version"], result["bots"]) == (1, {"started": 2, "joined": 2, "failed": 0})
    assert result["frames"]["bytes"] > result["frames"]["received"] > 0
    statuses = {each["name"]: each["status"] for each in result["thresholds"] + result["checks"]}
    assert statuses["input_ack_ms.p50<250"] == "skip"  # it was all warm-up
    assert statuses["finiteValues"] == "pass"
    assert result["passed"] == (done.code == 0) == (result["exit_code"] == 0)
    assert "tick" in done.err


async def test_the_manuals_ci_job(room, tmp_path):
    page = (ROOT / "docs/guides/soaking.md").read_text("utf-8")
    (tmp_path / "soak.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.S)[1])
    line = re.search(r"^vimp-tui (swarm \S+ --plan soak.toml.*?[^\\])$", page, re.S | re.M)[1]
    line = line.replace("\\\n", "").replace("127.0.0.1:3002", room.url)
    arguments = shlex.split(line.replace("$server", str(room.pid)))
    done = await vimp_tui(*arguments, "--for", "5s", cwd=tmp_path)
    result = json.loads((tmp_path / "out/soak.json").read_text())
    assert done.code == result["exit_code"]
    assert [each for each in result["checks"] if each["status"] == "fail"] == []
    assert all(each["value"] is not None for each in result["thresholds"] if not each["default"])
    assert result["bots"]["joined"] == 8
    assert {"soak.html", "junit.xml"} < {path.name for path in (tmp_path / "out").iterdir()}


async def test_a_users_threshold_with_no_samples_exits_1(room, capsys):
    arguments = "-n", 1, "--for", "0.1s", "--threshold", "input_ack_ms.p95<100"
    done = await run_command(capsys, room.url, *arguments)
    assert done.code == 1
    assert "input_ack_ms.p95<100: no samples" in done.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--threshold", "input_ack.p95<1"], "did you mean 'input_ack_ms'"),
        (["--json", "."], "cannot write"),
        (["--team", "team3", "--quiet"], "choose from team1, team2, spectators"),
    ],
)
async def test_bad_usage_is_one_line_and_exits_2(room, capsys, arguments, message):
    done = await run_command(capsys, room.url, *arguments)
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err


async def test_an_unreachable_server_exits_3_and_never_passes(capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = await run_command(
            capsys, f"http://127.0.0.1:{closed.getsockname()[1]}", "--json", "-"
        )
    result = json.loads(done.out)
    assert (done.code, result["passed"], result["bots"]["joined"]) == (3, False, 0)
    assert done.err.startswith("vimp-tui: cannot reach") and done.err.count("\n") == 1


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
async def test_a_signal_exits_130_with_everything_written(room, tmp_path, name):
    outputs = "--json", tmp_path / "r.json", "--junit", tmp_path / "r.xml", "--record", tmp_path
    async with started(room.url, "-n", 2, "--for", "1h", *outputs) as process:
        await until(process, lambda event: event.get("values", {}).get("bots") == 2)
        process.send_signal(getattr(signal, name))
        await until(process, lambda event: event.get("cause") == "left")
        process.send_signal(getattr(signal, name))  # an impatient second one loses nothing
        assert await process.wait() == 130
    result = json.loads((tmp_path / "r.json").read_text())
    assert (result["verdict"], result["passed"]) == ("interrupted", False)
    assert [path.rpartition(".")[2] for path in result["recordings"]] == ["mcap", "json"]
    assert (tmp_path / "r.xml").stat().st_size
    await emptied(room)


@posix
async def test_our_own_pause_is_ours_and_exits_4(room, tmp_path):
    only = "--no-default-thresholds", "--threshold", "frame_gap_ms.max<2000"
    arguments = room.ws_url, "-n", 2, "--for", "7s", "--json", tmp_path / "r.json", *only
    async with started(*arguments) as process:
        for _ in range(4):
            await until(process, lambda event: event.get("values", {}).get("bots") == 2)
        process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(2.5)
        process.send_signal(signal.SIGCONT)
        assert await process.wait() == 4
    result = json.loads((tmp_path / "r.json").read_text())
    assert max(result["slow"], key=lambda each: each["worst_ms"])["who"] == "generator"
    assert [each["status"] for each in result["thresholds"]] == ["skip"]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [((), ("passed", 0)), (("--events", "-", "--threshold", "joins==0"), ("failed", 1))],
)
async def test_the_exit_code_is_the_verdict_when_nobody_reads_the_output(
    room, tmp_path, flags, expected
):
    report = tmp_path / "report.json"
    arguments = "-n", "1", "--for", "0.1s", "--no-default-thresholds", "--json", report, *flags
    reader, writer = os.pipe()
    os.close(reader)
    process = await start(*COMMAND, "swarm", room.ws_url, *arguments, stdout=writer, stderr=writer)
    os.close(writer)
    code = await process.wait()
    verdict = json.loads(report.read_bytes())["verdict"]
    assert (verdict, code) == expected
