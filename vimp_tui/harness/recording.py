"""Records a `Match` to a temporary folder, from which it is saved only if that is asked for."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from vimp_tui.capture import Recorder
from vimp_tui.capture.recorder import BATCH_S
from vimp_tui.capture.writer import new_path
from vimp_tui.files.write import WriteError, writing_to
from vimp_tui.local.exact_scenario import end_match
from vimp_tui.local.match import LocalMatch
from vimp_tui.local.server import local_origin
from vimp_tui.scenario.save_match import save_match
from vimp_tui.world.loaded_game import Game


class SavedMatch(NamedTuple):
    """The two files of a match that was saved."""

    capture: Path
    scenario: Path


class MatchRecording:
    """The capture of a match that is under way."""

    def __init__(self, match: LocalMatch, game: Game) -> None:
        self._match = match
        self._folder = tempfile.TemporaryDirectory(prefix="vimp-match-")
        self._batch_began = 0.0
        self.recorder = Recorder(
            Path(self._folder.name),
            game,
            room="match",
            server=str(local_origin(match.game)),
            dedicated=True,
            seed=match.settings.seed,
            clock=match.now_ms,
            has_timer=False,
        )
        self.recorder.start()

    def end_batch_if_due(self) -> None:
        if (now := self._match.now_ms()) >= self._batch_began + BATCH_S * 1000:
            self._batch_began = now
            self.recorder.end_batch()

    def save(self, folder: Path, name: str) -> SavedMatch:
        """Ends the match. Raises `UsageError` if a file cannot be written."""
        end_match(self._match)
        self.recorder.stop()
        with writing_to(folder):
            capture = new_path(folder, self._match.game.id, name)
            shutil.move(self.recorder.paths[0], capture)
        saved = SavedMatch(capture, save_match(self._match, capture, name))
        if self.recorder.error:
            raise WriteError(self.recorder.error)
        return saved

    def close(self) -> None:
        self.recorder.stop()
        self._folder.cleanup()
