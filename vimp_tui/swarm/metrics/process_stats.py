"""The CPU and memory of a process on this machine."""

from contextlib import suppress
from typing import NamedTuple

import psutil

from vimp_tui.errors import UsageError


class ProcessLoad(NamedTuple):
    """What a process uses: percent of one CPU since the last reading, and resident MiB."""

    cpu: float
    memory: float


class ProcessStats:
    """A reader of the load of the process `pid`, or of this one."""

    def __init__(self, pid: int | None = None) -> None:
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
                return ProcessLoad(process.cpu_percent(), process.memory_info().rss / 2**20)
        return None
