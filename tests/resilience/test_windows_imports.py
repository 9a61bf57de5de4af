"""Imports every module without the modules and names that Windows lacks.

Our libraries are loaded first, as they are, so only our own modules take this for Windows.
This shows that nothing fails at import, and not that the program works there.
"""

import builtins
import importlib
import json
import os
import pkgutil
import signal
import sys
from subprocess import PIPE

from tests.processes import ROOT, start

POSIX_MODULES = {
    *("curses", "fcntl", "grp", "posix", "pty", "pwd", "readline", "resource", "syslog"),
    *("termios", "tty", "uvloop", "textual.drivers.linux_driver"),
}
POSIX_NAMES = {
    signal: "SIGHUP SIGTSTP SIGCONT SIGSTOP SIGKILL SIGALRM SIGVTALRM SIGPROF SIGWINCH SIGPIPE "
    "SIGTTIN SIGTTOU SIGUSR1 SIGQUIT ITIMER_REAL ITIMER_VIRTUAL ITIMER_PROF setitimer",
    os: "killpg getuid geteuid setsid tcgetpgrp getpgrp sched_getaffinity O_NONBLOCK nice",
}


def import_all():
    """The modules that cannot be imported, with the reason."""
    real_import = builtins.__import__

    def guarded(name, globals=None, *rest, **options):
        if name in POSIX_MODULES and (globals or {}).get("__name__", "").startswith("vimp_tui"):
            raise ModuleNotFoundError(name)
        return real_import(name, globals, *rest, **options)

    def attempt(names):
        failures = {}
        for name in names:
            try:
                importlib.import_module(name)
            except Exception as error:  # without Ray, its module raises one of our errors
                failures[name] = str(error)
        return failures

    def forget_ours():
        for name in [name for name in sys.modules if name.startswith("vimp_tui")]:
            del sys.modules[name]

    found = pkgutil.walk_packages(importlib.import_module("vimp_tui").__path__, "vimp_tui.")
    names = [each.name for each in found if each.name != "vimp_tui.__main__"]
    absent = attempt(names)  # loads the libraries as they are; an optional one may be missing
    forget_ours()
    builtins.__import__, sys.platform = guarded, "win32"
    for module, lacking in POSIX_NAMES.items():
        for name in lacking.split():
            vars(module).pop(name, None)
    return {name: why for name, why in attempt(names).items() if name not in absent}


async def test_only_the_posix_terminal_driver_needs_posix():
    process = await start(sys.executable, "-m", __name__, cwd=ROOT, stdout=PIPE, stderr=PIPE)
    out, err = await process.communicate()
    assert (process.returncode, err) == (0, b"")
    assert json.loads(out) == {"vimp_tui.tui.input.kitty_driver": "textual.drivers.linux_driver"}


if __name__ == "__main__":
    print(json.dumps(import_all()))
