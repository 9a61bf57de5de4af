"""The export that follows a recording, which is limited in time and can be stopped."""

import logging
import math
import time
from collections.abc import Callable
from pathlib import Path

from vimp_tui.errors import VimpError
from vimp_tui.scenario.export.from_capture import ExportProgress, export_beside

log = logging.getLogger(__name__)

# A short capture is done by then, so that an impatient second Ctrl-C does not cost its scenario.
GRACE_S = 2


class _Stopped(Exception):
    """The exception that ends an export from inside."""


class AutomaticExport:
    """An export that writes scenarios beside their captures, and lists its failures in `problems`.

    `notify` gets lines of progress. `made` has each scenario's summary by its path.
    """

    def __init__(self, notify: Callable[[str], object]) -> None:
        self.made: dict[Path, str] = {}
        self.problems: list[str] = []
        self._notify = notify
        self._stop_at = math.inf

    def stop_soon(self) -> None:
        """May be called from a signal's handler, also before `run`."""
        self._stop_at = min(self._stop_at, time.monotonic() + GRACE_S)

    def run(self, captures: list[Path], budget: float) -> None:
        """Blocks. It takes about `budget` seconds of processor time in all."""
        progress = ExportProgress(self._notify, self._check_stop)
        for index, capture in enumerate(captures):
            try:
                self._check_stop()
                for each in export_beside(capture, None, budget / len(captures), progress):
                    self.made[each.path] = each.summary
            except _Stopped:
                later = f" and {len(captures) - index - 1} more" if captures[index + 1 :] else ""
                self.problems.append(
                    f"the export of {capture}{later} was stopped; "
                    "`vimp-tui scenario export` makes the scenarios"
                )
                return
            except (VimpError, MemoryError) as error:
                log.debug("the export of %s failed", capture, exc_info=True)
                self.problems.append(f"no scenario was made: {str(error) or 'memory ran out'}")

    def _check_stop(self) -> None:
        if time.monotonic() > self._stop_at:
            raise _Stopped
