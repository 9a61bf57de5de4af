"""Starts the practice room in a process of its own, so that its load is not the caller's."""

import asyncio
import json
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import PurePath
from typing import Any

import msgspec

from vimp_tui.errors import JoinError, UsageError
from vimp_tui.practice.options import Options

MOST_REPLY_BYTES = 64 << 20
STOP_SECONDS = 3


class PracticeRoom:
    """A running practice room. `url` is its lobby, and `ws_url` its dedicated WebSocket."""

    def __init__(self, child: "_Child", options: Options, port: int, room_ids: list[str]) -> None:
        self._child = child
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(options.host, options.host)
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        secure = "s" if options.cert else ""
        self.url = f"http{secure}://{address}"
        self.ws_url = f"ws{secure}://{address}/game"
        self.port = port
        self.pid = child.process.pid
        self.room_ids = room_ids

    async def misbehave(self, name: str, /, **arguments: Any) -> Any:
        """Makes the room commit a fault, or report on itself; see `vimp_tui.practice.faults`."""
        # Shielded: a reply left unread would be taken for the answer to the next request.
        return await asyncio.shield(self._child.ask(msgspec.json.encode([name, arguments])))

    async def wait(self) -> None:
        """Returns when the room's process has ended."""
        await self._child.process.wait()


class _Child:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self.process, self._stdin, self._stdout = process, process.stdin, process.stdout
        self._turn = asyncio.Lock()

    async def ask(self, request: bytes) -> Any:
        async with self._turn:
            self._stdin.write(request + b"\n")
            return await self.read()

    async def read(self) -> Any:
        if not (line := await self._stdout.readline()):
            raise JoinError("the practice room has stopped; start it again")
        reply = json.loads(line)
        if "error" in reply:
            raise UsageError(reply["error"])
        return reply["result"]

    async def stop(self) -> None:
        self._stdin.close()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.process.wait(), STOP_SECONDS)
        finally:
            if self.process.returncode is None:
                with suppress(ProcessLookupError):
                    self.process.kill()
                await self.process.wait()


@asynccontextmanager
async def practice_room(**options: Any) -> AsyncIterator[PracticeRoom]:
    """Serves a practice room for the length of the block. `Options` lists the options."""
    given = {k: os.fspath(v) if isinstance(v, PurePath) else v for k, v in options.items()}
    try:
        checked = msgspec.convert(given, Options)
    except msgspec.ValidationError as error:
        raise UsageError(f"bad option for the practice room: {error}") from error
    process = await asyncio.create_subprocess_exec(
        # -P: the user's folder may hold files named like modules that the room imports.
        *(sys.executable, "-P", "-m", "vimp_tui.practice.server"),
        msgspec.json.encode(checked).decode(),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        limit=MOST_REPLY_BYTES,
        # Ctrl-C and Ctrl-Z are for the parent, which decides when the room ends.
        start_new_session=True,
    )
    child = _Child(process)
    try:
        yield PracticeRoom(child, checked, **await child.read())
    finally:
        await child.stop()
