"""Writes the files that commands produce, each one whole or not at all."""

import logging
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from vimp_tui.errors import UsageError

log = logging.getLogger(__name__)

STDOUT = Path("-")


def write_json(file: str | Path, value: object) -> None:
    """Writes `value` as UTF-8 JSON, whatever the locale. The file `-` is standard output."""
    text = msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"
    if str(file) == "-":
        print_utf8(text)
    else:
        write_text(Path(file), text)


def print_utf8(text: str) -> None:
    """Prints a document whose format demands UTF-8, such as JSON or TOML."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())


def write_text(path: Path, text: str) -> None:
    """Writes a file, making its folder. If that fails, an older file stays as it was."""
    with writing_to(path):
        if is_stream(path):
            with path.open("a", encoding="utf-8") as file:
                file.write(text)
        else:
            _replace(Path(os.path.realpath(path)), text.encode())
    log.info("wrote %s", path)


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe, a device or one of our own descriptors, and so is not replaced."""
    named = path.absolute()
    if path == STDOUT or named.parent in (Path("/dev/fd"), Path("/proc/self/fd")):
        return True
    if named in (Path("/dev/stdout"), Path("/dev/stderr")):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turns the system's refusal into a `UsageError` that names the file."""
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        path.open("ab").close()  # a rename would replace a read-only file too
    temporary = path.with_name(f".vimp-tui-{secrets.token_hex(4)}.tmp")
    try:
        with temporary.open("xb") as file:
            with suppress(OSError):
                shutil.copymode(path, temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        with suppress(OSError):
            temporary.unlink()
