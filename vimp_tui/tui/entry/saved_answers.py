"""The answers that a browser would keep in its local storage."""

import contextlib
from pathlib import Path
from typing import Literal

import msgspec

from vimp_tui.errors import UsageError
from vimp_tui.files.read import config_dir, read_json
from vimp_tui.files.write import write_text


class _File(msgspec.Struct):
    version: Literal[1]
    forms: dict[str, dict[str, str]] = {}


def recall(form: str) -> dict[str, str]:
    return _read().forms.get(form, {})


def remember(form: str, answers: dict[str, str]) -> None:
    """A file that cannot be written costs only some typing."""
    file = _read()
    file.forms[form] = answers
    with contextlib.suppress(UsageError):
        write_text(_path(), msgspec.json.format(msgspec.json.encode(file)).decode())


def _path() -> Path:
    return config_dir() / "answers.json"


def _read() -> _File:
    try:
        return read_json(_path(), _File)
    except UsageError:
        return _File(1)
