import os
import signal

import pytest

import vimp_tui.practice
from tests.support import practice_room

# For the test modules that still import it from the package.
vimp_tui.practice.practice_room = practice_room


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    """No test reads or writes the user's settings, cache, keyring or token."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            patch.setenv(name, os.fspath(tmp_path_factory.mktemp("home")))
        patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
        patch.delenv("VIMP_TOKEN", raising=False)
        patch.delenv("PYTHONUNBUFFERED", raising=False)  # it would hide faults at exit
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
