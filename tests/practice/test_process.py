import asyncio
import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from tests.practice.raw_guest import CLOSED, DEADLINE, BareGuest
from tests.processes import start
from tests.shared_helpers import COMMAND, ROOT, practice_room
from vimp_tui.errors import JoinError, UsageError
from vimp_tui.guest import connect

PARENT = """
import asyncio, sys
from {module} import practice_room

async def main():
    async with practice_room() as room:
        {action}
        print(room.pid, "aiortc" in sys.modules or "aiohttp" in sys.modules, flush=True)
        await asyncio.Future()

asyncio.run(main())
"""


def kill_the_parent(folder, module, action):
    command = [sys.executable, "-c", PARENT.format(module=module, action=action)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as parent:
        pid, heavy_imports = parent.stdout.readline().split()
        group = os.getpgid(int(pid))
        parent.kill()
        # The room shares its parent's stderr, so that pipe ends when both have.
        _, errors = parent.communicate(timeout=DEADLINE)
    assert (group, heavy_imports, errors) == (int(pid), "False", "")


def test_a_room_ignores_the_users_files_and_ends_with_its_killed_parent(tmp_path):
    (tmp_path / "aiortc.py").write_text("raise SystemExit('a file of the user')")
    kill_the_parent(tmp_path, "vimp_tui.practice", "assert not hasattr(room, 'misbehave')")


def test_even_a_stalled_room_ends_with_its_killed_parent():
    kill_the_parent(ROOT, "tests.shared_helpers", "await room.misbehave('stall', seconds=1000)")


async def test_guests_are_told_when_the_room_stops():
    async with BareGuest(None) as ann:
        async with practice_room() as ann.room:
            await ann.enter()
        assert await ann.until(CLOSED) == 1001
    assert not psutil.pid_exists(ann.room.pid)


async def test_a_room_that_vanished_says_so():
    async with practice_room() as room:
        await room.misbehave("vanish")
        await asyncio.wait_for(room.wait(), DEADLINE)
        with pytest.raises(JoinError, match="has stopped"):
            await room.misbehave("state")


async def test_a_port_in_use_is_explained():
    message = r"cannot listen on 127.0.0.1:\d+: .* another --port"
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UsageError, match=message):
        async with practice_room(port=taken.getsockname()[1]):
            pass


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 0}, "size"),
        ({"round_time": float("inf")}, "round_time"),
        ({"host": ""}, "host"),
        ({"mapp": "yard"}, "mapp"),
        ({"cert": "missing.pem"}, "cannot use the certificate missing.pem"),
    ],
)
async def test_a_bad_option_is_explained(options, message):
    with pytest.raises(UsageError, match=message):
        async with practice_room(**options):
            pass


async def test_the_command_serves_both_addresses_until_ctrl_c():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = await start(*COMMAND, "practice", "--port", "0", **pipes)
    try:
        for scheme in ("http://", "ws://"):
            address = (await command.stdout.readline()).decode().split()[-1]
            assert address.startswith(scheme)
            async with connect(address, name="Ann", team="team1") as guest:
                async with asyncio.timeout(DEADLINE):
                    while not (me := guest.me(guest.look())):
                        await asyncio.sleep(0.02)
                assert me.team == 1
    finally:
        command.send_signal(signal.SIGINT)
        _, errors = await command.communicate()
    assert (command.returncode, errors.strip()) == (130, b"")
