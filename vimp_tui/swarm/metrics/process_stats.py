"""The CPU and memory of a process on this machine."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

from vimp_tui.errors import UsageError

# A fast run asks many times a second, and the system counts CPU time too coarsely for that.
OWN_LOAD_S = 0.25


class ProcessLoad(NamedTuple):
    """What a process uses: percent of one CPU since the last reading, and resident MiB."""

    cpu: float
    memory: float


class ProcessStats:
    """A reader of the load of the process `pid`."""

    def __init__(self, pid: int) -> None:
        try:
            self._process = psutil.Process(pid)
            self._process.cpu_percent()
        except (psutil.Error, OverflowError) as error:
            raise UsageError(
                f"cannot watch process {pid}; give the id of a server on this machine"
            ) from error

    def read(self) -> ProcessLoad | None:
        """None once the process has ended."""
        process = self._process
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return self._measure()
        return None

    def _measure(self) -> ProcessLoad:
        return ProcessLoad(self._process.cpu_percent(), self._process.memory_info().rss / 2**20)


class OwnProcessStats(ProcessStats):
    """A reader of this process's load, which repeats a reading that is under `OWN_LOAD_S` old."""

    def __init__(self) -> None:
        super().__init__(os.getpid())
        self._load: ProcessLoad | None = None
        self._due = 0.0

    def read(self) -> ProcessLoad | None:
        if (now := time.monotonic()) >= self._due:
            self._load, self._due = self._measure(), now + OWN_LOAD_S
        return self._load
