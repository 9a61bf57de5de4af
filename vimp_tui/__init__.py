"""A terminal client and bot harness for VIMP. docs/reference/python-api.md names the public API."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from vimp_tui.errors import Disconnected, JoinError, UsageError, VimpError

if TYPE_CHECKING:
    from vimp_tui.bot import Bot, Script
    from vimp_tui.capture import Capture
    from vimp_tui.guest import Guest, connect
    from vimp_tui.harness import Match
    from vimp_tui.protocol import events

__all__ = [
    "Bot",
    "Capture",
    "Disconnected",
    "Guest",
    "JoinError",
    "Match",
    "Script",
    "UsageError",
    "VimpError",
    "connect",
    "events",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())

# Imported on first use, so that the command line starts without numpy, aiortc and wasmtime.
_HOMES = {
    "Bot": "bot",
    "Script": "bot",
    "Capture": "capture",
    "Guest": "guest",
    "connect": "guest",
    "Match": "harness",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name == "events":
        return import_module("vimp_tui.protocol.events")
    if name in _HOMES:
        return getattr(import_module(f"vimp_tui.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'vimp_tui' has no attribute {name!r}")
