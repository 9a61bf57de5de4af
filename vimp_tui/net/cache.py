"""Downloaded cores. A name ends in its content's hash, so a damaged file is never used."""

import contextlib
import hashlib

from vimp_tui.files import cache_dir
from vimp_tui.text import file_name


def read(game_id: str, key: str) -> bytes | None:
    for path in (cache_dir() / "cores").glob(f"{_stem(game_id, key)}-*.wasm"):
        with contextlib.suppress(OSError):
            if path.stem.endswith(_digest(wasm := path.read_bytes())):
                return wasm
    return None


def keep(game_id: str, key: str, wasm: bytes) -> None:
    """A cache that cannot be written costs only another download."""
    folder = cache_dir() / "cores"
    if wasm.startswith(b"\0asm"):  # not the page that a proxy serves for every path
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{_stem(game_id, key)}-{_digest(wasm)}.wasm").write_bytes(wasm)


def _stem(game_id: str, key: str) -> str:
    return f"{file_name(game_id)}-{_digest(key.encode())}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
