"""The entry point of a worker process that runs some rooms of a swarm."""

import gc

from vimp_tui.swarm.workers.local_shard import LocalShard
from vimp_tui.swarm.workers.shard import ShardSpec
from vimp_tui.swarm.workers.virtual_rooms import VirtualRooms
from vimp_tui.swarm.workers.worker_server import run_worker
from vimp_tui.util.redaction import keep_secret


def _make_shard(spec: ShardSpec) -> LocalShard | VirtualRooms:
    for token in {bot.token for bot in spec.bots}:
        keep_secret(token)
    kind = VirtualRooms if spec.plan.fast else LocalShard
    return kind(spec, on_loaded=gc.freeze)


if __name__ == "__main__":
    run_worker(ShardSpec, _make_shard)
