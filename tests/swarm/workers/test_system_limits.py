"""The check of this machine's limit on open files."""

import asyncio
import sys

import pytest

from tests.shared_helpers import COMMAND


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
async def test_too_few_descriptors_are_found_before_any_bot_starts(room):
    limited = ["sh", "-c", 'ulimit -n 100; exec "$@"', "sh", *COMMAND]
    process = await asyncio.create_subprocess_exec(
        *limited, "swarm", room.url, "-n", "30", stderr=asyncio.subprocess.PIPE
    )
    message = (await process.communicate())[1].decode()
    assert (process.returncode, message.count("\n")) == (2, 1)
    assert "`ulimit -n 155`" in message
