"""Runs a script in a process of its own, where all that it prints and leaves behind can be seen."""

import asyncio
import gc
import json
import os
import shutil
import subprocess
import sys
import threading

import psutil
import pytest

from tests.processes import ROOT, SERVER_VARIABLE

ISOLATED = ("unshare", "--net")


def run_script(module, *arguments, prefix=(), timeout=550):
    """The JSON that the module prints. Any traceback or warning fails the test."""
    command = [*prefix, sys.executable, "-W", "default::ResourceWarning", "-m", module, *arguments]
    # A forked room would be outside the process's network namespace.
    env = {name: value for name, value in os.environ.items() if name != SERVER_VARIABLE}
    done = subprocess.run(
        command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=timeout
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return json.loads(done.stdout)


def need_namespaces(*programs):
    for program in ("unshare", "ip", "nft", *programs):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    nat = "add table ip t; add chain ip t c { type nat hook postrouting priority 100; }"
    if subprocess.run([*ISOLATED, "nft", nat], capture_output=True).returncode:
        pytest.skip("network namespaces with nftables need root")


def configure(*commands):
    for command in commands:
        subprocess.run(command.split(), check=True)


def enter_isolation():
    """Refuses to touch a network that the process was not given for itself."""
    assert not any(each.isup for each in psutil.net_if_stats().values()), "run under unshare --net"
    configure("ip link set lo up")


async def until(condition):
    async with asyncio.timeout(100):
        while not await condition():
            await asyncio.sleep(0.03)


def _leftovers():
    tasks = asyncio.all_tasks() - {asyncio.current_task()}
    # asyncio keeps its executor's threads, and one that waits for each child process.
    threads = [each for each in threading.enumerate()[1:] if not each.name.startswith("asyncio")]
    timers = [each for each in asyncio.get_running_loop()._scheduled if not each.cancelled()]
    return [*tasks, *timers, *threads, *psutil.Process().net_connections("inet")]


async def left_behind():
    """The tasks, timers, threads and sockets that do not go by themselves."""
    for _ in range(100):
        if not _leftovers():
            break
        await asyncio.sleep(0.05)
    left = [*map(repr, _leftovers())]
    gc.collect()  # what was dropped unclosed, or with its exception unread, now says so
    return left
