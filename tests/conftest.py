"""The settings of a whole test run: its workers, its folders, and the practice room's fixture."""

import faulthandler
import fcntl
import gc
import os
import signal
import subprocess
import tempfile
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from tests import processes
from tests.shared_helpers import practice_room
from vimp_tui.practice.host import message_handlers
from vimp_tui.protocol.messages import GuestPort

pytest_plugins = ["tests.cpu_time_plugin"]

# Most tests wait for a room or a deadline, so several workers can share one CPU.
WORKERS_PER_CPU = 3
MOST_WORKERS = 12
# Tests make many short-lived objects, and the default looks for garbage after every 700.
GC_THRESHOLDS = 20_000, 20, 20
# With these, the user's terminal would decide a test's colours, renderer or characters.
TERMINAL_VARIABLES = "NO_COLOR", "FORCE_COLOR", "COLORTERM", "COLORFGBG", "TERM_PROGRAM", "LC_ALL"
CRASH_LOGS_VARIABLE = "VIMP_TEST_CRASH_LOGS"


def pytest_xdist_auto_num_workers(config):
    """Each worker takes seconds to start, so a run of named files or tests has none."""
    if not any(Path(argument).is_dir() for argument in config.args):
        return 0
    return min(WORKERS_PER_CPU * (os.cpu_count() or 1), MOST_WORKERS)


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        stack = ExitStack()
        config.add_cleanup(stack.close)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        os.environ[CRASH_LOGS_VARIABLE] = os.fspath(folder)
        # All workers share this cache, so that they need not each compile the game core.
        os.environ["XDG_CACHE_HOME"] = os.fspath(folder / "cache")
        os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
        os.environ["LANG"] = "C.UTF-8"
        os.environ["TERM"] = "xterm-256color"
        for name in TERMINAL_VARIABLES:
            os.environ.pop(name, None)
        os.environ.pop("PYTHONUNBUFFERED", None)  # it would hide faults at exit
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every process would compile anew
        stack.enter_context(processes.fork_server(folder))
    processes.remember_environment()


def _crash_log(worker_id):
    return Path(os.environ[CRASH_LOGS_VARIABLE], f"{worker_id}.crash")


def pytest_sessionstart(session):
    if worker := getattr(session.config, "workerinput", None):
        faulthandler.enable(_crash_log(worker["workerid"]).open("w"))


def pytest_handlecrashitem(report):
    """Adds how a crashed worker ended, and its threads' stacks, to the failure's text."""
    gateway = report.node.gateway
    with suppress(subprocess.TimeoutExpired):
        code = gateway._io.popen.wait(5)
        ending = signal.strsignal(-code) if code < 0 else "it exited"
        report.longrepr += f": {ending} ({code})"
    report.longrepr += f"\n{_crash_log(gateway.id).read_text(errors='replace')}"


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """One worker collects first and the others wait, so that each module is compiled only once."""
    with Path(__file__).open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            fcntl.flock(lock, fcntl.LOCK_SH)
        gc.disable()  # nearly all that is imported stays, so looking for garbage would be in vain
        try:
            return (yield)
        finally:
            gc.freeze()
            gc.set_threshold(*GC_THRESHOLDS)
            gc.enable()


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    """No test reads or writes the user's settings or token."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            patch.setenv(name, os.fspath(tmp_path_factory.mktemp("home")))
        patch.delenv("VIMP_TOKEN", raising=False)
        yield


@pytest.fixture(autouse=True)
def _own_settings(tmp_path_factory):
    """What the app remembers in one test, such as a renderer or a token, reaches no other."""
    home = tmp_path_factory.getbasetemp() / "homes" / uuid.uuid4().hex  # made only if it is used
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", os.fspath(home / "config"))
        patch.setenv("XDG_STATE_HOME", os.fspath(home / "state"))
        yield


@pytest.fixture(scope="session", autouse=True)
def _signals_as_in_a_terminal():
    """Started with `&` or `nohup`, we would pass ignored signals on to the commands under test."""
    usual = {"SIGINT": signal.default_int_handler, "SIGHUP": signal.SIG_DFL}
    for name, handler in usual.items():
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_IGN:
            signal.signal(getattr(signal, name), handler)


@pytest.fixture
async def room():
    """An empty practice room."""
    async with practice_room(opponents=0, seed=1) as started:
        yield started


@pytest.fixture
def chat_crashes(monkeypatch):
    """The practice game's host, in this process, raises `KeyError` at any chat line."""

    def handle_chat(host, player, text):
        raise KeyError(text)

    monkeypatch.setitem(message_handlers.HANDLERS, GuestPort.CHAT, handle_chat)
