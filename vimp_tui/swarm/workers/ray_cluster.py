"""Shards on a Ray cluster. Files of bots and checks go out to the nodes, and captures come back."""

import asyncio
import contextlib
import itertools
import os
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from msgspec.structs import replace
from yarl import URL

from vimp_tui.bot import load_bot
from vimp_tui.bot.folder_imports import name_in_folder
from vimp_tui.errors import JoinError, UsageError
from vimp_tui.swarm.events import Notice
from vimp_tui.swarm.workers.ray_actor import NodeActor
from vimp_tui.swarm.workers.remote_shard import RemoteShard
from vimp_tui.swarm.workers.rpc import Method, RpcAnswer
from vimp_tui.swarm.workers.shard import Shard, ShardReport, ShardSpec
from vimp_tui.swarm.workers.worker_process import SWARM_MAIN

# Ray reads these as it is imported. Under `uv run` it would upload the whole current folder.
os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
try:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError as error:
    raise UsageError("--ray needs Ray; install vimp-tui with its `ray` extra") from error

REACH_S = 5


@contextlib.asynccontextmanager
async def connected(address: str) -> AsyncIterator["Cluster"]:
    try:
        await _reach(address)
        await asyncio.to_thread(ray.init, address, logging_level="error", log_to_driver=False)
    except Exception as error:  # Ray has no one class for a cluster that turns us away
        raise JoinError(
            f"cannot join the Ray cluster at {address} ({str(error) or 'no answer'}); "
            "check it with `ray status`",
            "ray",
        ) from error
    try:
        yield Cluster()
    finally:
        ray.shutdown()


async def _reach(address: str) -> None:
    """Ray itself tries a dead address for many minutes."""
    if address != "auto":
        url = URL(address if "://" in address else f"ray://{address}")
        async with asyncio.timeout(REACH_S):
            _, writer = await asyncio.open_connection(url.host, url.port or 6379)
            writer.close()


class Cluster:
    """The nodes of the Ray cluster that this process has joined."""

    def __init__(self) -> None:
        alive = [node for node in ray.nodes() if node["Alive"]]
        cpus = {node["NodeID"]: int(node["Resources"].get("CPU", 0)) for node in alive}
        self.nodes = {node: count for node, count in cpus.items() if count}
        self.cpus = sum(self.nodes.values())
        if not self.cpus:
            raise JoinError("the Ray cluster has no node with a CPU; start one", "ray")

    def shards(self, parts: list[ShardSpec]) -> list[Shard]:
        return [NodeShard(part, node) for part, node in zip(parts, self.places(), strict=False)]

    def places(self) -> Iterator[str]:
        """Each node gets a worker before any gets a second, up to its number of CPUs."""
        places = sorted((n, node) for node, count in self.nodes.items() for n in range(count))
        return (node for _, node in itertools.cycle(places))


class NodeShard(RemoteShard):
    """A shard whose worker runs on a Ray node, with copies of the files that it needs."""

    def __init__(self, spec: ShardSpec, node: str) -> None:
        self._node = NodeWorker(node, Path(spec.recording.folder) if spec.recording else None)
        super().__init__(spec, self._node)

    async def open(self) -> None:
        spec = self.spec
        folder = await self._node.send_files(_files(spec))
        kinds = [
            replace(kind, source=f"{folder}/{index}/{Path(kind.source).name}")
            if load_bot(kind.source, kind.options).path
            else kind
            for index, kind in enumerate(spec.kinds)
        ]
        checks = [f"{folder}/{name}" for name in check_names(spec.plan.checks).values()]
        plan = replace(spec.plan, checks=checks, ca=spec.plan.ca and f"{folder}/ca.pem")
        recording = spec.recording and replace(spec.recording, folder=f"{folder}/captures")
        await self._open(replace(spec, plan=plan, kinds=kinds, recording=recording))

    async def collect(self) -> ShardReport:
        return replace(await super().collect(), captures=[])  # none is here yet

    async def close(self) -> ShardReport:
        report = await super().close()
        if self._node.error:  # such as a full disk here, which says nothing of the server
            report.events.append(Notice(0, self._node.error))
        return replace(report, captures=self._node.captures)


class NodeWorker:
    """The coordinator's handle on a `NodeActor`, and through that on its worker."""

    def __init__(self, node: str, captures_folder: Path | None, main: str = SWARM_MAIN) -> None:
        place = NodeAffinitySchedulingStrategy(node, soft=False)
        self.captures: list[str] = []
        self.error: str | None = None
        actor = ray.remote(NodeActor).options(num_cpus=0, scheduling_strategy=place)
        self._actor = actor.remote(main)
        self._folder = captures_folder
        self._ended = False

    async def ask(self, method: str, *arguments: object) -> Any:
        try:
            return await getattr(self._actor, method).remote(*arguments)
        except ray.exceptions.RayError as error:
            raise ConnectionError(str(error).strip().rpartition("\n")[2]) from error

    async def send_files(self, files: dict[str, bytes]) -> str:
        """Gives the node's folder that holds them."""
        try:
            folder, theirs = await self.ask("receive", files)
        except ConnectionError as error:
            raise JoinError(f"a Ray node cannot run vimp-tui; install it there: {error}") from error
        if theirs != (ours := version("vimp-tui")):
            raise UsageError(f"a Ray node has vimp-tui {theirs}; install {ours} on every node")
        return str(folder)

    async def call(self, method: Method, arguments: bytes) -> RpcAnswer:
        answer: RpcAnswer | str = await self.ask("call", method, arguments)
        if isinstance(answer, str):
            raise ConnectionError(answer)
        return answer

    async def end(self, kill: bool) -> None:
        """Ends the worker and fetches its captures, even if it has died but its node has not."""
        if self._ended:
            return
        self._ended = True
        try:
            for path in await self.ask("end", kill):
                await self._fetch(path)
            await self.ask("clean_up")
        except OSError as error:
            self.error = f"captures were left on a Ray node: {error}"
        ray.kill(self._actor)

    async def _fetch(self, path: str) -> None:
        assert self._folder
        self._folder.mkdir(parents=True, exist_ok=True)
        target = self._folder / PurePath(path).name
        with target.open("xb") as file:
            while chunk := await self.ask("read", path, file.tell()):
                file.write(chunk)
        self.captures.append(str(target))


def _files(spec: ShardSpec) -> dict[str, bytes]:
    """Each file of bots or checks with the modules that it imported from beside it, and the CA."""
    files = {"ca.pem": Path(spec.plan.ca).read_bytes()} if spec.plan.ca else {}
    sources = check_names(spec.plan.checks)
    for index, kind in enumerate(spec.kinds):
        if path := load_bot(kind.source, kind.options).path:
            files |= with_imports({path: f"{index}/{path.name}"})
    return files | with_imports(sources)


def with_imports(names: dict[Path, str]) -> dict[str, bytes]:
    """Python files by their names on a node, with the modules that they imported."""
    files = {}
    for path, name in names.items():
        there = PurePosixPath(name).parent
        for each in (path, *_modules_in(path.parent)):
            files[f"{there}/{each.relative_to(path.parent).as_posix()}"] = each.read_bytes()
    return files


def check_names(checks: Sequence[str]) -> dict[Path, str]:
    """The name that each file of checks has on a node. Files of one folder stay together."""
    paths = [Path(each).expanduser().resolve() for each in checks]
    folders = [path.parent for path in paths]
    return {path: f"checks{folders.index(path.parent)}/{path.name}" for path in paths}


def _modules_in(folder: Path) -> list[Path]:
    """The files imported through `folder`, so not those of a virtual environment in it."""
    paths = []
    for name, module in list(sys.modules.items()):
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        stem = folder.joinpath(*name_in_folder(name).split("."))
        if file in (stem.with_name(f"{stem.name}.py"), stem / "__init__.py"):
            paths.append(file)
    return [path for path in paths if not path.is_relative_to(folder / "vimp_tui")]
