"""The Node process that runs `node/host.mjs`, and the requests and replies on its pipes."""

import contextlib
import logging
import os
import select
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from vimp_tui.errors import UsageError
from vimp_tui.local.crash import HostCrash, StackFrame
from vimp_tui.local.host import HostInfo, Output, UnseededCall
from vimp_tui.protocol.messages import HostPort
from vimp_tui.text import sanitize

log = logging.getLogger(__name__)

SCRIPT = Path(__file__).with_name("node") / "host.mjs"
INSTALL_NODE = "install Node 20 or later from https://nodejs.org, then run `node --version`"
# The script itself reports a game that keeps the CPU busy. This is for one that sleeps.
SILENCE_S = 60
MAX_HEAP_MIB = 1024
MAX_REPLY_BYTES = 256 << 20

_LENGTHS = struct.Struct("!II")


class ScriptFailure(msgspec.Struct):
    """Why the script could not do as it was asked. `missing` is what Node or the engine lacks."""

    message: str
    stack: list[StackFrame] = []
    hang: bool = False
    missing: str | None = None

    @property
    def spoils_process(self) -> bool:
        """Another match can follow an exception in JavaScript, but not one in the game core."""
        return self.hang or bool(self.missing) or any(each.is_in_core for each in self.stack)

    def as_crash(self) -> HostCrash:
        what = "the host hangs:" if self.hang else "the host threw"
        return HostCrash(f"{what} {self.message}", self.stack, is_hang=self.hang)


class ScriptReply(msgspec.Struct):
    """A reply of the script. `value` is the answer to any request but an exchange."""

    outputs: list[Output] = []
    log: list[str] = []
    costs: list[float] = []
    unseeded: list[UnseededCall] = []
    map: Any = None
    info: HostInfo | None = None
    value: Any = None
    failure: ScriptFailure | None = None


_decode = msgspec.json.Decoder(ScriptReply).decode


def find_node() -> str:
    if (node := shutil.which("node")) is None:
        raise UsageError(f"a game's folder needs Node, which is not on PATH; {INSTALL_NODE}")
    return node


class NodeProcess:
    """A running copy of the script. It ends by itself if this process does."""

    def __init__(self, folder: Path) -> None:
        self.has_failed = False
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [find_node(), "--expose-gc", f"--max-old-space-size={MAX_HEAP_MIB}", SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            cwd=folder,
            env={name: value for name, value in os.environ.items() if name != "VIMP_TOKEN"},
            start_new_session=True,  # Ctrl-C and Ctrl-Z are for us
        )

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def ask(self, kind: str, **request: Any) -> ScriptReply:
        """Raises `HostCrash` if the process dies. Once it `has_failed`, only `close` is of use."""
        assert self._process.stdin
        data = msgspec.json.encode({"kind": kind, **request})
        had_failed, self.has_failed = self.has_failed, True  # in case we are interrupted
        with contextlib.suppress(BrokenPipeError):  # the read says how the process ended
            self._process.stdin.write(len(data).to_bytes(4) + data)
            self._process.stdin.flush()
        json_length, frames_length = _LENGTHS.unpack(self._read(_LENGTHS.size))
        if json_length + frames_length > MAX_REPLY_BYTES:
            raise HostCrash(f"the host sent over {MAX_REPLY_BYTES >> 20} MiB at once")
        body = self._read(json_length + frames_length)
        try:
            reply = _decode(memoryview(body)[:json_length])
        except msgspec.DecodeError as error:  # such as for a game with no map, or no step length
            raise HostCrash(f"the host's reply cannot be read: {error}") from error
        _fill_frames(reply.outputs, body, json_length)
        for line in reply.log:
            log.info("the host printed: %s", sanitize(line, 2000))
        self.has_failed = had_failed or bool(reply.failure and reply.failure.spoils_process)
        return reply

    def close(self) -> None:
        self._process.kill()
        with contextlib.suppress(BrokenPipeError), self._stderr, self._process:
            pass  # leaving the block closes the pipes and waits for the process

    def _read(self, length: int) -> bytes:
        assert self._process.stdout
        pipe, parts, waited = self._process.stdout.fileno(), [], 0
        while length:
            # Seconds are counted, not timed, so that our own Ctrl-Z is no hang of the host's.
            if sys.platform != "win32" and not select.select([pipe], [], [], 1)[0]:
                if (waited := waited + 1) >= SILENCE_S:
                    raise HostCrash(f"the host hangs: no answer in {SILENCE_S} s", is_hang=True)
            elif part := os.read(pipe, length):
                parts.append(part)
                length -= len(part)
            else:
                raise self._death()
        return b"".join(parts)

    def _death(self) -> HostCrash:
        code = self._process.wait()
        self._stderr.seek(max(self._stderr.seek(0, os.SEEK_END) - 20_000, 0))
        printed = self._stderr.read().decode(errors="replace")
        log.info("the host's last output:\n%s", printed)
        if "out of memory" in printed:
            return HostCrash(f"the host ran out of memory: its heap passed {MAX_HEAP_MIB} MiB")
        how = f"was killed by signal {-code}" if code < 0 else f"ended with code {code}"
        return HostCrash(f"the host's process {how}; -v shows its last output")


def _fill_frames(outputs: list[Output], body: bytes, at: int) -> None:
    """A frame comes as two lengths: of its own bytes, and of the end shared with the last one."""
    last, port = b"", int(HostPort.FRAME)
    for output in outputs:
        if output.port == port and type(output.data) is list:
            own, shared = output.data
            last = output.data = body[at : at + own] + last[len(last) - shared :]
            at += own
