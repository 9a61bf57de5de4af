"""Starts the processes that tests need, by asking `tests/fork_server.py` wherever that will do."""

import asyncio
import fcntl
import json
import os
import re
import signal
import socket
import subprocess
import sys
import termios
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).parent.parent
# The socket's path. Without this variable, every process starts afresh.
SERVER_VARIABLE = "VIMP_TEST_FORK_SERVER"
# Python or a library reads such variables as it starts, which is too early for a forked process.
_READ_AT_START = re.compile("PYTHON(?!_KEYRING)|TEXTUAL(?!_SNAPSHOT)|LANG|LC_|TERM_PROGRAM|SSL_")

_server_settings = {}
forked_cpu_seconds = 0.0  # of the forked processes that have ended; `os.times` cannot see them


@contextmanager
def fork_server(folder):
    """Runs the server for this process and those that it starts. It is idle until first asked."""
    path = os.fspath(folder / "fork")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen(128)
        command = sys.executable, "-m", "tests.fork_server", str(listener.fileno())
        server = subprocess.Popen(command, cwd=ROOT, stdin=PIPE, pass_fds=[listener.fileno()])
    os.environ[SERVER_VARIABLE] = path
    with server:
        yield


def remember_environment():
    """Call this while the environment is still the one in which the server was started."""
    _server_settings.update(_start_settings(os.environ))


def _start_settings(env):
    return {name: value for name, value in env.items() if _READ_AT_START.match(name)}


def _can_fork(env):
    return SERVER_VARIABLE in env and _start_settings(env) == _server_settings


async def start(*command, cwd=None, env=None, new_session=False, terminal=False, **streams):
    """As `asyncio.create_subprocess_exec`. With `terminal`, stdin becomes the controlling one."""
    command = [*map(str, command)]
    env = dict(os.environ if env is None else env)
    is_python = command[:2] in ([sys.executable, "-m"], [sys.executable, "-c"])
    if is_python and _can_fork(env):
        request = {"arguments": command[1:], "cwd": os.fspath(Path(cwd or ".").resolve())}
        request |= {"env": env, "new_session": new_session or terminal, "terminal": terminal}
        return await ForkedProcess().start(env[SERVER_VARIABLE], request, streams)
    return await asyncio.subprocess.create_subprocess_exec(
        *command,
        cwd=cwd,
        env=env,
        start_new_session=new_session or terminal,
        preexec_fn=(lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if terminal else None,
        **streams,
    )


def fork_rooms_and_workers():
    """Makes the command in this process fork its own practice room and its workers too."""

    async def create(*command, start_new_session=False, **options):
        env = options.get("env") or os.environ
        if command[:3] == (sys.executable, "-P", "-m") and _can_fork(env):
            command = sys.executable, *command[2:]
        return await start(*command, new_session=start_new_session, **options)

    asyncio.create_subprocess_exec = create


class ForkedProcess:
    """A child of the fork server, with the members of an `asyncio.subprocess.Process`."""

    pid = returncode = stdin = stdout = stderr = None

    async def start(self, server_path, request, streams):
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(server_path)
        with ExitStack() as child_ends:
            descriptors = [
                await self._open(number, name, streams, child_ends)
                for number, name in enumerate(("stdin", "stdout", "stderr"))
            ]
            socket.send_fds(connection, [b"\0"], descriptors)
        reports, writer = await asyncio.open_unix_connection(sock=connection)
        writer.write(json.dumps(request).encode() + b"\n")
        self.pid = int(await reports.readline())
        self._ending = asyncio.create_task(self._read_ending(reports, writer))
        return self

    async def _open(self, number, name, streams, child_ends):
        """The descriptor that the child gets for one of its standard streams."""
        wanted = streams.get(name)
        if wanted == DEVNULL:
            theirs = os.open(os.devnull, os.O_RDWR)
        elif wanted != PIPE:
            return number if wanted is None else wanted
        elif name == "stdin":
            theirs, ours = os.pipe()
            pipe = os.fdopen(ours, "wb", 0)
            loop = asyncio.get_running_loop()
            self.stdin, _ = await loop.connect_write_pipe(asyncio.Protocol, pipe)
        else:
            ours, theirs = os.pipe()
            setattr(self, name, reader := asyncio.StreamReader(streams.get("limit", 1 << 16)))
            await asyncio.get_running_loop().connect_read_pipe(
                lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(ours, "rb", 0)
            )
        child_ends.callback(os.close, theirs)
        return theirs

    async def _read_ending(self, reports, writer):
        global forked_cpu_seconds
        try:
            code, cpu_seconds = (await reports.readline()).split()
        finally:
            writer.close()
        self.returncode = int(code)
        forked_cpu_seconds += float(cpu_seconds)

    async def wait(self):
        await asyncio.shield(self._ending)
        return self.returncode

    async def communicate(self):
        async def read(stream):
            return stream and await stream.read()

        out, err = await asyncio.gather(read(self.stdout), read(self.stderr))
        await self.wait()
        return out, err

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
