"""Runs a swarm, in this process or in its own, and lets a test act at its events."""

import asyncio
import contextlib
import json

import msgspec

from tests.processes import start
from tests.shared_helpers import COMMAND, Finished
from vimp_tui import cli
from vimp_tui.swarm.coordinator import Coordinator, in_process
from vimp_tui.swarm.metrics.default_thresholds import defaults
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.swarm.plan.setup import set_up
from vimp_tui.util.durations import decode_duration

# For a host that sends 30 frames a second, and bots that are not impaired.
DEFAULTS = tuple(default.text() for default in defaults())


class Swarm:
    """A swarm in this process: `async with Swarm(url, **plan) as swarm: await swarm.result`."""

    def __init__(
        self, target, bots=2, hold=120, *, mix=None, setup=None, shards=in_process, **keys
    ):
        table = {"target": target, "stages": [{"bots": bots, "hold": hold}]} | keys
        if mix:
            table["bots"] = mix
        plan = msgspec.convert(table, Plan, dec_hook=decode_duration)
        self.events = []
        self.on_event = lambda event: None
        self.run = Coordinator(set_up(plan, **(setup or {})), self._record, shards)

    def _record(self, event):
        self.events.append(event)
        self.on_event(event)

    async def __aenter__(self):
        self.result = asyncio.create_task(self.run.run())
        return self

    async def __aexit__(self, *exception):
        self.run.interrupt()
        await asyncio.wait([self.result])

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    async def until(self, condition):
        async with asyncio.timeout(100):
            while not condition():
                assert not self.result.done(), self.result.result().reason
                await asyncio.sleep(0.05)

    async def measuring(self):
        await self.until(lambda: self.run.progress().phase == "measuring")

    async def end(self):
        """Ends the run as if its time were up."""
        self.run.finish()
        return await self.result


async def run_plan(target, bots=2, hold=1, **keys):
    async with Swarm(target, bots, hold, **keys) as swarm:
        return await swarm.result


async def emptied(room):
    """Waits until all have left, for less than the 20 s that a host keeps a lost guest's place."""
    async with asyncio.timeout(15):
        while (await room.misbehave("state"))["guests"]:
            await asyncio.sleep(0.05)


async def run_command(capsys, *arguments):
    """Runs `vimp-tui swarm` in this process."""
    code = await cli.run(["swarm", *map(str, arguments)])
    return Finished(code, *capsys.readouterr())


def bot_file(folder, body):
    path = folder / "mine.py"
    path.write_text(
        f"from vimp_tui import Bot\nclass Mine(Bot):\n def tick(self, frame, act): {body}"
    )
    return {"bot": str(path)}


def named(results, name):
    (found,) = (each for each in results if each.name == name)
    return found


@contextlib.asynccontextmanager
async def started(*arguments):
    """A swarm in its own process, whose events come on its standard output."""
    process = await start(
        *COMMAND, "swarm", *map(str, arguments), "--events", "-", stdout=asyncio.subprocess.PIPE
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.communicate()


async def until(process, wanted):
    async for line in process.stdout:
        if wanted(json.loads(line)):
            return
    raise AssertionError("the swarm ended first")
