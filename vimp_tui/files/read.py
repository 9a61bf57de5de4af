"""Finds our folders, and reads the TOML, JSON and text files that users write."""

import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs

from vimp_tui.errors import UsageError
from vimp_tui.files.syntax_errors import Format, explain_syntax
from vimp_tui.files.validation_errors import explain

log = logging.getLogger(__name__)

T = TypeVar("T")
DecodeHook = Callable[[type, object], object]  # msgspec calls it for a type of our own

MAX_FILE_BYTES = 1 << 20


def config_dir() -> Path:
    return _user_dir(platformdirs.user_config_path)


def cache_dir() -> Path:
    return _user_dir(platformdirs.user_cache_path)


def state_dir() -> Path:
    return _user_dir(platformdirs.user_state_path)


def _user_dir(find: Callable[[str], Path]) -> Path:
    """Without a home that we may enter, a path where nothing is found or can be made."""
    try:
        (folder := find("vimp-tui")).stat()
    except (RuntimeError, PermissionError) as error:
        log.debug("there is no folder for the user's files: %s", error)
        return Path(os.devnull, "vimp-tui")
    except OSError:  # it has yet to be made
        pass
    return folder


def shipped_dir(name: str) -> Path:
    """`bots` or `keysets`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).parents[1]
    installed = package / "shipped" / name
    return installed if installed.is_dir() else package.parent / name


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The text of a user's file of at most `limit` bytes, with each line ending as `\\n`."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > limit:
        raise UsageError(f"{path} is larger than the limit of {limit // 1024} KiB")
    try:
        return re.sub(r"\r\n?", "\n", data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}: line {line} is not UTF-8 text; save it as UTF-8") from error


def read_toml(path: Path, kind: type[T], dec_hook: DecodeHook | None = None) -> T:
    """A user's TOML file as `kind`. An error is named with its place."""
    return _read(path, kind, "TOML", MAX_FILE_BYTES, dec_hook)


def read_json(path: Path, kind: type[T], limit: int = MAX_FILE_BYTES) -> T:
    """A user's JSON file as `kind`. An error is named with its place."""
    return _read(path, kind, "JSON", limit)


def _read(
    path: Path, kind: type[T], format: Format, limit: int, dec_hook: DecodeHook | None = None
) -> T:
    decode: Callable[..., T] = msgspec.toml.decode if format == "TOML" else msgspec.json.decode
    text = read_text(path, limit)
    if not text.strip():
        raise UsageError(f"{path} is empty")
    try:
        return decode(text, type=kind, dec_hook=dec_hook)
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}: {explain(str(error), kind, text, decode)}") from error
    except msgspec.DecodeError as error:
        raise UsageError(f"{path}: {explain_syntax(str(error), text, format)}") from error
    except RecursionError as error:
        raise UsageError(f"{path} is nested too deeply") from error
    except ValueError as error:  # Python's own limit on the digits of a number
        raise UsageError(f"{path} holds a number that is too large") from error
