"""Carries a worker's log records to the command's own log."""

import logging
from collections import deque

from vimp_tui.logs import safe_line, traceback_of
from vimp_tui.swarm.scale.calls import Logged

MAX_WAITING = 10_000


class RecordQueue(logging.Handler):
    """Keeps a worker's records until its next answer, which is at most a second away."""

    def __init__(self) -> None:
        super().__init__()
        self._records: deque[Logged] = deque(maxlen=MAX_WAITING)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            texts = safe_line(record.getMessage()), traceback_of(record)
        except Exception:
            self.handleError(record)
        else:
            process = record.process or 0
            self._records.append(
                Logged(record.name, record.levelno, record.created, process, *texts)
            )

    def take(self) -> list[Logged]:
        return [self._records.popleft() for _ in range(len(self._records))]


def log_here(logged: Logged) -> None:
    """Logs a worker's record in this process, with the time at which it was made."""
    fields = {
        "name": logged.name,
        "levelno": logged.level,
        "levelname": logging.getLevelName(logged.level),
        "created": logged.created,
        "msecs": logged.created % 1 * 1000,
        "msg": f"{logged.message} (worker {logged.process})",
        "exc_text": logged.traceback,
    }
    logging.getLogger(logged.name).handle(logging.makeLogRecord(fields))
