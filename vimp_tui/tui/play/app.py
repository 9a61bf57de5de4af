"""The app of `vimp-tui play`, which shows the steps of joining until a screen is pushed on it."""

import asyncio
from collections.abc import Awaitable, Callable

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.terminal.app import TerminalApp


class PlayApp(TerminalApp):
    """An app that paints its first step, then runs `flow`, and ends when that does.

    So the player already sees something while the flow imports the heavy libraries.
    """

    CSS = "#step { height: 1fr; content-align: center middle; text-align: center; }"

    def __init__(
        self,
        render_options: RenderOptions,
        first_step: str,
        flow: Callable[["PlayApp"], Awaitable[None]],
    ) -> None:
        super().__init__(render_options)
        self.after_exit: list[Callable[[], None]] = []  # called once the terminal is given back
        self._first_step = first_step
        self._flow = flow
        self._step = Static(id="step")
        self._flow_task: asyncio.Task[None] | None = None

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
        self._step.update(
            Content.assemble(("vimp-tui", "bold"), f"\n\n{text}...\n\n", ("ctrl+c quits", "dim"))
        )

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
