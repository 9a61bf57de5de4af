"""The file settings.toml, which remembers the theme, the renderer and the keyset."""

import os
from collections.abc import Collection
from pathlib import Path

from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.files.read import config_dir, read_text, read_toml
from vimp_tui.files.write import write_text
from vimp_tui.tui.input.keyset import Keyset, load_keyset

NAMES = ("theme", "renderer", "keyset")
AUTO = "auto"


class Settings:
    """The user's remembered choices, as they are in the file when this is made.

    What cannot be used has its default, and a line in `problems`.
    """

    def __init__(self) -> None:
        self.path = config_dir() / "settings.toml"
        self.problems: list[str] = []
        self._values: dict[str, str] = {}
        try:
            table = _read(self.path)
        except UsageError as error:
            self.problems.append(str(error))
            return
        for name, value in table.items():
            if name not in NAMES:
                self._note(unknown_name("setting", name, NAMES))
            elif not isinstance(value, str):
                self._note(f"{name} must be a name in quotes")
            else:
                self._values[name] = value.strip()

    def one_of(self, name: str, choices: Collection[str]) -> str:
        """The setting's value, or else `auto`."""
        value = self._values.get(name, "").lower() or AUTO
        if value == AUTO or value in choices:
            return value
        self._note(unknown_name(name, value, choices))
        return AUTO

    def keyset(self) -> Keyset:
        if name := self._values.get("keyset"):
            try:
                return load_keyset(name)
            except UsageError as error:
                self._note(str(error))
        return load_keyset()

    def save(self, name: str, value: str) -> None:
        """Changes that one line. A file that cannot be read is left alone, with a `UsageError`."""
        import tomlkit  # unlike the reader, it keeps the user's comments and layout

        _read(self.path)
        document = tomlkit.parse(_text(self.path))
        document[name] = value
        write_text(self.path, document.as_string())

    def _note(self, problem: str) -> None:
        self.problems.append(f"{self.path}: {problem}")


def _read(path: Path) -> dict[str, object]:
    return read_toml(path, dict[str, object]) if _text(path).strip() else {}


def _text(path: Path) -> str:
    # Unlike that of pathlib, this one does not raise for a folder that we may not enter.
    return read_text(path) if os.path.exists(path) else ""  # noqa: PTH110
