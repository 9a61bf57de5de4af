"""Failures that a user can act on. Each is one line, and carries the command's exit code."""

import difflib
from collections.abc import Iterable, Sequence

from vimp_tui.text import sanitize


class VimpError(Exception):
    """The base of all our errors. `cause` is a short, stable word for programs and reports."""

    exit_code = 1
    cause = "error"
    details: Sequence[str] = ()  # lines to show below it, such as a host's stack

    def __init__(self, message: str, cause: str | None = None) -> None:
        super().__init__(sanitize(message, 1000))
        self.cause = cause or self.cause


class UsageError(VimpError):
    """A wrong argument, or a file that cannot be used."""

    exit_code = 2
    cause = "usage"


class JoinError(VimpError):
    """The server could not be reached, or did not let the guest in."""

    exit_code = 3
    cause = "unreachable"


class Disconnected(VimpError):
    """A guest was kicked, or lost its host."""

    cause = "lost"


class ProtocolError(Disconnected):
    """The host sent something malformed, out of order or past a limit."""

    cause = "protocol"


class CoreError(Disconnected):
    """The game's core trapped, or ran out of time or memory."""

    cause = "core"


def unknown_name(what: str, name: object, choices: Iterable[str]) -> str:
    """The sentence for a name that is not among `choices`, with the nearest one that is."""
    names = list(choices)
    nearest = difflib.get_close_matches(str(name), names, n=1)
    hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    choose = f"choose from {', '.join(names)}" if names else "there are none to choose from"
    return f"unknown {what} {name!r}{hint}; {choose}"
