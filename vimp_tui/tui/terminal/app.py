"""The base of our full-screen apps: however it ends, the terminal is left as it was found."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any, ClassVar

from textual import constants
from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.driver import Driver
from textual.screen import Screen

from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.terminal import textual_internals
from vimp_tui.tui.terminal.job_control import JobControl
from vimp_tui.tui.terminal.themed_app import DrawsPictures, ThemedApp
from vimp_tui.util.closed_stdout import discard
from vimp_tui.util.logs import screen_taken
from vimp_tui.util.signals import INTERRUPTED, on_signals

# How long the way out may wait for a terminal that takes no output.
LAST_WRITE_S = 5
_POSIX_DRIVER = "textual.drivers.linux_driver:LinuxDriver"


def driver_class() -> type[Driver] | None:
    """Our form of Textual's POSIX driver, or None where Textual is to use another one."""
    if sys.platform == "win32" or constants.DRIVER not in (None, _POSIX_DRIVER):
        return None
    from vimp_tui.tui.input.kitty_driver import ReleaseDriver  # Windows lacks termios

    return ReleaseDriver


class FullScreenApp(ThemedApp):
    """A Textual app on our driver, which keeps the log off its screen and prints no crash."""

    def __init__(self, render_options: RenderOptions | None = None) -> None:
        textual_internals.never_block()
        super().__init__(driver_class(), render_options or RenderOptions())

    async def run_async(self, **options: Any) -> Any:
        with screen_taken():
            return await super().run_async(**options)

    def _fatal_error(self) -> None:
        # Textual would print every local variable, tokens included. See `crash_of`.
        self._close_messages_no_wait()


class TerminalApp(FullScreenApp):
    """The app that is a whole command: it handles signals and Ctrl-Z, and gives an exit code."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", f"leave({INTERRUPTED})", show=False, priority=True),
        Binding("ctrl+q", "leave(0)", show=False, priority=True),
        Binding("ctrl+z", "suspend_process", show=False, priority=True),
    ]

    def __init__(self, render_options: RenderOptions | None = None) -> None:
        super().__init__(render_options)
        self._code = 0
        self._jobs: JobControl | None = None
        self._failure: BaseException | None = None
        self._leaving: asyncio.Task[None] | None = None
        self._ended = threading.Event()

    async def run_until_exit(self) -> int:
        """Runs the app and gives its exit code. Raises what it was told to `fail` with."""
        loop = asyncio.get_running_loop()
        outputs = [number for number in (1, 2) if os.isatty(number)]
        with on_signals(lambda: loop.call_soon_threadsafe(self.action_leave, INTERRUPTED)):
            try:
                await self.run_async()
            finally:
                self._ended.set()
                if self._jobs:
                    self._jobs.close()
                await self.cleanup()
                for descriptor in outputs:
                    if not os.isatty(descriptor):  # its window has closed
                        discard(descriptor)
        if failure := textual_internals.crash_of(self) or self._failure:
            raise failure
        return self._code

    async def cleanup(self) -> None:
        """Ends the work behind the screens. May be called more than once."""

    def fail(self, error: BaseException) -> None:
        self._failure = self._failure or error
        self.action_leave(1)

    def get_system_commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        yield from (each for each in super().get_system_commands(screen) if each.title != "Quit")
        yield SystemCommand("Quit", "The same as ctrl+q", lambda: self.action_leave(0))

    async def action_back(self) -> None:
        """Goes back to where the user came from, which here is the shell."""
        self.action_leave(0)

    @property
    def is_leaving(self) -> bool:
        return self._leaving is not None

    def action_leave(self, code: int) -> None:
        if self._leaving is None:
            self._code = code
            self._leaving = asyncio.create_task(self._leave())

    async def _leave(self) -> None:
        try:
            await self.cleanup()
        except Exception as error:
            self._failure = self._failure or error
        threading.Thread(target=self._exit_if_stuck, daemon=True).start()
        self.exit()

    def _exit_if_stuck(self) -> None:
        """Textual ends only when all is written, which on a stalled terminal is never."""
        while not self._ended.wait(LAST_WRITE_S):
            if textual_internals.is_stuck(self):
                os._exit(self._code or 1)

    def action_suspend_process(self) -> None:
        if self._jobs:
            self._jobs.suspend()

    def _build_driver(self, *arguments: Any, **options: Any) -> Driver:
        driver = super()._build_driver(*arguments, **options)
        textual_internals.prepare(driver)
        if driver.can_suspend and hasattr(signal, "SIGTSTP"):
            self._jobs = JobControl(self, driver)
        return driver


class OneScreenApp(TerminalApp):
    """An app that shows one given screen."""

    def __init__(self, screen: Screen[None], render_options: RenderOptions) -> None:
        super().__init__(render_options)
        self._only_screen = screen

    async def on_mount(self) -> None:
        await self.push_screen(self._only_screen)
        if isinstance(self._only_screen, DrawsPictures):
            self._only_screen.set_render_options(self.render_options)
