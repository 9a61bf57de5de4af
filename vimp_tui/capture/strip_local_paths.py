"""Keeps this machine's paths out of a capture, which people share."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

# The folders of an absolute path, on POSIX or Windows. The first group is the topmost.
_FOLDERS = re.compile(r"""(?<![\w/.:~])((?:[A-Z]:\\|/)[^\s/\\'"]+[/\\])(?:[^\s/\\'"]+[/\\])*""")


def without_folders(text: str, known: Iterable[PurePath] = ()) -> str:
    """`text` with only the file's name of each path. `known` folders may have spaces in them."""
    folders = [*known, Path(sys.prefix), Path(__file__).parent.parent.parent]
    for find in Path.cwd, Path.home:
        with suppress(OSError, RuntimeError):
            folders.append(find())
    for folder in sorted(folders, key=lambda each: -len(str(each))):
        if len(folder.parts) > 1:
            text = re.sub(rf"(?<![\w/.]){re.escape(f'{folder}{os.sep}')}", "", text)
    return _FOLDERS.sub(lambda found: "" if os.access(found[1], os.F_OK) else found[0], text)


def with_relative_paths(value: Any) -> Any:
    """A bot's options with each absolute path made relative, so that a replay here finds it."""
    if isinstance(value, dict):
        return {key: with_relative_paths(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [with_relative_paths(each) for each in value]
    with suppress(OSError, ValueError):
        path = Path(value) if isinstance(value, str) else Path()
        if path.is_absolute() and len(path.parts) > 2 and path.parent.is_dir():
            return os.path.relpath(path)
    return value
