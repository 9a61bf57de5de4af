"""Spreads a swarm's rooms over worker processes, on this machine or on a Ray cluster."""

import gc
import math
import os
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from vimp_tui.swarm.workers.local_shard import LocalShard
from vimp_tui.swarm.workers.remote_shard import RemoteRooms, RemoteShard
from vimp_tui.swarm.workers.shard import Shard, ShardSpec
from vimp_tui.swarm.workers.virtual_rooms import RoomGroup, VirtualRooms
from vimp_tui.swarm.workers.worker_process import WorkerProcess

# Under half of what fills a CPU, so that timers stay punctual and bots have time to think.
BOTS_PER_WORKER = {"shared": 100, "each": 40}


@asynccontextmanager
async def shard_factory(
    workers: int | None, ray: str | None
) -> AsyncIterator[Callable[[ShardSpec], list[Shard]]]:
    """Gives the function that makes a run's shards. With no `workers`, the load decides."""
    if ray is None:
        yield lambda spec: _on_this_machine(spec, workers)
        return
    from vimp_tui.swarm.workers.ray_cluster import connected  # Ray is slow to import

    async with connected(ray) as cluster:

        def on_the_cluster(spec: ShardSpec) -> list[Shard]:
            count = max(_workers_needed(spec, cluster.cpus), len(cluster.nodes))
            return cluster.shards(split(spec, workers or count))

        yield on_the_cluster


def _on_this_machine(spec: ShardSpec, workers: int | None) -> list[Shard]:
    parts = split(spec, workers or _workers_needed(spec, os.cpu_count() or 1))
    if len(parts) == 1:
        return [LocalShard(spec, on_loaded=gc.freeze)]
    return [RemoteShard(part, WorkerProcess()) for part in parts]


def room_groups(spec: ShardSpec, workers: int | None) -> list[RoomGroup]:
    """The groups of a fast run. With no `workers`, there is one for each CPU."""
    parts = split(spec, workers or _workers_needed(spec, os.cpu_count() or 1))
    if len(parts) == 1:
        return [VirtualRooms(spec, on_loaded=gc.freeze)]
    return [RemoteRooms(part, WorkerProcess()) for part in parts]


def _workers_needed(spec: ShardSpec, cpus: int) -> int:
    if spec.plan.is_local:  # a process waits while one of its hosts takes a step
        return cpus
    return min(math.ceil(len(spec.bots) / BOTS_PER_WORKER[spec.plan.cores]), cpus)


def split(spec: ShardSpec, count: int) -> list[ShardSpec]:
    """At most `count` parts with about as many bots each. A room's bots stay together."""
    sizes = Counter(bot.room for bot in spec.bots)
    loads = [0] * min(count, len(sizes))
    part_of = {}
    for room, size in sizes.most_common():
        part_of[room] = loads.index(min(loads))
        loads[part_of[room]] += size
    return [
        spec.for_rooms({room for room in part_of if part_of[room] == part})
        for part in range(len(loads))
    ]
