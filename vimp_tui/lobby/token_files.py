"""The files that hold tokens where there is no keyring: one for each lobby, for the user alone."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from yarl import URL

from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_text, state_dir
from vimp_tui.files.write import writing_to


def path_for(origin: URL) -> Path:
    """Not among the settings, which people copy to other machines and publish."""
    return state_dir() / "tokens" / quote(str(origin.origin()), safe="")


def read(origin: URL) -> str | None:
    path = path_for(origin)
    # Unlike that of pathlib, this one does not raise for a folder that we may not enter.
    return (read_text(path).strip() or None) if os.path.isfile(path) else None  # noqa: PTH113


def write(origin: URL, token: str) -> Path:
    """The file has mode 0600 from its creation, whatever the umask or an older file's mode."""
    path = path_for(origin)
    with writing_to(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(dir=path.parent)
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8") as file:
                file.write(f"{token}\n")
            Path(temporary).replace(path)
        finally:
            with suppress(FileNotFoundError):
                Path(temporary).unlink()
    return path


def remove(origin: URL) -> bool:
    """False if there was none."""
    path = path_for(origin)
    if not os.path.isfile(path):  # noqa: PTH113
        return False
    try:
        path.unlink()
    except OSError as error:
        raise UsageError(f"cannot remove {path}: {error.strerror}") from error
    return True
