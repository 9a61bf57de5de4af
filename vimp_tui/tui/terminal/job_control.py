"""Ctrl-Z, `bg` and `fg`, where there is job control.

Textual's own handlers run in the middle of any statement, give released keys no time to go out,
and take the terminal a second time on a SIGCONT that follows a plain SIGSTOP.
"""

import asyncio
import contextlib
import os
import signal
from typing import Any

from textual.app import App
from textual.driver import Driver

SEND_S = 0.1
FOREGROUND_POLL_S = 0.2


class JobControl:
    """The handlers that give the terminal to the shell at Ctrl-Z, and take it back at `fg`."""

    def __init__(self, app: App[Any], driver: Driver) -> None:
        self._app = app
        self._driver = driver
        self._away: asyncio.Task[None] | None = None
        loop = asyncio.get_running_loop()
        signal.signal(signal.SIGTSTP, lambda *_: loop.call_soon_threadsafe(self.suspend))
        signal.signal(signal.SIGCONT, lambda *_: loop.call_soon_threadsafe(self._repaint))

    def suspend(self) -> None:
        if self._away is None or self._away.done():
            self._away = asyncio.create_task(self._suspend_and_resume())

    def close(self) -> None:
        if self._away:
            self._away.cancel()
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        signal.signal(signal.SIGCONT, signal.SIG_DFL)

    async def _suspend_and_resume(self) -> None:
        self._app.app_suspend_signal.publish(self._app)
        await asyncio.sleep(SEND_S)
        self._driver.suspend_application_mode()
        # If we end in the background, the terminal is the shell's and must be left alone.
        self._driver.attrs_before = None  # type: ignore[attr-defined]
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        _stop()
        # After `bg` the guest plays on unseen, and `fg` need not signal a job that is running.
        while _foreground() not in (None, os.getpgrp()):
            await asyncio.sleep(FOREGROUND_POLL_S)
        self._driver.resume_application_mode()
        self._repaint()

    def _repaint(self) -> None:
        self._app.app_resume_signal.publish(self._app)
        self._app.refresh(layout=True)


def _stop() -> None:
    """With whatever launched us in the same job, or the shell would not show its prompt."""
    if _foreground() == os.getpgrp():
        handler = signal.signal(signal.SIGTSTP, signal.SIG_IGN)
        os.killpg(0, signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)
    os.kill(os.getpid(), signal.SIGSTOP)


def _foreground() -> int | None:
    with contextlib.suppress(OSError):
        return os.tcgetpgrp(0)
    return None
