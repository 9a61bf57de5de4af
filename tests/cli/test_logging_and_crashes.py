"""`-v`, `--log`, and how a fault of our own ends a command."""

import asyncio
import errno
import logging
import os
import threading
from pathlib import Path

import aioice.stun
import pytest

from tests.shared_helpers import ROOT
from vimp_tui.cli import COMMANDS, run
from vimp_tui.cli.rooms import rooms
from vimp_tui.errors import Disconnected
from vimp_tui.text import sanitize

log = logging.getLogger("vimp_tui.example")


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `rooms` with `body` in place of its own code. Gives the exit code and standard error."""

    async def run_with(body, *arguments):
        async def callback(**options):
            body()
            await asyncio.sleep(0.01)

        monkeypatch.setattr(rooms, "callback", callback)
        code = await run([*map(str, arguments or ["rooms", "a:1"])])
        return code, capsys.readouterr().err

    return run_with


def talk():
    log.warning("odd")
    log.info("step")
    log.debug("detail")
    logging.getLogger("aioice.ice").info("checking")
    logging.getLogger("aiortc.rtcpeerconnection").debug("a whole description")


def fail():
    raise KeyError("seq")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("rooms a:1", []),
        ("-v rooms a:1", ["odd", "step"]),
        ("rooms a:1 --verbose", ["odd", "step"]),
        ("rooms -vv a:1", ["odd", "step", "detail", "checking"]),
        ("-v rooms a:1 -v", ["odd", "step", "detail", "checking"]),
    ],
)
async def test_v_goes_before_or_after_the_command(command, line, said):
    code, err = await command(talk, *line.split())
    messages = [each.partition(": ")[2] for each in err.splitlines()]
    assert (code, [each for each in messages if each != "exit code 0"]) == (0, said)


@pytest.mark.parametrize("name", [*COMMANDS, "scenario check"])
async def test_every_command_has_both_options(name, capsys):
    assert await run([*name.split(), "--help"]) == 0
    out = capsys.readouterr().out
    assert out.count("-v, --verbose") == out.count("--log FILE") == 1


async def test_a_log_file_is_added_to_and_prints_nothing(command, tmp_path):
    file = tmp_path / "new/run.log"
    assert await command(talk, "--log", file, "rooms", "a:1") == (0, "")
    assert await command(talk, "rooms", "a:1", "--log", file) == (0, "")
    assert file.read_text().count("INFO vimp_tui.example: step") == 2


async def test_a_file_that_is_no_log_is_left_alone(command, tmp_path):
    (plan := tmp_path / "plan.toml").write_text("version = 1\n")
    code, err = await command(talk, "rooms", "a:1", "--log", plan)
    assert (code, plan.read_text()) == (2, "version = 1\n") and "not a log" in err


async def test_a_token_of_any_shape_stays_out(command):
    arguments = "-v", "swarm", "--token", "opaque-1234", "--cores", "opaque-1234"
    code, err = await command(talk, *arguments)
    assert code == 2 and "***" in err and "opaque" not in err


def in_a_thread():
    thread = threading.Thread(target=sanitize, args=("text", "no number"))
    thread.start()
    thread.join()


def soon(*call):
    return lambda: asyncio.get_running_loop().call_soon(*call)


@pytest.mark.parametrize(
    "body",
    [fail, soon(sanitize, "text", "no number"), in_a_thread],
    ids=["raised", "stray", "thread"],
)
async def test_our_own_fault_is_one_line_and_exit_70(command, body):
    code, err = await command(body)
    assert (code, err.count("\n")) == (70, 1) and "a bug in vimp-tui" in err
    assert "Traceback (most recent call last)" in Path(err.split()[-1]).read_text()


async def test_the_traceback_goes_to_the_log_if_there_is_one(command, tmp_path):
    code, err = await command(fail, "rooms", "a:1", "--log", tmp_path / "run.log")
    assert (code, err.split()[-1]) == (70, str(tmp_path / "run.log"))
    assert 'raise KeyError("seq")' in (tmp_path / "run.log").read_text()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
async def test_the_traceback_goes_to_temp_if_nothing_else_can_be_written(
    command, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_STATE_HOME", "/dev/null/state")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    code, err = await command(fail, "rooms", "a:1", "--log", "/dev/full")
    assert code == 70 and "the log /dev/full is incomplete" in err
    assert "KeyError" in next(tmp_path.glob("vimp-tui-crash-*.log")).read_text()


async def test_what_is_not_our_fault_is_not_called_so(command):
    def lose():
        raise Disconnected("kicked")

    def open_too_many():
        raise OSError(errno.EMFILE, "Too many open files")

    assert await command(open_too_many) == (2, "vimp-tui: too many open files; raise `ulimit -n`\n")
    assert await command(soon(lose)) == (0, "")
    assert await command(soon(aioice.stun.parse_message, b"")) == (0, "")
    code, err = await command(soon(fail))  # this file stands for a bot's
    assert code == 0 and "that a bot started has failed" in err and "KeyError: 'seq'" in err


@pytest.mark.parametrize(
    "fault",
    ["{}['seq']", "asyncio.get_running_loop().call_soon(sanitize, 'text', 'no number')"],
    ids=["raised", "stray"],
)
async def test_a_fault_in_the_practice_rooms_process_is_ours_too(fault, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import asyncio\n"
        "from vimp_tui.practice.lobby.lobby import Lobby\n"
        "from vimp_tui.text import sanitize\n"
        "begin = Lobby.__init__\n"
        f"Lobby.__init__ = lambda *given: ({fault}, begin(*given))[1]\n"
    )
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(ROOT)]))
    swarm = "swarm", "-n", "1", "--for", "1s", "--no-default-thresholds"
    assert await run([*swarm, "--log", str(tmp_path / "log")]) == 70
    assert "Traceback (most recent call last)" in (tmp_path / "log").read_text()
    assert "practice room" in (tmp_path / "log").read_text().partition(" ERROR ")[2].split("\n")[0]
