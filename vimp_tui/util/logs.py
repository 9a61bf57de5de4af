"""Sends a command's log records to standard error and to a file, without secrets or escapes.

Only the command line and its workers set this up. As a library, we leave logging to the program.
"""

import contextlib
import logging
import re
import sys
import traceback
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from vimp_tui.errors import UsageError
from vimp_tui.text import sanitize
from vimp_tui.util.redaction import redact

MAX_LINE = 2000
MAX_HELD_RECORDS = 2000

# At DEBUG these log every packet, and session descriptions with their passwords.
_LIBRARIES = ("aiohttp", "aioice", "aiortc", "asyncio", "keyring", "markdown_it")
_FIRST_LINE = re.compile(rb"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} [A-Z]+ ")


def safe_line(text: str) -> str:
    """One printable line with no secret in it."""
    # Secrets go before the cut, which could leave a piece of one that is not recognised.
    return sanitize(redact(sanitize(text, 4 * MAX_LINE)), MAX_LINE)


def safe_lines(text: str) -> str:
    return "\n".join(safe_line(line) for line in text.splitlines())


def traceback_of(record: logging.LogRecord) -> str:
    """The record's traceback, if it has one, made safe line by line."""
    error = record.exc_info[1] if record.exc_info else None
    text = "".join(traceback.format_exception(error)) if error else record.exc_text or ""
    return safe_lines(text)


class SafeFormatter(logging.Formatter):
    """Formats a record as one line. A traceback is indented, so that it cannot pass for records."""

    def format(self, record: logging.LogRecord) -> str:
        head = f"{self.formatTime(record)} {record.levelname} {record.name}"
        lines = [safe_line(f"{head}: {record.getMessage()}"), *traceback_of(record).splitlines()]
        return "\n    ".join(lines)


class Console(logging.StreamHandler[TextIO]):
    """Prints records on standard error, or holds them back while an app has the screen."""

    def __init__(self) -> None:
        super().__init__(sys.stderr)
        self.setFormatter(SafeFormatter())
        self._held: deque[str] | None = None
        self._dropped = 0

    def emit(self, record: logging.LogRecord) -> None:
        try:
            text = self.format(record)
        except Exception:
            self.handleError(record)
            return
        if self._held is None:
            self._print(text)
        else:
            self._dropped += len(self._held) == MAX_HELD_RECORDS
            self._held.append(text)

    @contextlib.contextmanager
    def holding(self) -> Iterator[None]:
        held = self._held = deque(maxlen=MAX_HELD_RECORDS)
        try:
            yield
        finally:
            self._held = None
            if self._dropped:
                self._print(f"({self._dropped} earlier records are left out; --log keeps them all)")
            for text in held:
                self._print(text)

    def _print(self, text: str) -> None:
        with contextlib.suppress(OSError):  # nobody reads it, which must not end the command
            print(text, file=self.stream, flush=True)


class LogFile(logging.FileHandler):
    """Appends records to the file of `--log`. If a write fails, `error` says why."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.error: OSError | None = None
        try:
            _refuse_other_content(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            super().__init__(path, encoding="utf-8")
        except OSError as error:
            raise UsageError(f"cannot write the log {path}: {error.strerror}") from error
        self.setFormatter(SafeFormatter())

    def handleError(self, record: logging.LogRecord) -> None:
        if isinstance(error := sys.exception(), OSError):
            self.error = error
        else:
            super().handleError(record)

    def close(self) -> None:
        with contextlib.suppress(OSError):  # a write has failed before, and `error` has it
            super().close()


def _refuse_other_content(path: Path) -> None:
    if path.is_file() and not path.absolute().is_relative_to("/dev"):
        with path.open("rb") as file:
            start = file.read(100)
        if start and not _FIRST_LINE.match(start):
            raise UsageError(f"--log would add to {path}, which is not a log; choose another file")


@contextlib.contextmanager
def logging_to(handlers: list[logging.Handler], level: int) -> Iterator[None]:
    """Gives our records from `level` up to `handlers` alone, and those of libraries a level later.

    A bot's own records go there too, if INFO is wanted. Otherwise they are left to the bot.
    """
    levels = {"vimp_tui": level} | dict.fromkeys(_LIBRARIES, level + 10)
    if level <= logging.INFO:
        levels[""] = logging.INFO
    loggers = {logging.getLogger(name): wanted for name, wanted in levels.items()}
    before = {logger: (logger.level, logger.propagate, logger.handlers) for logger in loggers}
    for logger, wanted in loggers.items():
        logger.setLevel(wanted)
        logger.propagate = False
        logger.handlers = [*logger.handlers, *handlers]
    try:
        yield
    finally:
        for logger, (old_level, propagated, old_handlers) in before.items():
            logger.setLevel(old_level)
            logger.propagate, logger.handlers = propagated, old_handlers


@contextlib.contextmanager
def screen_taken() -> Iterator[None]:
    """Until the block ends, records that would be printed on the terminal wait."""
    with contextlib.ExitStack() as stack:
        for handler in logging.getLogger("vimp_tui").handlers:
            if isinstance(handler, Console) and handler.stream and handler.stream.isatty():
                stack.enter_context(handler.holding())
        yield
