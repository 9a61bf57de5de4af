"""What tests of several packages need: the command line, and the captures of the real engine."""

import asyncio
import base64
import gzip
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
COMMAND = (sys.executable, "-m", "vimp_tui")

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


class Finished(NamedTuple):
    code: int
    out: str
    err: str


async def vimp_tui(*arguments, cwd=None, env=None):
    """Runs the real command in a process of its own."""
    process = await asyncio.create_subprocess_exec(
        *COMMAND,
        *map(str, arguments),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        cwd=cwd,
        env=os.environ | (env or {}),
    )
    try:
        out, err = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    return Finished(process.returncode, out.decode(), err.decode())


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
