"""The file history.json, which holds the recent servers, recordings and choices of a player."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_json, state_dir
from vimp_tui.files.write import write_json
from vimp_tui.lobby.target import Target

log = logging.getLogger(__name__)

MAX_SERVERS = 20
MAX_CAPTURES = 20


class RecentServer(msgspec.Struct, frozen=True):
    """A server that has answered. `address` holds no user, password, token or room."""

    address: str
    at: float  # in Unix time
    ca: str | None = None  # the file that `--ca` named


class History(msgspec.Struct):
    """The format of history.json. Each list begins with the newest."""

    servers: list[RecentServer] = []
    captures: list[str] = []
    choices: dict[str, str] = {}  # the values of the home screen's rows


def read_history() -> History:
    try:
        return read_json(_path(), History)
    except UsageError as error:
        log.debug("there is no history: %s", error)
        return History()


@contextmanager
def changing_history() -> Iterator[History]:
    """A file that cannot be written costs only some typing."""
    history = read_history()
    yield history
    try:
        write_json(_path(), history)
    except UsageError as error:
        log.debug("the history was not saved: %s", error)


def remember_server(target: Target, ca: Path | None) -> None:
    address = target.origin
    if target.socket_path:
        scheme = "wss" if address.scheme == "https" else "ws"
        address = address.with_scheme(scheme).with_path(target.socket_path)
    server = RecentServer(str(address), time.time(), str(ca.absolute()) if ca else None)
    with changing_history() as history:
        others = [each for each in history.servers if each.address != server.address]
        history.servers = [server, *others][:MAX_SERVERS]


def forget_server(server: RecentServer) -> None:
    with changing_history() as history:
        history.servers = [each for each in history.servers if each.address != server.address]


def remember_captures(paths: Sequence[Path]) -> None:
    with changing_history() as history:
        newest = [str(path.absolute()) for path in reversed(paths)]
        history.captures = [*newest, *history.captures][:MAX_CAPTURES]


def _path() -> Path:
    return state_dir() / "history.json"
