"""The app of `vimp-tui play`. It paints first, and imports the heavy libraries after that."""

import asyncio
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from vimp_tui.tui.app import TerminalApp
from vimp_tui.tui.input.keyset import Keyset
from vimp_tui.tui.look import Look

if TYPE_CHECKING:
    from vimp_tui.net.server import Server
    from vimp_tui.tui.taping import Taping
    from vimp_tui.world.profile import Profile


class Wishes(NamedTuple):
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


class Door(Protocol):
    """The way to a server, and to an identity there."""

    def open(self, target: str | None) -> AbstractAsyncContextManager["Server"]: ...

    async def token_for(self, server: "Server", name: str) -> str | None: ...


class PlayApp(TerminalApp):
    CSS = "#step { height: 1fr; content-align: center middle; text-align: center; }"

    def __init__(self, look: Look, wishes: Wishes, door: Door) -> None:
        super().__init__(look)
        self.wishes = wishes
        self.door = door
        self.taping: Taping | None = None
        self._step = Static(id="step")
        self._visit: asyncio.Task[None] | None = None

    async def play_out(self) -> int:
        try:
            return await super().play_out()
        finally:
            if self.taping:
                self.taping.report()

    def compose(self) -> ComposeResult:
        yield self._step

    def on_mount(self) -> None:
        self.show_step("Connecting" if self.wishes.target else "Starting the practice room")

    def on_ready(self) -> None:
        self._visit = asyncio.create_task(self._play())

    def show_step(self, text: str) -> None:
        self._step.update(
            Content.assemble(("vimp-tui", "bold"), f"\n\n{text}...\n\n", ("ctrl+c quits", "dim"))
        )

    async def _play(self) -> None:
        try:
            from vimp_tui.tui.visit import visit

            await visit(self)
        except Exception as error:
            self.fail(error)
        else:
            self.action_leave(0)

    async def wind_up(self) -> None:
        if self._visit and not self._visit.done():
            if not self._visit.cancelling():
                self._visit.cancel()
            await asyncio.wait([self._visit])
