"""The event stream: one JSON object a line, flushed as it happens."""

import json
import math
from typing import Any, TextIO

import msgspec

from vimp_tui.report.safe_print import notify
from vimp_tui.swarm.events import RunEvent
from vimp_tui.text import sanitize

VERSION = 1


class EventStream:
    """A writer of events to an open file. If a write fails, it says so once and stops."""

    def __init__(self, file: TextIO) -> None:
        self._file: TextIO | None = file

    def write(self, event: RunEvent) -> None:
        if self._file is None:
            return
        record = _sanitized(msgspec.to_builtins(event, enc_hook=str)) | {"version": VERSION}
        try:
            print(json.dumps(record, separators=(",", ":")), file=self._file, flush=True)
        except OSError as error:
            notify(f"the event stream stops here, and the run goes on: {error.strerror}")
            self._file = None


def _sanitized(value: Any) -> Any:
    """The value made safe for `jq -r` to print, and with null for NaN, which JSON lacks."""
    if isinstance(value, dict):
        return {sanitize(key): _sanitized(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_sanitized(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return sanitize(value, 2000) if isinstance(value, str) else value
