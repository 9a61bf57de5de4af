"""The practice room's process as tests run it: with hooks, and a Unix socket that takes requests.

Its arguments are the room's options, as JSON, and the socket's path.
"""

import asyncio
import importlib
import json
import pkgutil
import sys
import traceback
from functools import partial
from pathlib import Path

import msgspec
import uvloop

from tests.faults import registry
from tests.faults.traffic_hooks import Hooks
from vimp_tui.errors import VimpError
from vimp_tui.practice.lobby.lobby import Lobby
from vimp_tui.practice.lobby.routes import make_app
from vimp_tui.practice.options import Options
from vimp_tui.practice.server_main import serve


async def answer(hooks, reader, writer):
    name, arguments = json.loads(await reader.read())
    try:
        reply = {"result": registry.run(hooks, name, arguments)}
    except VimpError as error:
        reply = {"error": str(error)}
    except Exception as error:
        traceback.print_exc()
        reply = {"error": f"{name} failed: {error!r}"}
    writer.write(msgspec.json.encode(reply) + b"\n")
    writer.close()


async def main(options, path):
    for module in pkgutil.iter_modules([Path(__file__).parent]):
        importlib.import_module(f"tests.faults.{module.name}")
    lobby = Lobby(msgspec.json.decode(options, type=Options))
    app, hooks = make_app(lobby), Hooks(lobby)
    hooks.install(app)
    async with await asyncio.start_unix_server(partial(answer, hooks), path):
        await serve(lobby, app)


if __name__ == "__main__":
    uvloop.run(main(*sys.argv[1:]))
