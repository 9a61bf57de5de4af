"""A built game on disk: its manifest, and the files that the manifest names."""

from pathlib import Path
from typing import Any

from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_json
from vimp_tui.scenario.format import section


class BuiltGame:
    """A game's build, named by its folder or its manifest, as `vimp-sim --game` takes it."""

    def __init__(self, game: Path) -> None:
        self.path = _manifest(game)
        if not self.exists(game):
            raise UsageError(f"{self.path} does not exist; give --game the folder of a built game")
        self.manifest = read_json(self.path, dict[str, Any])

    @staticmethod
    def exists(game: Path) -> bool:
        return _manifest(game).is_file()

    def expect(self, game_id: object) -> None:
        if (id := self.manifest.get("id")) != game_id:
            raise UsageError(f"the match was of {game_id!r}, but --game names {id!r}")

    @property
    def maps(self) -> list[str] | None:
        names = section(self.manifest, "maps").get("list")
        return [str(name) for name in names] if isinstance(names, list) else None

    def entry(self, name: str) -> Path:
        """The file behind one of the manifest's `entries`, which are addresses on a server."""
        address = str(section(self.manifest, "entries").get(name))
        relative = address.removeprefix(str(self.manifest.get("assetsBase"))).lstrip("/")
        if not (path := (self.path.parent / relative).resolve()).is_file():
            raise UsageError(f"{self.path} names no file as entries.{name}; build the game again")
        return path


def _manifest(game: Path) -> Path:
    return game.resolve() if game.suffix == ".json" else game.resolve() / "dist" / "manifest.json"
