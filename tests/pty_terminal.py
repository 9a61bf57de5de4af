"""Runs the real command in a pseudo-terminal, and reads its screen as a terminal would."""

import asyncio
import fcntl
import os
import re
import struct
import termios

import pyte

from tests.processes import start
from tests.shared_helpers import COMMAND

# pyte knows neither the kitty keyboard protocol nor mode queries, and would print parts of them.
_UNKNOWN = re.compile(rb"\x1b\[[<>=?][0-9;]*u|\x1b\[\?[0-9]+\$p")
_UNFINISHED = re.compile(rb"\x1b(\[[<>=?]?[0-9;$]*)?\Z")
_MODE = re.compile(rb"\x1b\[\?([0-9]+)([hl])")
_ON_BY_DEFAULT = {b"7", b"25"}  # line wrap, and the cursor
_UNSET = ("NO_COLOR", "COLORTERM", "COLORFGBG", "COLUMNS", "LINES", "TMUX", "PYTHONUNBUFFERED")


class Terminal:
    """A pseudo-terminal with a command running in it.

    `kitty` answers the keyboard protocol's query. `emulate=False` only collects the output.
    """

    def __init__(
        self, *arguments, size=(100, 30), env=None, kitty=False, command=COMMAND, emulate=True
    ):
        self.screen = pyte.Screen(*size)
        self.output = bytearray()
        self.on_output = lambda data: None
        self._command = [*command, *map(str, arguments)]
        self._size = size
        self._kitty = kitty
        self._emulate = emulate
        self._stream = pyte.ByteStream(self.screen)
        self._shown = 0
        self._reading = False
        inherited = {name: value for name, value in os.environ.items() if name not in _UNSET}
        self._env = inherited | {"TERM": "xterm-256color", "LANG": "C.UTF-8"} | (env or {})

    async def __aenter__(self):
        self._master, self._slave = os.openpty()
        os.set_blocking(self._master, False)
        self._settings = termios.tcgetattr(self._slave)
        self.resize(*self._size)
        self.process = await start(
            *self._command,
            stdin=self._slave,
            stdout=self._slave,
            stderr=self._slave,
            env=self._env,
            terminal=True,
        )
        self.reading = True
        return self

    async def __aexit__(self, *exception):
        try:
            if self.process.returncode is None:
                self.reading = True
                self.process.terminate()
                await self.finished()
        finally:
            if self.process.returncode is None:
                self.process.kill()
                await self.process.wait()
            self.hang_up()
            os.close(self._slave)

    @property
    def reading(self):
        return self._reading

    @reading.setter
    def reading(self, wanted):
        if self._master is None:
            return
        self._reading = wanted
        loop = asyncio.get_running_loop()
        if wanted:
            loop.add_reader(self._master, self._read)
        else:
            loop.remove_reader(self._master)

    @property
    def text(self):
        """The screen now. Emulating is slow, so it happens only when somebody looks."""
        if self._emulate:
            data = bytes(self.output[self._shown :])
            data = _UNFINISHED.sub(b"", data)
            self._shown += len(data)
            self._stream.feed(_UNKNOWN.sub(b"", data))
        cells, columns = self.screen.buffer, range(self.screen.columns)
        rows = ("".join(cells[y][x].data for x in columns) for y in range(self.screen.lines))
        return "\n".join(rows)

    @property
    def afterwards(self):
        """What was printed once the full-screen picture had gone."""
        tail = bytes(self.output).rpartition(b"\x1b[?1049l")[2].decode()
        return re.sub(r"\x1b\[[^a-zA-Z]*[a-zA-Z]", "", tail).replace("\r", "").strip()

    @property
    def restored(self):
        """Whether the line settings, every private mode and the keyboard are as they were."""
        modes = dict(_MODE.findall(self.output))
        as_found = all((state == b"h") == (mode in _ON_BY_DEFAULT) for mode, state in modes.items())
        keyboard = re.findall(rb"\x1b\[([<>])[0-9]*u", self.output)
        popped = keyboard.count(b"<") >= keyboard.count(b">")
        return as_found and popped and termios.tcgetattr(self._slave) == self._settings

    def send(self, keys):
        os.write(self._master, keys if isinstance(keys, bytes) else keys.encode())

    def press(self, key):
        self.send(f"\x1b[{ord(key)};1:1;{ord(key)}u")

    def release(self, key):
        self.send(f"\x1b[{ord(key)};1:3u")

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def signal(self, number):
        self.process.send_signal(number)

    def hang_up(self):
        """Closes the terminal's window."""
        if self._master is not None:
            self.reading = False
            os.close(self._master)
            self._master = None

    async def until(self, wanted, timeout=60):
        """Waits for text on the screen, or for a function to give something true."""
        check = (lambda: wanted in self.text) if isinstance(wanted, str) else wanted
        deadline = asyncio.get_running_loop().time() + timeout
        while not (found := check()):
            assert self.process.returncode is None, f"ended before {wanted!r}:\n{self.afterwards}"
            assert asyncio.get_running_loop().time() < deadline, (
                f"no {wanted!r} in\n{self.text.rstrip()}"
            )
            await asyncio.sleep(0.05)
        return found

    async def finished(self, timeout=60):
        """The exit code."""
        await asyncio.wait_for(self.process.wait(), timeout)
        while self._master is not None and self._read():
            pass
        return self.process.returncode

    def _read(self):
        try:
            data = os.read(self._master, 1 << 16)
        except BlockingIOError:
            return False
        self.output += data
        self.on_output(data)
        if self._kitty and b"\x1b[?u" in self.output[-len(data) - 3 :]:
            self.send("\x1b[?31u")
        return bool(data)
