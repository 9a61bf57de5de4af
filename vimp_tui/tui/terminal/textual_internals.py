"""Our uses of Textual's private names, mostly to write straight to the terminal."""

import os
import sys
from typing import Any

from textual.app import App
from textual.driver import Driver
from textual.drivers import _writer_thread
from textual.worker import WorkerFailed


def never_block() -> None:
    """Textual waits once 30 writes are queued, and with it the event loop and our PONG.

    With no limit it does not, and the queue stays short because we skip pictures instead.
    """
    _writer_thread.MAX_QUEUED_WRITES = 0  # type: ignore[misc]


def prepare(driver: Driver) -> None:
    """Textual draws on standard error, which the user may have sent to a file."""
    if getattr(driver, "_file", None) is sys.__stderr__ and not os.isatty(2):
        driver._file = sys.__stdout__  # type: ignore[attr-defined]


def is_behind(app: App[Any], spare: int = 0) -> bool:
    """Whether over `spare` writes wait for the terminal, or it has been handed to the shell."""
    writer = getattr(app._driver, "_writer_thread", None)
    return writer is not None and (writer._queue.qsize() > spare or not writer.is_alive())


def is_stuck(app: App[Any]) -> bool:
    writer = getattr(app._driver, "_writer_thread", None)
    return writer is not None and writer.is_alive() and not writer._queue.empty()


def can_write(app: App[Any]) -> bool:
    return getattr(app._driver, "_writer_thread", None) is not None and not app.is_inline


def write(app: App[Any], codes: str) -> None:
    assert app._driver
    app._driver.write(f"\x1b[?2026h{codes}\x1b[?2026l" if app._sync_available else codes)


def take_warnings(app: App[Any]) -> list[str]:
    """Closes all of the app's pop-ups, and gives the texts of those that were warnings."""
    texts = [each.message for each in app._notifications if each.severity == "warning"]
    app.clear_notifications()
    return texts


def crash_of(app: App[Any]) -> BaseException | None:
    error = app._exception
    return error.error if isinstance(error, WorkerFailed) else error
