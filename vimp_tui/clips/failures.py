"""Makes clips of the failures that captures have marked, for a report to show."""

import base64
import logging
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from vimp_tui.capture import CaptureReader
from vimp_tui.capture.records import ROOM, FailureRecord
from vimp_tui.clips.export import encode
from vimp_tui.clips.pictures import Clip, ClipOptions
from vimp_tui.errors import UsageError, VimpError

log = logging.getLogger(__name__)

BEFORE_S = 5
AFTER_S = 1
MAX_CLIPS = 6
MAX_CLIP_BYTES = 2_000_000
# Failures that follow each other this closely share a clip.
TOGETHER_MS = 1000

_LOOK = ClipOptions(columns=80, rows=24, fps=10)


@dataclass(frozen=True)
class FailureClip:
    """A GIF of the seconds around some failures, as one guest saw them."""

    failures: list[FailureRecord]
    guest: str
    gif: bytes

    @property
    def data_url(self) -> str:
        """The GIF as the source of an image in a page that needs no other file."""
        return f"data:image/gif;base64,{base64.b64encode(self.gif).decode()}"


class FailureClips:
    """The clips for one report, which are limited in number, size and time.

    `made` has the clips, and `problems` has a sentence for each reason why one is missing.
    """

    def __init__(self, budget_s: float = 20) -> None:
        self._budget_s = budget_s
        self.made: list[FailureClip] = []
        self.problems: list[str] = []
        self._stopped = False
        self._deadline = 0.0

    def stop(self) -> None:
        """May be called from a signal's handler, also before `make`."""
        self._stopped = True

    def make(
        self,
        captures: Iterable[Path],
        names: Collection[str] | None = None,
        guests: Mapping[str, str] = {},
    ) -> None:
        """Makes a clip of the first failure of each name, in `budget_s` of processor time.

        Only failures with one of `names` count, if those are given. `guests` has the name of the
        guest to show by a failure's message, for the failures that were marked for a whole room.
        """
        self._deadline = time.process_time() + self._budget_s
        shown: set[str] = set()
        for path in captures:
            if names is not None and shown.issuperset(names):
                return
            try:
                self._check_time()
                reader = CaptureReader(path)
            except VimpError as error:
                self._note(error)
                continue
            firsts = {each.name: each for each in reversed(reader.failures)}.values()
            wanted = [each for each in firsts if names is None or each.name in names]
            for failures in _close_together(each for each in wanted if each.name not in shown):
                try:
                    self.made.append(self._clip(reader, failures, guests))
                    shown.update(each.name for each in failures)
                except VimpError as error:
                    self._note(error)

    def _clip(
        self, reader: CaptureReader, failures: list[FailureRecord], guests: Mapping[str, str]
    ) -> FailureClip:
        if len(self.made) >= MAX_CLIPS:
            raise UsageError(f"a report has at most {MAX_CLIPS} clips")
        first = failures[0]
        guest: str | int | None = guests.get(first.message) if first.guest == ROOM else first.guest
        stays = [each for each in reader.spans.values() if guest in (each.name, each.number)]
        came = [each for each in stays if each.joined.at <= first.at]
        # A failure may be noticed only after its guest, or every guest, has gone.
        left = [reader.start_and_end(each)[1] for each in came or reader.spans.values()]
        at = (min(first.at, max(left, default=first.at)) - reader.start) / 1000
        start = max(at - BEFORE_S, 0)
        options = replace(
            _LOOK, guest=guest if came else None, start=start, seconds=at - start + AFTER_S
        )
        clip, pieces = Clip(reader, options), []
        for piece in encode(clip, ".gif", MAX_CLIP_BYTES):
            self._check_time()
            pieces.append(piece)
        return FailureClip(failures, clip.span.name, b"".join(pieces))

    def _check_time(self) -> None:
        if self._stopped:
            raise UsageError("the command was interrupted")
        if time.process_time() >= self._deadline:
            raise UsageError(f"a report's clips may take {self._budget_s:g} s to make")

    def _note(self, error: VimpError) -> None:
        log.debug("a clip was not made", exc_info=error)
        if (problem := f"A clip is missing: {error}.") not in self.problems:
            self.problems.append(problem)


def _close_together(failures: Iterable[FailureRecord]) -> Iterator[list[FailureRecord]]:
    group: list[FailureRecord] = []
    for failure in sorted(failures, key=lambda each: each.at):
        if group and failure.at - group[0].at > TOGETHER_MS:
            yield group
            group = []
        group.append(failure)
    if group:
        yield group
