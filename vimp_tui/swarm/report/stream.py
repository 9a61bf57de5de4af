"""The event stream: one JSON object a line, flushed as it happens."""

import contextlib
import json
import math
import sys
from pathlib import Path
from typing import Any, TextIO

import msgspec

from vimp_tui.errors import UsageError
from vimp_tui.swarm.events import RunEvent
from vimp_tui.swarm.report.terminal import say
from vimp_tui.text import plain

VERSION = 1


class EventStream:
    """With no `path`, it goes to stdout."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._file: TextIO | None = sys.stdout
        if path:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                self._file = path.open("w", encoding="utf-8")
            except OSError as error:
                raise UsageError(f"cannot write {path}: {error.strerror}") from error

    def write(self, event: RunEvent) -> None:
        if self._file is None:
            return
        record = _tame(msgspec.to_builtins(event, enc_hook=str)) | {"version": VERSION}
        try:
            print(json.dumps(record, separators=(",", ":")), file=self._file, flush=True)
        except OSError as error:
            say(f"the event stream stops here, and the run goes on: {error.strerror}")
            self.close()

    def close(self) -> None:
        file, self._file = self._file, None
        if file and self._path:
            with contextlib.suppress(OSError):
                file.close()


def _tame(value: Any) -> Any:
    """Safe for `jq -r` to print, and free of the NaN that JSON lacks."""
    if isinstance(value, dict):
        return {plain(key): _tame(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_tame(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return plain(value, 2000) if isinstance(value, str) else value
