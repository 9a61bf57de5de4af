"""The event loop that bots run on."""

import asyncio
import sys


def new_loop() -> asyncio.AbstractEventLoop:
    """uvloop makes each frame cheaper. It has no Windows version."""
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()
