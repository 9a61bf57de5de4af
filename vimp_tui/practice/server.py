"""The practice process. Its parent speaks to it in lines of JSON on stdin and stdout.

That pipe is the only way to the faults, and its end is how the process learns, whatever the
cause, that the parent has gone.
"""

import asyncio
import json
import os
import signal
import ssl
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import Any

import msgspec
from aiohttp import web

from vimp_tui.errors import UsageError, VimpError
from vimp_tui.practice import faults
from vimp_tui.practice.lobby.lobby import Lobby
from vimp_tui.practice.lobby.peer import LINGER_SECONDS
from vimp_tui.practice.lobby.routes import make_app
from vimp_tui.practice.options import Options

GOING_AWAY = 1001
STOP_SECONDS = 2


async def serve(options: Options) -> None:
    lobby = Lobby(options)
    runner = web.AppRunner(make_app(lobby), access_log=None)
    await runner.setup()
    try:
        await _listen(runner, options)
    except UsageError as error:
        _reply(error=str(error))
        return
    loop = asyncio.get_running_loop()
    requests: asyncio.Queue[bytes | None] = asyncio.Queue()
    threading.Thread(target=_read_parent, args=(loop, requests), daemon=True).start()
    with suppress(NotImplementedError):
        loop.add_signal_handler(signal.SIGTERM, requests.put_nowait, None)
    _reply(result={"port": runner.addresses[0][1], "room_ids": [room.id for room in lobby.rooms]})
    while line := await requests.get():
        _obey(lobby, line)
    await _shut_down(lobby)


async def _listen(runner: web.AppRunner, options: Options) -> None:
    tls = None
    try:
        if options.cert:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            # With no password, OpenSSL would ask for an encrypted key's on our stdin.
            tls.load_cert_chain(options.cert, options.key, password="")
    except OSError as error:
        raise UsageError(
            f"cannot use the certificate {options.cert}: {error.strerror}; "
            "give a PEM certificate and its unencrypted key"
        ) from error
    try:
        await web.TCPSite(runner, options.host, options.port, ssl_context=tls, backlog=1024).start()
    except (OSError, UnicodeError) as error:
        cause = os.strerror(n) if (n := getattr(error, "errno", 0) or 0) > 0 else "unknown address"
        raise UsageError(
            f"cannot listen on {options.host}:{options.port}: {cause}; "
            "choose another --port or --host"
        ) from error


def _read_parent(loop: asyncio.AbstractEventLoop, requests: "asyncio.Queue[bytes | None]") -> None:
    for line in sys.stdin.buffer:
        loop.call_soon_threadsafe(requests.put_nowait, line)
    loop.call_soon_threadsafe(requests.put_nowait, None)
    # The loop may be stalled on purpose, and then never sees that request.
    time.sleep(STOP_SECONDS)
    os._exit(0)


def _obey(lobby: Lobby, line: bytes) -> None:
    name, arguments = json.loads(line)
    try:
        _reply(result=faults.run(lobby, name, arguments))
    except VimpError as error:
        _reply(error=str(error))
    except Exception as error:
        traceback.print_exc()
        _reply(error=f"{name} failed: {error!r}")


def _reply(**answer: Any) -> None:
    with suppress(OSError):
        sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
        sys.stdout.buffer.flush()


async def _shut_down(lobby: Lobby) -> None:
    connections = [connection for room in lobby.rooms for connection in room.host.connections]
    for connection in connections:
        connection.close(GOING_AWAY)
    for room in lobby.open_rooms():
        room.close()
    if connections:
        await asyncio.sleep(LINGER_SECONDS + 0.1)


async def _main() -> None:
    await serve(msgspec.json.decode(sys.argv[1], type=Options))
    # Nothing is left to save, and a thread still waits on stdin.
    os._exit(0)


if __name__ == "__main__":
    if sys.platform == "win32":
        asyncio.run(_main())
    else:
        import uvloop

        uvloop.run(_main())
