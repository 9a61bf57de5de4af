"""The app of `vimp-tui play`. It paints first, and imports the heavy libraries after that."""

import asyncio
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from vimp_tui.tui.input.keyset import Keyset
from vimp_tui.tui.render.options import RenderOptions
from vimp_tui.tui.terminal.app import TerminalApp

if TYPE_CHECKING:
    from vimp_tui.guest import Joiner
    from vimp_tui.tui.play.recording import RecordToggle
    from vimp_tui.world.profile import Profile


class PlayOptions(NamedTuple):
    """What the command line has settled. The player is asked for the rest."""

    target: str | None
    name: str | None
    team: str | None
    room: str | None
    keyset: Keyset
    profile: "Profile | None" = None
    record: Path | None = None

    def __repr__(self) -> str:
        return f"<Wishes of {self.name!r}>"  # without the target, which may hold a password


class ServerAccess(Protocol):
    """The way to a server, and to an identity there."""

    def joiner(self, target: str | None) -> AbstractAsyncContextManager["Joiner"]: ...


class PlayApp(TerminalApp):
    CSS = "#step { height: 1fr; content-align: center middle; text-align: center; }"

    def __init__(
        self, look: RenderOptions, play_options: PlayOptions, server_access: ServerAccess
    ) -> None:
        super().__init__(look)
        self.play_options = play_options
        self.server_access = server_access
        self.record_toggle: RecordToggle | None = None
        self._step = Static(id="step")
        self._visit: asyncio.Task[None] | None = None

    async def run_until_exit(self) -> int:
        try:
            return await super().run_until_exit()
        finally:
            if self.record_toggle:
                self.record_toggle.report()

    def compose(self) -> ComposeResult:
        yield self._step

    def on_mount(self) -> None:
        self.show_step("Connecting" if self.play_options.target else "Starting the practice room")

    def on_ready(self) -> None:
        self._visit = asyncio.create_task(self._play())

    def show_step(self, text: str) -> None:
        self._step.update(
            Content.assemble(("vimp-tui", "bold"), f"\n\n{text}...\n\n", ("ctrl+c quits", "dim"))
        )

    async def _play(self) -> None:
        try:
            from vimp_tui.tui.play.join_flow import visit

            await visit(self)
        except Exception as error:
            self.fail(error)
        else:
            self.action_leave(0)

    async def cleanup(self) -> None:
        if self._visit and not self._visit.done():
            if not self._visit.cancelling():
                self._visit.cancel()
            await asyncio.wait([self._visit])
