"""A process that imports the whole package once, and forks a Python process for each request.

Starting Python and importing our libraries costs over a second of CPU time, and a fork costs about
a hundredth of that. The child goes on as `python -m` or `python -c` would, to a normal exit.
`tests/processes.py` is the client.
"""

import fcntl
import gc
import importlib
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import sys
import termios
from contextlib import suppress

from tests import processes

# Left to the few children that need them.
NOT_PRELOADED = ("ray", "pytest")


def preload():
    sys.modules.update(dict.fromkeys(NOT_PRELOADED))
    package = importlib.import_module("vimp_tui")
    modules = pkgutil.walk_packages(package.__path__, "vimp_tui.", onerror=lambda name: None)
    for name in [*(module.name for module in modules), "tests.faults.server_main"]:
        with suppress(Exception):  # a child that needs the module meets the error itself
            importlib.import_module(name)
    for name in NOT_PRELOADED:
        del sys.modules[name]
    gc.freeze()  # or each child's first collection would copy all of its memory


def accept(listener):
    """The next client. The process ends when its stdin does, as the test run is then over."""
    readable, _, _ = select.select([listener, sys.stdin], [], [])
    if sys.stdin in readable:
        os._exit(0)
    return listener.accept()[0]


def serve(listener):
    """Returns only in a process that was forked for a client, and gives that client."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    client = accept(listener)
    processes.remember_environment()
    preload()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while os.fork():
        client.close()
        client = accept(listener)
    listener.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    return client


def fork_child(client):
    """Returns only in the child. Its parent tells the client its id, and later how it ended."""
    _, streams, _, _ = socket.recv_fds(client, 1, 3)
    with client.makefile("rb") as lines:
        if not (line := lines.readline()):  # the test that asked has been cancelled
            os._exit(0)
    request = json.loads(line)
    pid = os.fork()
    if pid == 0:
        client.close()
        return request, streams
    for stream in streams:
        os.close(stream)
    with suppress(OSError):
        client.sendall(b"%d\n" % pid)
        _, status, usage = os.wait4(pid, 0)
        code, cpu_seconds = os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime
        client.sendall(b"%d %f\n" % (code, cpu_seconds))
    os._exit(0)


def take_streams(streams):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        old = getattr(sys, name)
        settings = {"encoding": old.encoding, "errors": old.errors, "closefd": False}
        new = os.fdopen(number, old.mode, 1 if name == "stderr" else -1, **settings)
        new.buffer.raw.name = old.name
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)


def run(arguments, cwd, env, new_session, terminal):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    if new_session:
        os.setsid()
    if terminal:
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    else:  # in a terminal they must be real children, to show that they end with the window
        processes.fork_rooms_and_workers()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    flag, program, *rest = arguments
    sys.argv, sys.path[0] = [flag, *rest], cwd
    if flag == "-c":
        exec(compile(program, "<string>", "exec"), {"__name__": "__main__"})
    else:
        for name in (program, f"{program}.__main__"):
            if not hasattr(sys.modules.get(name), "__path__"):
                sys.modules.pop(name, None)  # runpy would warn that it is already imported
        runpy.run_module(program, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    request, streams = fork_child(serve(socket.socket(fileno=int(sys.argv[1]))))
    take_streams(streams)
    run(**request)
