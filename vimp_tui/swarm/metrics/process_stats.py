"""The CPU and memory of a process on this machine."""

import psutil

from vimp_tui.errors import UsageError


class ProcessStats:
    """Of the process `pid`, or of this one."""

    def __init__(self, pid: int | None = None) -> None:
        try:
            self._process = psutil.Process(pid)
            self._process.cpu_percent()
        except (psutil.Error, OverflowError) as error:
            raise UsageError(
                f"cannot watch process {pid}; give the id of a server on this machine"
            ) from error

    def read(self) -> tuple[float, float] | None:
        """Percent of a core since the last reading, and resident MiB. None once it has ended."""
        process = self._process
        try:
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return process.cpu_percent(), process.memory_info().rss / 2**20
        except psutil.NoSuchProcess:
            pass
        return None
