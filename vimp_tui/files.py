"""Where our files live, and how the ones that users write are read."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs

from vimp_tui.errors import UsageError
from vimp_tui.mistakes import explain

T = TypeVar("T")

MAX_FILE_BYTES = 1 << 20


def config_dir() -> Path:
    return platformdirs.user_config_path("vimp-tui")


def cache_dir() -> Path:
    return platformdirs.user_cache_path("vimp-tui")


def shipped_dir(name: str) -> Path:
    """`bots` or `keysets`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).parent
    installed = package / "shipped" / name
    return installed if installed.is_dir() else package.parent / name


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The text of a user's file, of at most `limit` characters."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    if len(text) > limit:
        raise UsageError(f"{path} is larger than the limit of {limit // 1024} KiB")
    return text


def read_toml(path: Path, kind: type[T]) -> T:
    """A user's TOML file as `kind`. A mistake is named with its place."""
    return _read(path, kind, msgspec.toml.decode, MAX_FILE_BYTES)


def read_json(path: Path, kind: type[T], limit: int = MAX_FILE_BYTES) -> T:
    """A user's JSON file as `kind`. A mistake is named with its place."""
    return _read(path, kind, msgspec.json.decode, limit)


def _read(path: Path, kind: type[T], decode: Callable[..., T], limit: int) -> T:
    text = read_text(path, limit)
    try:
        return decode(text, type=kind)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path}: {explain(str(error), kind, text, decode)}") from error
    except RecursionError as error:
        raise UsageError(f"{path} is nested too deeply") from error
    except ValueError as error:  # Python's own limit on the digits of a number
        raise UsageError(f"{path} holds a number that is too large") from error
