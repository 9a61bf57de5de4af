"""The file that keeps a player's answers to entry forms, as a browser's local storage would."""

import logging
from pathlib import Path
from typing import Literal

import msgspec

from vimp_tui.errors import UsageError
from vimp_tui.files.read import config_dir, read_json
from vimp_tui.files.write import write_text

log = logging.getLogger(__name__)


class _AnswersFile(msgspec.Struct):
    """The format of answers.json."""

    version: Literal[1]
    forms: dict[str, dict[str, str]] = {}


def load_answers(form: str) -> dict[str, str]:
    return _read().forms.get(form, {})


def save_answers(form: str, answers: dict[str, str]) -> None:
    """A file that cannot be written costs only some typing."""
    file = _read()
    file.forms[form] = answers
    try:
        write_text(_path(), msgspec.json.format(msgspec.json.encode(file)).decode())
    except UsageError as error:
        log.debug("the form's answers were not saved: %s", error)


def _path() -> Path:
    return config_dir() / "answers.json"


def _read() -> _AnswersFile:
    try:
        return read_json(_path(), _AnswersFile)
    except UsageError:
        return _AnswersFile(1)
