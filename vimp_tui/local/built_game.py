"""A built game on disk: its manifest, the files that the manifest names, and what it lacks."""

import logging
import os
import shlex
from pathlib import Path
from typing import Any

from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_json
from vimp_tui.local.settings import map_names

log = logging.getLogger(__name__)

MANIFEST = "manifest.json"
ENGINE = Path("node_modules", "vimp-engine")
BUILD, BUILD_WITH_CORE = "npm run build", "npm run core:build && npm run build"
# Copying a folder gives all its files new times, in any order, within about this long.
COPY_S = 600


def is_game(target: str) -> bool:
    """Whether a command's target names a game's folder or manifest, and not a server."""
    # Unlike those of pathlib, these two take any text, however long.
    is_manifest = target.endswith(".json") and os.path.isfile(target)  # noqa: PTH113
    return is_manifest or os.path.isdir(target)  # noqa: PTH112


class BuiltGame:
    """A game's build, named by its folder, its `dist` folder or its manifest."""

    def __init__(self, game: Path) -> None:
        self.path = _manifest(game)
        self.root = self.path.parent.parent
        if not self.exists(game):
            raise UsageError(self._why_no_manifest(game))
        self.manifest = read_json(self.path, dict[str, Any])

    @staticmethod
    def exists(game: Path) -> bool:
        return _manifest(game).is_file()

    def expect(self, game_id: object) -> None:
        if (id := self.manifest.get("id")) != game_id:
            raise UsageError(f"the match was of {game_id!r}, but --game names {id!r}")

    @property
    def maps(self) -> list[str] | None:
        return map_names(self.manifest) or None

    def entry(self, name: str) -> Path:
        """The file behind one of the manifest's `entries`, which are addresses on a server."""
        entries = self.manifest.get("entries")
        address = entries.get(name) if isinstance(entries, dict) else None
        relative = str(address).removeprefix(str(self.manifest.get("assetsBase"))).lstrip("/")
        if (path := (self.path.parent / relative).resolve()).is_file():
            return path
        if name == "wasmNode":
            raise UsageError(f"the game's build has no Node core; {self.run(BUILD_WITH_CORE)}")
        raise UsageError(f"{self.path} names no file as entries.{name}; {self.run(BUILD)}")

    def engine(self) -> Path:
        """The folder of the `vimp-engine` package that Node finds from the game's folder."""
        for folder in self.path.parents:
            if (folder / ENGINE).is_dir():
                return (folder / ENGINE).resolve()
        raise UsageError(f"the game's vimp-engine is not installed; {self.run('npm install')}")

    def refuse_if_stale(self) -> None:
        """A result about an old build would be taken for one about the source."""
        node_cores = [*(self.root / "core" / "pkg-node").glob("*.wasm")]
        build = [self.path, self.entry("host")]
        self._compare(self.root / "core" / "src", node_cores or build, BUILD_WITH_CORE)
        self._compare(self.root / "src", build, BUILD)

    def run(self, command: str) -> str:
        """The advice to run a command in the game's folder."""
        if self.root == Path.cwd():
            return f"run `{command}`"
        return f"run `cd {shlex.quote(str(self.root))} && {command}`"

    def _compare(self, sources: Path, products: list[Path], command: str) -> None:
        built_at = max(path.stat().st_mtime for path in products)
        changed_at = {
            path: path.stat().st_mtime
            for path in sources.rglob("*")
            if path.is_file() and not path.name.startswith(".") and not path.name.endswith("~")
        }
        newer = [path for path, time in changed_at.items() if time > built_at]
        if not newer:
            return
        newest = max(newer, key=changed_at.__getitem__)
        problem = f"the build is older than {newest.relative_to(self.root)}; {self.run(command)}"
        if len(newer) == len(changed_at) > 1 and changed_at[newest] < built_at + COPY_S:
            log.warning("unless the folder is a fresh copy, %s", problem)
        else:
            raise UsageError(problem)

    def _why_no_manifest(self, game: Path) -> str:
        if not (self.root / "package.json").is_file():
            return f"{game} is not a game: it has no package.json and no dist/{MANIFEST}"
        steps = [] if (self.root / "node_modules").is_dir() else ["npm install"]
        steps.append(BUILD if (self.root / "core" / "pkg-node").is_dir() else BUILD_WITH_CORE)
        return f"the game is not built: {self.path} does not exist; {self.run(' && '.join(steps))}"


def _manifest(game: Path) -> Path:
    game = game.resolve()
    if game.suffix == ".json" and not game.is_dir():
        return game
    is_dist = (game / MANIFEST).is_file() and not (game / "package.json").exists()
    return game / MANIFEST if is_dist else game / "dist" / MANIFEST
