"""What runs on a Ray node, as an actor: a folder of its own, and a worker process.

Ray calls an actor off the main thread, where a bot that sleeps could not be interrupted.
"""

import tempfile
from importlib.metadata import version
from pathlib import Path

from vimp_tui.swarm.workers.rpc import Method, RpcAnswer
from vimp_tui.swarm.workers.worker_process import WorkerProcess

CHUNK_BYTES = 8 << 20


class NodeActor:
    """The Ray actor that holds a node's copies of the files, and passes calls to its worker."""

    def __init__(self, main: str) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="vimp-tui-")
        self._worker = WorkerProcess(main)

    async def receive(self, files: dict[str, bytes]) -> tuple[str, str]:
        """Keeps the files. Gives their folder, and the version of vimp-tui on this node."""
        for name, data in files.items():
            path = Path(self._folder.name, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        return self._folder.name, version("vimp-tui")

    async def call(self, method: Method, arguments: bytes) -> RpcAnswer | str:
        """The worker's answer, or the reason why the worker is gone."""
        try:
            return await self._worker.call(method, arguments)
        except ConnectionError as error:
            return str(error)

    async def end(self, kill: bool) -> list[str]:
        """Ends the worker, and gives the paths of its captures."""
        await self._worker.end(kill)
        return sorted(map(str, Path(self._folder.name).glob("captures/*.mcap")))

    async def read(self, path: str, offset: int) -> bytes:
        with Path(path).open("rb") as file:
            file.seek(offset)
            return file.read(CHUNK_BYTES)

    async def clean_up(self) -> None:
        self._folder.cleanup()
