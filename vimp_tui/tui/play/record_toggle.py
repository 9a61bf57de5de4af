"""Recording a person's match, from the start or at the press of a key."""

import contextlib
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from vimp_tui.capture import Recorder
from vimp_tui.errors import UsageError
from vimp_tui.lobby.client import Room, ServerClient
from vimp_tui.text import sanitize
from vimp_tui.tui.match.recent_events import MatchLog
from vimp_tui.util.signals import on_signals

DEFAULT_FOLDER = Path("recordings")
EXPORT_BUDGET_S = 5  # for each capture


class RecordToggle:
    """The recorder of a player's match, which a key starts and stops."""

    def __init__(self, recorder: Recorder, match_log: MatchLog, at_once: bool) -> None:
        self._recorder = recorder
        self._match_log = match_log
        self._at_once = at_once

    @classmethod
    async def of(
        cls, server: ServerClient, room: Room, match_log: MatchLog, folder: Path | None
    ) -> Self:
        """Call before the guest connects. With no `folder`, nothing is written until `toggle`."""
        recorder = await Recorder.of(
            server, room, match_log.guest.game, folder or DEFAULT_FOLDER, on_error=match_log.notify
        )
        recorder.watch(match_log.guest)
        return cls(recorder, match_log, folder is not None)

    async def __aenter__(self) -> None:
        if self._at_once:
            self._recorder.start()

    async def __aexit__(self, *exception: object) -> None:
        await self._recorder.close()

    @property
    def on(self) -> bool:
        return self._recorder.recording

    @property
    def paths(self) -> list[Path]:
        return self._recorder.paths

    def toggle(self) -> None:
        recorder = self._recorder
        if self.on:
            recorder.stop()
            self._match_log.notify(f"Saved {recorder.paths[-1]}")
            return
        try:
            recorder.start()
        except UsageError as error:
            self._match_log.notify(str(error))
        else:
            self._match_log.notify(f"Recording to {recorder.paths[-1]}")

    def report(self, with_scenarios: bool) -> None:
        """Names every file, and may first write each capture's scenarios. For after the app."""
        from vimp_tui.scenario import AutomaticExport

        export = AutomaticExport(warn)
        with on_signals(export.stop_soon):
            name_files(self.paths)
            if self._recorder.error:
                warn(self._recorder.error)
            if with_scenarios:
                export.run(self.paths, EXPORT_BUDGET_S * len(self.paths))
        name_files(export.made)
        for problem in export.problems:
            warn(problem)


def name_files(paths: Iterable[Path]) -> None:
    for path in paths:
        say(f"Wrote {path}")


def say(line: str) -> None:
    with contextlib.suppress(OSError):  # the terminal has hung up
        print(sanitize(line), flush=True)


def warn(line: str) -> None:
    with contextlib.suppress(OSError):
        print(f"vimp-tui: {sanitize(line)}", file=sys.stderr)
