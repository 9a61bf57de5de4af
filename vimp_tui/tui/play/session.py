"""One stay of a person in a room: the entry form, the match screen, and the summary afterwards."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from vimp_tui.errors import VimpError
from vimp_tui.guest import Guest, Joiner, join_team
from vimp_tui.lobby.client import Room
from vimp_tui.protocol import events
from vimp_tui.protocol.form import Answer
from vimp_tui.tui.match.network_stats import DIVERGENCE
from vimp_tui.tui.match.play_screen import PlayScreen
from vimp_tui.tui.match.recent_events import MatchLog
from vimp_tui.tui.play.app import PlayApp
from vimp_tui.tui.play.history import remember_captures
from vimp_tui.tui.play.options import PlayOptions
from vimp_tui.tui.play.record_toggle import RecordToggle, say
from vimp_tui.tui.play.summary import MatchSummary, SummaryScreen
from vimp_tui.util.monotonic_time import now_ms
from vimp_tui.world.events_to_world import View

log = logging.getLogger(__name__)


class PlaySession:
    """A person's matches in one room, for as long as they choose to play again.

    With `asks`, they fill in the form the first time, and choose their team. `files` are named
    in the next summary.
    """

    def __init__(self, app: PlayApp, options: PlayOptions, asks: bool) -> None:
        self.app, self.options = app, options
        self.files: list[Path] = []
        self.captures: list[Path] = []  # of the match that was entered last
        self._asks = asks
        self._answers: Mapping[str, Answer] | None = None if asks and options.name is None else {}
        self._guest: Guest | None = None  # the last one that got into the match
        self._played_ms = 0.0

    async def run(self, play: Callable[[], Awaitable[None]], has_menu: bool) -> None:
        """Runs `play`, which enters with `entered`, until it fails or the player goes back.

        With no menu to go back to, it runs once and raises what ended the match. A failure to get
        in is always raised, unless it has a stack to show.
        """
        while True:
            self._guest, self._played_ms, self.files = None, 0, []
            ending = None
            try:
                async with self.app.until_back():
                    await play()
            except VimpError as error:
                if not has_menu or not (self._guest or error.details):
                    raise
                log.info("the match ended: %s", error)
                ending = error
            if not (self._guest or ending):
                return
            summary = MatchSummary(self._guest, self._played_ms, ending, self.files)
            if not has_menu:
                self.app.after_exit.append(partial(say, summary.line))
                return
            if not await self.app.ask(SummaryScreen(summary, self.app.render_options)):
                return

    @asynccontextmanager
    async def entered(
        self, joiner: Joiner, room: Room, token: str | None = None, exports: bool = True
    ) -> AsyncIterator[MatchLog]:
        """Is in the match, and shows it. With `exports`, a recording is given its scenarios."""
        app, options = self.app, self.options
        app.show_step(f"Loading {room.game}")
        game = await joiner.load_game(room, options.profile)
        view = View(game, DIVERGENCE)
        guest = await joiner.make_guest(
            game, options.name_or_default, token=token, answers=self._answers, view=view
        )
        match_log = MatchLog(guest)
        recording = await RecordToggle.of(joiner.server, room, match_log, options.record)
        self.captures = recording.paths
        guest.on(events.FormOffered, lambda _: self._show_form(guest, joiner))
        app.show_step(f"Joining {game.title}")
        try:
            async with recording, joiner.connection(guest, room, person=True):
                if options.team is not None or not self._asks:
                    await join_team(guest, options.team)
                assert app.keyset
                app.push_screen(PlayScreen(match_log, app.render_options, app.keyset, recording))
                app.on_match_start()
                self._guest, self._answers, began = guest, guest.answers, now_ms()
                try:
                    yield match_log
                finally:
                    self._played_ms += now_ms() - began
        finally:
            app.close_screens()
            if recording.paths:
                self.files += recording.paths
                remember_captures(recording.paths)
                app.after_exit.append(partial(recording.report, exports))

    def _show_form(self, guest: Guest, joiner: Joiner) -> None:
        """Only at first: after a change of host, the guest repeats its answers by itself."""
        if guest.answers is None:
            from vimp_tui.tui.entry import EntryForm  # its widgets take time to import

            self.app.push_screen(EntryForm(guest, joiner.server.origin))
