"""The program that runs in the practice room's process.

It prints one line of JSON, which holds its port or says why it cannot listen. It then serves until
its stdin ends, which is how it learns, whatever the cause, that its parent has gone. Its log
records go to the parent on stderr.
"""

import asyncio
import os
import signal
import ssl
import sys
import threading
import time
from contextlib import suppress
from typing import Any, NoReturn

import msgspec
from aiohttp import web

from vimp_tui.errors import UsageError
from vimp_tui.practice.lobby.listening import listen
from vimp_tui.practice.lobby.lobby import Lobby
from vimp_tui.practice.lobby.routes import make_app
from vimp_tui.practice.lobby.webrtc import LINGER_SECONDS
from vimp_tui.practice.options import Options
from vimp_tui.util.child_process_logs import Forwarder
from vimp_tui.util.crash_reports import catching_strays
from vimp_tui.util.logs import logging_to

GOING_AWAY = 1001
STOP_SECONDS = 2


async def serve(lobby: Lobby, app: web.Application) -> NoReturn:
    """Serves `app` until the parent has gone or sends SIGTERM, and then ends the process."""
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await _listen(runner, lobby.options)
    except UsageError as error:
        _report(error=str(error))
        os._exit(error.exit_code)
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    threading.Thread(target=_watch_parent, args=(loop, stop), daemon=True).start()
    with suppress(NotImplementedError):
        loop.add_signal_handler(signal.SIGTERM, stop.set)
    _report(port=runner.addresses[0][1], room_ids=[room.id for room in lobby.rooms])
    await stop.wait()
    await _shut_down(lobby)
    # Nothing is left to save, and a thread may still wait on stdin.
    os._exit(0)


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
    await listen(runner, options.host, options.port, tls)


def _watch_parent(loop: asyncio.AbstractEventLoop, stop: asyncio.Event) -> None:
    sys.stdin.buffer.read()
    loop.call_soon_threadsafe(stop.set)
    # The process ends even if its event loop is stuck.
    time.sleep(STOP_SECONDS)
    os._exit(0)


def _report(**answer: Any) -> None:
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
    with logging_to([Forwarder()], int(sys.argv[2])), catching_strays():
        lobby = Lobby(msgspec.json.decode(sys.argv[1], type=Options))
        await serve(lobby, make_app(lobby))


if __name__ == "__main__":
    if sys.platform == "win32":
        asyncio.run(_main())
    else:
        import uvloop

        uvloop.run(_main())
