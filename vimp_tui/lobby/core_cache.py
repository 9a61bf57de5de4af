"""The cache of downloaded game cores.

A file's name ends in its content's hash, so a damaged file is never used.
"""

import hashlib
import logging

from vimp_tui.files.read import cache_dir
from vimp_tui.text import file_name

log = logging.getLogger(__name__)


def read(game_id: str, key: str) -> bytes | None:
    for path in (cache_dir() / "cores").glob(f"{_stem(game_id, key)}-*.wasm"):
        try:
            if path.stem.endswith(_digest(wasm := path.read_bytes())):
                return wasm
            log.debug("the cached %s is damaged", path.name)
        except OSError as error:
            log.debug("cannot read a cached game core: %s", error)
    return None


def keep(game_id: str, key: str, wasm: bytes) -> None:
    """A cache that cannot be written costs only another download."""
    folder = cache_dir() / "cores"
    if wasm.startswith(b"\0asm"):  # not the page that a proxy serves for every path
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{_stem(game_id, key)}-{_digest(wasm)}.wasm").write_bytes(wasm)
        except OSError as error:
            log.debug("cannot cache a game core: %s", error)


def _stem(game_id: str, key: str) -> str:
    return f"{file_name(game_id)}-{_digest(key.encode())}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
