"""Starts a practice room in a process of its own, and stops it again.

The separate process keeps the room's load out of the caller's measurements.
"""

import asyncio
import json
import logging
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import PurePath
from typing import Any

import msgspec

from vimp_tui.errors import JoinError, UsageError
from vimp_tui.practice.options import Options
from vimp_tui.util.child_process_logs import MAX_LINE_BYTES, follow

log = logging.getLogger(__name__)

STOP_SECONDS = 3


class PracticeRoom:
    """This is a running practice room. `url` is its lobby, and `ws_url` its game WebSocket."""

    def __init__(self, process: Process, options: Options, port: int, room_ids: list[str]) -> None:
        self._process = process
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(options.host, options.host)
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        secure = "s" if options.cert else ""
        self.url = f"http{secure}://{address}"
        self.ws_url = f"ws{secure}://{address}/game"
        self.port = port
        self.pid = process.pid
        self.room_ids = room_ids

    async def wait(self) -> None:
        """Returns when the room's process has ended."""
        await self._process.wait()


@asynccontextmanager
async def practice_room(**options: Any) -> AsyncIterator[PracticeRoom]:
    """Serves a practice room for the length of the block. `Options` lists the options."""
    checked = check_options(options)
    process = await asyncio.create_subprocess_exec(
        # -P: the user's folder may hold files named like modules that the room imports.
        *(sys.executable, "-P", "-m", "vimp_tui.practice.server_main"),
        msgspec.json.encode(checked).decode(),
        str(log.getEffectiveLevel()),
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        limit=MAX_LINE_BYTES,
        # Ctrl-C and Ctrl-Z are for the parent, which decides when the room ends.
        start_new_session=True,
    )
    assert process.stderr
    following = asyncio.create_task(follow(process.stderr, "practice room"))
    try:
        async with supervise(process, checked) as room:
            log.info("the practice room is at %s", room.url)
            yield room
    finally:
        await following


def check_options(options: dict[str, Any]) -> Options:
    given = {k: os.fspath(v) if isinstance(v, PurePath) else v for k, v in options.items()}
    try:
        return msgspec.convert(given, Options)
    except msgspec.ValidationError as error:
        raise UsageError(f"bad option for the practice room: {error}") from error


@asynccontextmanager
async def supervise(process: Process, options: Options) -> AsyncIterator[PracticeRoom]:
    """Waits until a room's process listens, and ends that process with the block."""
    assert process.stdin and process.stdout
    try:
        if not (line := await process.stdout.readline()):
            raise JoinError("the practice room has stopped; start it again")
        report = json.loads(line)
        if "error" in report:
            raise UsageError(report["error"])
        yield PracticeRoom(process, options, **report)
    finally:
        process.stdin.close()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), STOP_SECONDS)
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()
