"""Places the fuzzer's workers on a Ray cluster, each with a copy of the game and its engine."""

import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec.structs import replace

from vimp_tui.fuzz.jobs import FuzzSpec
from vimp_tui.local.built_game import ENGINE, BuiltGame
from vimp_tui.swarm.workers.ray_cluster import NodeWorker, check_names, connected, with_imports

# A host needs no pictures or sounds.
_NEEDED = (".js", ".mjs", ".cjs", ".json", ".wasm", ".map")


@asynccontextmanager
async def workers_on_cluster(
    address: str, spec: FuzzSpec, count: int | None, main: str
) -> AsyncIterator[list[tuple[NodeWorker, FuzzSpec]]]:
    """Each worker with the spec that names its node's copies."""
    built = BuiltGame(Path(spec.game)) if spec.game else None
    checks = check_names(spec.checks)
    files = with_imports(checks) | (_game_files(built) if built else {})
    async with connected(address) as cluster:
        placed = []
        for node in itertools.islice(cluster.places(), count or cluster.cpus):
            worker = NodeWorker(node, None, main)
            folder = await worker.send_files(files)
            game = (
                f"{folder}/game/{built.path.relative_to(built.root).as_posix()}" if built else None
            )
            own = replace(spec, game=game, checks=[f"{folder}/{name}" for name in checks.values()])
            placed.append((worker, own))
        yield placed


def _game_files(built: BuiltGame) -> dict[str, bytes]:
    engine = built.engine()
    of_game = [built.root / "package.json", *built.path.parent.rglob("*")]
    of_engine = [engine / "package.json", *(engine / "src").rglob("*")]
    names = {path: Path("game", path.relative_to(built.root)) for path in of_game}
    names |= {path: Path("game", ENGINE, path.relative_to(engine)) for path in of_engine}
    return {
        name.as_posix(): path.read_bytes()
        for path, name in names.items()
        if path.suffix in _NEEDED and path.is_file()
    }
