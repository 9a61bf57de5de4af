"""The app of `vimp-tui` and `vimp-tui play`, whose screens come and go as one coroutine directs."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from vimp_tui.tui.input.keyset import load_keyset
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.terminal.app import TerminalApp

T = TypeVar("T")


class PlayApp(TerminalApp):
    """An app that paints its first step, then runs `flow`, and ends when that does.

    So the player already sees something while the flow imports the heavy libraries. The current
    step shows whenever no screen is pushed.
    """

    CSS = "#step { height: 1fr; content-align: center middle; text-align: center; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel_step", show=False)]

    def __init__(
        self,
        render_options: RenderOptions,
        first_step: str,
        flow: Callable[["PlayApp"], Awaitable[None]],
        keyset: str | None = None,
    ) -> None:
        super().__init__(render_options)
        self.keyset = load_keyset(keyset) if keyset else self.settings.keyset()
        self.after_exit: list[Callable[[], None]] = []  # called once the terminal is given back
        self.on_match_start: Callable[[], None] = lambda: None
        self._first_step = first_step
        self._flow = flow
        self._step = Static(id="step")
        self._flow_task: asyncio.Task[None] | None = None
        self._ways_back: list[asyncio.Timeout] = []

    async def run_until_exit(self) -> int:
        try:
            return await super().run_until_exit()
        finally:
            for callback in self.after_exit:
                callback()

    def compose(self) -> ComposeResult:
        yield self._step

    def on_mount(self) -> None:
        self.show_step(self._first_step)

    def on_ready(self) -> None:
        self._flow_task = asyncio.create_task(self._run_flow())

    def show_step(self, text: str) -> None:
        title, keys = ("vimp-tui", "bold $text-accent"), ("esc cancels", "$text-muted")
        self._step.update(Content.assemble(title, f"\n\n{text}...\n\n", keys) if text else "")

    async def paint_step(self, text: str) -> None:
        """Returns once it is on the terminal, for a step that begins by blocking the loop."""
        self.show_step(text)
        await self._step.wait_for_refresh()

    async def ask(self, screen: Screen[T]) -> T | None:
        """Shows a screen until it ends, and gives its result."""
        if self.is_leaving:
            raise asyncio.CancelledError
        answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        self.show_step("")
        self.push_screen(screen, lambda value: None if answer.done() else answer.set_result(value))
        try:
            return await answer
        finally:
            self.close_screens()

    def close_screens(self) -> None:
        while len(self.screen_stack) > 1 and not self.is_leaving:
            self.pop_screen()

    @asynccontextmanager
    async def until_back(self) -> AsyncIterator[None]:
        """Ends the block early, with no error, if the player goes back. The innermost one ends."""
        way_back = asyncio.timeout(None)
        self._ways_back.append(way_back)
        try:
            async with way_back:
                yield
        except TimeoutError:
            if not way_back.expired():
                raise
        finally:
            self._ways_back.remove(way_back)
            self.close_screens()
        if self.is_leaving:  # the player quit while going back, so `cleanup` did not cancel
            raise asyncio.CancelledError

    async def action_back(self) -> None:
        if not self._ways_back:
            self.action_leave(0)
        elif self._ways_back[-1].when() is None:
            self._ways_back[-1].reschedule(asyncio.get_running_loop().time())
            self.show_step("Leaving")
            self.close_screens()

    async def action_cancel_step(self) -> None:
        if len(self.screen_stack) == 1:
            await self.action_back()

    async def _run_flow(self) -> None:
        try:
            await self._flow(self)
        except Exception as error:
            self.fail(error)
        else:
            self.action_leave(0)

    async def cleanup(self) -> None:
        if self._flow_task and not self._flow_task.done():
            if not self._flow_task.cancelling():
                self._flow_task.cancel()
            await asyncio.wait([self._flow_task])
