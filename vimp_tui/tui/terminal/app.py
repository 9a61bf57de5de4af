"""The base of our full-screen apps: however it ends, the terminal is left as it was found."""

import asyncio
import os
import signal
import sys
import threading
from typing import Any, ClassVar

from textual import constants
from textual.app import App
from textual.binding import Binding, BindingType
from textual.driver import Driver
from textual.screen import Screen

from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.terminal import capabilities, textual_internals
from vimp_tui.tui.terminal.job_control import JobControl
from vimp_tui.util.closed_stdout import discard
from vimp_tui.util.logs import screen_taken
from vimp_tui.util.signals import ENDING_SIGNALS, INTERRUPTED

# How long the way out may wait for a terminal that takes no output.
LAST_WRITE_S = 5
_POSIX_DRIVER = "textual.drivers.linux_driver:LinuxDriver"


def driver_class() -> type[Driver] | None:
    """Our form of Textual's POSIX driver, or None where Textual is to use another one."""
    if sys.platform == "win32" or constants.DRIVER not in (None, _POSIX_DRIVER):
        return None
    from vimp_tui.tui.input.kitty_driver import ReleaseDriver  # Windows lacks termios

    return ReleaseDriver


class FullScreenApp(App[None]):
    """A Textual app on our driver, which keeps the log off its screen and prints no crash."""

    ENABLE_COMMAND_PALETTE = False

    def __init__(self, ansi_color: bool | None = None) -> None:
        textual_internals.never_block()
        super().__init__(driver_class(), ansi_color=ansi_color)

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
        if os.environ.get("NO_COLOR") == "":  # which counts as unset, though not for Textual
            del os.environ["NO_COLOR"]
        # Otherwise Textual turns the terminal's own colours to black on black for NO_COLOR.
        super().__init__(ansi_color="NO_COLOR" in os.environ or None)
        self.render_options = render_options or RenderOptions()
        kind = "textual" if capabilities.color_depth(self) == 256 else "ansi"
        self.theme = f"{kind}-{'light' if capabilities.is_light(self.render_options) else 'dark'}"
        self._code = 0
        self._jobs: JobControl | None = None
        self._failure: BaseException | None = None
        self._leaving: asyncio.Task[None] | None = None
        self._ended = threading.Event()

    async def run_until_exit(self) -> int:
        """Runs the app and gives its exit code. Raises what it was told to `fail` with."""
        loop = asyncio.get_running_loop()

        def interrupt(*_: object) -> None:
            loop.call_soon_threadsafe(self.action_leave, INTERRUPTED)

        before = {number: signal.signal(number, interrupt) for number in ENDING_SIGNALS}
        outputs = [number for number in (1, 2) if os.isatty(number)]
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
            for number, handler in before.items():
                signal.signal(number, handler)
        if failure := textual_internals.crash_of(self) or self._failure:
            raise failure
        return self._code

    async def cleanup(self) -> None:
        """Ends the work behind the screens. May be called more than once."""

    def fail(self, error: BaseException) -> None:
        self._failure = self._failure or error
        self.action_leave(1)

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

    def on_mount(self) -> None:
        self.push_screen(self._only_screen)
