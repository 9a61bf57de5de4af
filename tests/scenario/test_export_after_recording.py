"""A real signal stops the export that follows a swarm, and costs neither report nor capture."""

import json
import signal
import sys
from asyncio.subprocess import PIPE

import pytest

from tests.processes import start
from vimp_tui import Capture
from vimp_tui.swarm.result import EXIT_CODES

# The export waits at its start until standard input is closed, so the signal is sure to meet it.
SWARM = """
import sys
from vimp_tui import cli
from vimp_tui.scenario.export import after_recording

def export_when_released(*arguments, export=after_recording.export_beside):
    print("exporting", flush=True)
    sys.stdin.read()
    return export(*arguments)

after_recording.GRACE_S = 0
after_recording.export_beside = export_when_released
cli.main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
async def test_a_signal_stops_the_export_and_keeps_the_verdict(room, tmp_path, number):
    options = "-n", 1, "--for", "1s", "--record", ".", "--json", "result.json"
    command = sys.executable, "-c", SWARM, "swarm", room.url, *options
    process = await start(*command, cwd=tmp_path, stdin=PIPE, stdout=PIPE)
    async for line in process.stdout:
        if line == b"exporting\n":
            break
    before = json.loads((tmp_path / "result.json").read_text())
    process.send_signal(number)
    process.stdin.close()
    await process.communicate()
    after = json.loads((tmp_path / "result.json").read_text())
    assert (after["verdict"], process.returncode) == (
        before["verdict"],
        EXIT_CODES[before["verdict"]],
    )
    assert "was stopped; `vimp-tui scenario export`" in after["notes"][-1]
    (capture,) = set(tmp_path.iterdir()) - {tmp_path / "result.json"}
    assert Capture(capture).warning is None
