"""Opens the port of a server that we run."""

import os
import ssl

from aiohttp import web

from vimp_tui.errors import UsageError


async def listen(
    runner: web.AppRunner, host: str, port: int, tls: ssl.SSLContext | None = None
) -> None:
    """Raises `UsageError` if the address cannot be had."""
    if not host:  # such as a shell variable that is not set; it would mean every interface
        raise UsageError("--host is empty; give an address, or leave it out")
    try:
        await web.TCPSite(runner, host, port, ssl_context=tls, backlog=1024).start()
    except (OSError, UnicodeError) as error:
        cause = os.strerror(n) if (n := getattr(error, "errno", 0) or 0) > 0 else "unknown address"
        raise UsageError(
            f"cannot listen on {host}:{port}: {cause}; choose another --port or --host"
        ) from error
