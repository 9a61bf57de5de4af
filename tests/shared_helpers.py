"""What tests of several packages need: the command, the practice room, and real captures."""

import asyncio
import base64
import gzip
import json
import os
import sys
import tempfile
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import NamedTuple

import msgspec
import pytest

from tests.processes import ROOT, start
from vimp_tui.errors import JoinError, UsageError
from vimp_tui.practice.start_process import check_options, supervise

SHARED = ROOT.parent / "shared"
COMMAND = (sys.executable, "-m", "vimp_tui")

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


class Finished(NamedTuple):
    code: int
    out: str
    err: str


async def vimp_tui(*arguments, cwd=None, env=None):
    """Runs the real command in a process of its own."""
    process = await start(
        *COMMAND,
        *arguments,
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=PIPE,
        cwd=cwd,
        env=os.environ | (env or {}),
    )
    try:
        out, err = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    return Finished(process.returncode, out.decode(), err.decode())


@asynccontextmanager
async def practice_room(**options):
    """A practice room that also has `misbehave`, which asks for one of tests/faults."""
    checked = check_options(options)
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/faults"
        command = sys.executable, "-m", "tests.faults.server_main"
        process = await start(
            *(*command, msgspec.json.encode(checked).decode(), path),
            stdin=PIPE,
            stdout=PIPE,
            cwd=ROOT,
            new_session=True,
        )
        async with supervise(process, checked) as room:
            room.misbehave = partial(_request_fault, path)
            yield room


async def _request_fault(path, name, /, **arguments):
    answer = b""
    with suppress(ConnectionError):
        reader, writer = await asyncio.open_unix_connection(path, limit=64 << 20)
        try:
            writer.write(msgspec.json.encode([name, arguments]))
            writer.write_eof()
            answer = await reader.readline()
        finally:
            writer.close()
    if not answer:
        raise JoinError("the practice room has stopped")
    reply = json.loads(answer)
    if "error" in reply:
        raise UsageError(reply["error"])
    return reply["result"]


def real_capture(name):
    """The records of one of ../shared/captures, with `data` as text or bytes."""
    with gzip.open(SHARED / "captures" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    for record in records:
        record["data"] = base64.b64decode(record["b64"]) if "b64" in record else record.get("text")
    return records


def real_payload(name, port):
    """The JSON of the first payload that the host sent on `port` in a real capture."""
    for record in real_capture(name):
        if record["dir"] == "in" and record.get("text", "").startswith(f"[{port},"):
            return json.dumps(json.loads(record["text"])[1]).encode()
    raise LookupError(port)
