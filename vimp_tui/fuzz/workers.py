"""Starts the fuzzer's workers, on this machine or on a Ray cluster, and passes them jobs."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import psutil
from msgspec import msgpack

from vimp_tui.fuzz.jobs import FuzzSpec
from vimp_tui.swarm.workers.remote_shard import Worker
from vimp_tui.swarm.workers.rpc import value_of
from vimp_tui.swarm.workers.worker_process import WorkerProcess

log = logging.getLogger(__name__)

MAIN = f"{__package__}.worker_main"


class RemoteFuzzWorker:
    """A `FuzzWorker` in another process. A call raises `ConnectionError` if that is gone."""

    def __init__(self, worker: Worker, spec: FuzzSpec) -> None:
        self._worker, self._spec = worker, spec

    async def open(self, kind: Any) -> Any:
        return await self.call("open", kind, self._spec, log.getEffectiveLevel())

    async def call(self, method: str, kind: Any, *arguments: object) -> Any:
        """Gives the method's result, which is of that `kind`."""
        answer = await self._worker.call(method, msgpack.encode(arguments))
        return msgpack.decode(value_of(answer), type=kind)

    async def end(self) -> None:
        """At once, since it has nothing to save. Its host ends by itself."""
        await self._worker.end(kill=True)


@asynccontextmanager
async def fuzz_workers(
    spec: FuzzSpec, count: int | None, ray: str | None
) -> AsyncIterator[list[RemoteFuzzWorker]]:
    """Workers that are not open yet. With no `count`, there is one for each CPU."""
    async with AsyncExitStack() as stack:
        if ray is None:
            workers = [RemoteFuzzWorker(WorkerProcess(MAIN), spec) for _ in range(count or _cpus())]
        else:
            from vimp_tui.fuzz.on_ray import workers_on_cluster  # Ray is slow to import

            placed = await stack.enter_async_context(workers_on_cluster(ray, spec, count, MAIN))
            workers = [RemoteFuzzWorker(worker, own_spec) for worker, own_spec in placed]
        try:
            yield workers
        finally:
            await asyncio.gather(*(worker.end() for worker in workers))


def _cpus() -> int:
    """Those that this process may use, which in a container can be few of the machine's."""
    process = psutil.Process()
    usable = process.cpu_affinity() if hasattr(process, "cpu_affinity") else None
    return len(usable) if usable else psutil.cpu_count() or 1
