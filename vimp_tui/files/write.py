"""Writes the files that commands produce, each one whole or not at all."""

import errno
import logging
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import msgspec

from vimp_tui.errors import UsageError
from vimp_tui.util.closed_stdout import flush_or_discard

log = logging.getLogger(__name__)

STDOUT = Path("-")
OLDER_SUFFIX = ".vimp-tui-old"

# A file can be writable and yet not be renamed: its folder is read-only, or it is a mount point.
_FIXED_IN_PLACE = errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY, errno.EXDEV


class WriteError(UsageError):
    """The error for an output that could not be written."""


def json_text(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode() + "\n"


def write_json(file: str | Path, value: object) -> None:
    write_text(Path(file), json_text(value))


def write_text(path: Path, text: str | Iterable[str]) -> None:
    """Writes UTF-8 to a file, or to standard output for `-`. A failure leaves an older file."""
    opening = open_stream if is_stream(path) else _replacing
    with writing_to(path), opening(path) as file:
        file.writelines([text] if isinstance(text, str) else text)
    log.info("wrote %s", path)


def write_bytes(path: Path, data: bytes) -> None:
    """Like `write_text`, for a file that is not text."""
    opening = open_stream if is_stream(path) else _replacing
    with writing_to(path), opening(path) as file:
        file.buffer.write(data)
    log.info("wrote %s", path)


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe, a device or a file that we have open, and so is not replaced."""
    if path == STDOUT or _descriptor(path) is not None:
        return True
    try:
        return path.exists() and not path.is_file() and not path.is_dir()
    except OSError:
        return False  # writing it will say why


@contextmanager
def open_stream(path: Path) -> Iterator[TextIO]:
    """Opens a path for which `is_stream` holds. It takes UTF-8, whatever the locale."""
    if path == STDOUT:
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        stdout = sys.stdout
        yield stdout
        stdout.flush()
        return
    flush_or_discard(sys.stdout)
    descriptor = _descriptor(path)
    opened = os.open(path, os.O_WRONLY) if descriptor is None else os.dup(descriptor)
    with os.fdopen(opened, "w", encoding="utf-8") as file:
        yield file


def same_file(one: Path, other: Path) -> bool:
    """Also through symbolic and hard links, and for files that do not exist yet."""
    try:
        return one.samefile(other)
    except (OSError, ValueError):
        return real_path(one) == real_path(other)


def real_path(path: Path) -> Path:
    """Like `Path.resolve`, which before Python 3.13 raises for a loop of links."""
    return Path(os.path.realpath(path))


def check_writable(path: Path) -> None:
    """Finds out before a long run, not after it, and leaves an older file as it is."""
    if is_stream(path):
        return  # opening a pipe and closing it again would end its reader
    with writing_to(path):
        target = real_path(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        existed = target.exists()
        target.open("ab").close()
        if not existed:
            target.unlink()


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turns the system's refusal into a `WriteError` that names the file."""
    try:
        yield
    except OSError as error:
        if path == STDOUT:
            flush_or_discard(sys.stdout)
        name = "the output" if path == STDOUT else path
        raise WriteError(f"cannot write {name}: {error.strerror}") from error


def older_path(path: Path) -> Path:
    """Where `setting_aside` keeps the file that was at `path`."""
    return Path(f"{real_path(path)}{OLDER_SUFFIX}")


def latest_report(path: Path) -> Path:
    """`path` or, if it was set aside by this command or by one that was killed, where it went."""
    with suppress(OSError):
        if not is_stream(path) and not _has_content(path) and _has_content(older_path(path)):
            return older_path(path)
    return path


@contextmanager
def setting_aside(path: Path) -> Iterator[None]:
    """Renames an older report, so that it cannot pass for that of a command which is killed.

    It comes back after bad usage, and is deleted once a new one has taken its place.
    """
    target, older = real_path(path), older_path(path)
    with writing_to(path):
        content = _move_aside(target, older)
    try:
        yield
    except UsageError as error:
        if not isinstance(error, WriteError) and not _has_content(target):
            with writing_to(path):
                if isinstance(content, bytes):
                    target.write_bytes(content)
                elif content:
                    content.replace(target)
        raise
    finally:
        if _has_content(target):
            with suppress(OSError):
                shutil.copymode(older, target)
                older.unlink()


def _move_aside(target: Path, older: Path) -> Path | bytes | None:
    """Gives the file's new place or, if it can only be emptied, its content."""
    if not _has_content(target):
        return None
    try:
        return target.replace(older)
    except OSError as error:
        log.debug("cannot rename %s, so it is emptied: %s", target, error)
    content = target.read_bytes()
    with suppress(OSError):
        older.write_bytes(content)
    target.write_bytes(b"")
    return content


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _descriptor(path: Path) -> int | None:
    """Which of our own descriptors `path` is, as `/dev/stdout` is 1."""
    if path.parent in (Path("/dev/fd"), Path("/proc/self/fd")) and path.name.isdecimal():
        return int(path.name)
    for descriptor in 1, 2:
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def _replacing(path: Path) -> Iterator[TextIO]:
    """Gives a temporary file, which takes the place of `path` once it is whole."""
    target = real_path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists():
        target.open("ab").close()  # a rename would replace a read-only file too
    folder = target.parent if os.access(target.parent, os.W_OK) else Path(tempfile.gettempdir())
    temporary = folder / f".vimp-tui-{secrets.token_hex(4)}.tmp"
    try:
        with temporary.open("x", encoding="utf-8") as file:
            with suppress(OSError):
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        try:
            temporary.replace(target)
        except OSError as error:
            if error.errno not in _FIXED_IN_PLACE:
                raise
            shutil.copyfile(temporary, target)
    finally:
        with suppress(OSError):
            temporary.unlink()
