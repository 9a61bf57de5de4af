"""Carries the log records of a process that we started to the command's own log."""

import asyncio
import logging
import sys

import msgspec

from vimp_tui.util.address_space_limit import is_out_of_memory
from vimp_tui.util.crash_reports import report_crash
from vimp_tui.util.logs import safe_line, traceback_of

log = logging.getLogger(__name__)

MAX_LINE_BYTES = 16 << 20
MAX_OUTPUT_LINES = 200


class Logged(msgspec.Struct, array_like=True):
    """A log record on its way, with its texts made safe."""

    name: str
    level: int
    created: float
    process: int
    message: str
    traceback: str


class Forwarder(logging.Handler):
    """The child's handler. Unless `forward` is replaced, it writes JSON lines to standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            texts = safe_line(record.getMessage()), traceback_of(record)
            process = record.process or 0
            self.forward(Logged(record.name, record.levelno, record.created, process, *texts))
        except Exception:
            self.handleError(record)

    def forward(self, logged: Logged) -> None:
        sys.stderr.buffer.write(msgspec.json.encode(logged) + b"\n")
        sys.stderr.buffer.flush()


def log_here(logged: Logged, source: str) -> None:
    """Logs a child's record in this process, with the time at which it was made."""
    fields = {
        "name": logged.name,
        "levelno": logged.level,
        "levelname": logging.getLevelName(logged.level),
        "created": logged.created,
        "msecs": logged.created % 1 * 1000,
        "msg": f"{logged.message} ({source} {logged.process})",
        "exc_text": logged.traceback,
    }
    logging.getLogger(logged.name).handle(logging.makeLogRecord(fields))


async def follow(stderr: asyncio.StreamReader, source: str) -> None:
    """Logs what a child's `Forwarder` writes. Anything else is the output of its Python."""
    output: list[str] = []
    async for line in stderr:
        try:
            log_here(msgspec.json.decode(line, type=Logged), source)
        except (ValueError, msgspec.DecodeError):
            output = [*output[-MAX_OUTPUT_LINES:], line.decode(errors="replace")]
    text = "".join(output).rstrip()
    if "Traceback (most recent call last)" in text and not is_out_of_memory(ChildCrash(text)):
        report_crash(ChildCrash(text), f"the {source}")
    elif text:
        log.warning("the %s printed: %s", source, text)


class ChildCrash(Exception):
    """A fault of ours in a process that we started. Its note is the traceback from there."""

    def __init__(self, traceback: str) -> None:
        super().__init__(traceback.rpartition("\n")[2])
        self.add_note(f"In that process:\n{traceback}")
