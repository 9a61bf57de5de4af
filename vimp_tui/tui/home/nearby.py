"""Finds what the home screen can offer in the current folder: a game, and recordings."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_text
from vimp_tui.local.built_game import BuiltGame
from vimp_tui.local.settings import map_names, room_defaults
from vimp_tui.text import sanitize

log = logging.getLogger(__name__)

MAX_RECORDINGS = 30


class FolderGame(NamedTuple):
    """A game in the current folder, with its default map first. One not yet built has no maps."""

    title: str
    maps: list[str]


class Recording(NamedTuple):
    """A capture, and the Unix time at which it ended."""

    path: Path
    at: float


def game_here() -> FolderGame | None:
    """It only reads files: none of the folder's code runs until the player chooses it."""
    try:
        manifest = BuiltGame(Path()).manifest
    except (UsageError, OSError) as error:
        log.debug("no built game is here: %s", error)
        with suppress(UsageError):
            if '"vimp-engine"' in read_text(Path("package.json")):
                return FolderGame(sanitize(Path.cwd().name, 40), [])
        return None
    if "entries" not in manifest:  # web apps and browser extensions have a manifest.json too
        return None
    first = room_defaults(manifest).get("map")
    maps = sorted(map_names(manifest), key=lambda name: name != first)
    return FolderGame(sanitize(manifest.get("title") or manifest.get("id"), 40), maps)


def recordings(remembered: Iterable[str]) -> list[Recording]:
    """The newest of those remembered, and of those in this folder and the folders right in it."""
    found: dict[Path, float] = {}
    paths = [*map(Path, remembered)]
    with suppress(OSError):
        paths += Path().glob("*.mcap")
        paths += Path().glob("*/*.mcap")
    for path in paths:
        with suppress(OSError, ValueError):
            if path.is_file():
                found[path.resolve()] = path.stat().st_mtime
    newest = sorted(found, key=lambda path: (found[path], path), reverse=True)
    return [Recording(path, found[path]) for path in newest[:MAX_RECORDINGS]]
