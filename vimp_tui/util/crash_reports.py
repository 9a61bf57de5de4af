"""Reports faults of our own: exceptions that are not a `VimpError`, wherever they are raised.

A crash is a record of this module's logger, so a worker's travels like any other record.
"""

import asyncio
import contextlib
import logging
import os
import sysconfig
import tempfile
import threading
import traceback
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import platformdirs

from vimp_tui.errors import VimpError
from vimp_tui.util.logs import SafeFormatter, safe_line

log = logging.getLogger(__name__)

EXIT_CODE = 70  # EX_SOFTWARE in sysexits.h
MAX_KEPT = 20

_Author = Literal["us", "python", "library", "user"]


def report_crash(error: BaseException, where: str) -> None:
    """Makes the command exit with `EXIT_CODE` when it ends. Until then it goes on."""
    log.error("a fault in %s: %s: %s", where, type(error).__name__, error, exc_info=error)


class Crashes(logging.Handler):
    """Keeps the first crashes of a command, to save them when it ends."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.addFilter(logging.Filter(log.name))
        self.setFormatter(SafeFormatter())
        self.first: str | None = None
        self.texts: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.ERROR and len(self.texts) < MAX_KEPT:
            self.first = self.first or safe_line(record.getMessage())
            self.texts.append(self.format(record))

    def save(self, heading: str) -> Path | None:
        """Writes the tracebacks to a new file in the user's state folder, or else in temp."""
        for find in partial(platformdirs.user_state_path, "vimp-tui"), tempfile.gettempdir:
            with contextlib.suppress(OSError, RuntimeError):  # the latter if there is no home
                (folder := Path(find())).mkdir(parents=True, exist_ok=True)
                descriptor, name = tempfile.mkstemp(".log", "vimp-tui-crash-", folder)
                with os.fdopen(descriptor, "w", encoding="utf-8") as file:
                    print(heading, *self.texts, sep="\n", file=file)
                return Path(name)
        return None


@contextlib.contextmanager
def catching_strays() -> Iterator[None]:
    """Reports the exceptions of tasks, callbacks and threads that nobody waits for."""
    loop = asyncio.get_running_loop()
    before = loop.get_exception_handler(), threading.excepthook
    loop.set_exception_handler(_on_loop_error)
    threading.excepthook = _on_thread_error
    try:
        yield
    finally:
        loop.set_exception_handler(before[0])
        threading.excepthook = before[1]


def _on_loop_error(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    if error := context.get("exception"):
        _stray(error, "a background task")
    else:
        log.debug("the event loop says: %s", context["message"])


def _on_thread_error(raised: threading.ExceptHookArgs) -> None:
    if isinstance(raised.exc_value, Exception):
        _stray(raised.exc_value, "a thread")


def _stray(error: BaseException, where: str) -> None:
    frames = traceback.walk_tb(error.__traceback__)
    authors = [_author(frame.f_code.co_filename) for frame, _ in frames]
    authors = [author for author in authors if author != "python"]
    # A library's own task often fails as its peer goes away; aiortc's do on every other close.
    only_library = "us" not in authors and (bool(authors) or isinstance(error, OSError))
    if isinstance(error, VimpError):
        log.debug("%s ended with: %s", where, error)
    elif authors[:1] == ["user"]:
        # CRITICAL is printed even without -v: a bot's author must see this, and it is not ours.
        log.critical("%s that a bot started has failed", where, exc_info=error)
    elif only_library:
        log.debug("%s of a library has failed", where, exc_info=error)
    else:
        report_crash(error, where)


def _author(filename: str) -> _Author:
    path = Path(filename)
    if path.is_relative_to(Path(__file__).parents[1]):
        return "us"
    if {"site-packages", "dist-packages"} & set(path.parts):
        return "python" if "uvloop" in path.parts else "library"
    if filename.startswith("<") or path.suffix == ".pyx":  # frozen, generated or compiled code
        return "python"
    return "python" if path.is_relative_to(sysconfig.get_path("stdlib")) else "user"
