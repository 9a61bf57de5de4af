"""Checks the paths that a command was given, so that no output replaces an input or another.

Outputs are known by the names of their parameters. Any other path of the command is an input.
"""

import functools
import itertools
import re
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

import asyncclick as click

from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_toml
from vimp_tui.files.write import (
    STDOUT,
    check_writable,
    is_stream,
    real_path,
    same_file,
    setting_aside,
)
from vimp_tui.text import sanitize

Command = Callable[..., Awaitable[int | None]]

_REPORTS = ("json_file", "html", "junit", "events", "report")
_FILES = (*_REPORTS, "output")
_FOLDERS = ("record", "record_failures")
# These take a name or a file, and so are parsed as text.
_TEXT_INPUTS = ("bots", "checks", "tokens")
# No report has such a name, and these are files that a command may read without being told of.
_NOT_REPORTS = (".mcap", ".scenario.json", ".py", ".toml", ".pem", ".wasm")


class _Named(NamedTuple):
    """A path, with the parameter that gave it and the way that users write that parameter."""

    parameter: str
    label: str
    path: Path


def guard_outputs(command: Command) -> Command:
    """Refuses outputs that would destroy something, and sets older reports aside."""

    @functools.wraps(command)
    async def guarded(**options: Any) -> int | None:
        refuse_overwrites()
        files = [each for each in _paths() if each.parameter in _FILES]
        for each in files:
            check_writable(each.path)
        with ExitStack() as stack:
            for each in files:
                if each.parameter in _REPORTS and not is_stream(each.path):
                    stack.enter_context(setting_aside(each.path))
            return await command(**options)

    return guarded


def refuse_overwrites(derived: Iterable[Path] = ()) -> None:
    """Checks the running command. `derived` are the files that it writes in place of `-o`."""
    named = [*_paths()]
    if more := [_Named("output", "the scenario", path) for path in dict.fromkeys(derived)]:
        named = [each for each in named if each.parameter != "output"] + more
    outputs = [each for each in named if each.parameter in (*_FILES, *_FOLDERS, "log")]
    inputs = [each for each in named if each not in outputs]
    piped = [each.label for each in outputs if each.path == STDOUT and each.parameter in _FILES]
    if len(piped) > 1:
        raise UsageError(f"{piped[0]} and {piped[1]} cannot both be -; give one of them a file")
    outputs = [each for each in outputs if not is_stream(each.path)]
    for output in outputs:
        _refuse_replacing(output, inputs)
    for one, other in itertools.permutations(outputs, 2):
        if same_file(one.path, other.path):
            problem = f"{one.label} and {other.label} would both write {other.path}"
            raise UsageError(f"{problem}; give each a name of its own")
        if one.parameter not in _FOLDERS and real_path(one.path) in real_path(other.path).parents:
            raise UsageError(f"{one.label} names {one.path}, which {other.label} needs as a folder")


def newest_capture(files: Sequence[Path]) -> Path:
    """The one file or, of several captures as `runs/*.mcap` gives them, the one written last."""
    if len(files) == 1:
        return files[0]
    captures = [file for file in files if file.suffix == ".mcap"]
    if len(captures) < len(files):
        raise UsageError("give one file, or only captures (*.mcap)")
    try:
        newest = max(captures, key=lambda file: (file.stat().st_mtime, file.name))
    except OSError as error:
        raise UsageError(f"cannot read {error.filename}: {error.strerror}") from error
    print(f"vimp-tui: of {len(files)} captures, {sanitize(newest)} is the newest", file=sys.stderr)
    return newest


def _refuse_replacing(output: _Named, inputs: list[_Named]) -> None:
    if output.parameter in _FOLDERS:
        return
    for each in inputs:
        # A baseline is read before the run, and its result may become the next run's baseline.
        rolling = (each.parameter, output.parameter) == ("baseline", "json_file")
        if not rolling and same_file(output.path, each.path):
            problem = f"{output.label} would overwrite {each.path}, which this command reads"
            raise UsageError(f"{problem}; give another name")
    target = real_path(output.path)
    if output.parameter in _REPORTS and target.name.endswith(_NOT_REPORTS) and _is_file(target):
        problem = f"{output.label} would overwrite {output.path}, which is not a report"
        raise UsageError(f"{problem}; give another name")


def _paths() -> Iterator[_Named]:
    context = click.get_current_context()
    if log_file := getattr(context.obj, "file", None):
        yield _Named("log", "--log", log_file.path)
    if profile := context.meta.get("profile_file"):
        yield _Named("profile", "--profile", Path(profile))
    for parameter in context.command.params:
        name = parameter.name or ""
        given = context.params.get(name)
        for value in given if isinstance(given, tuple) else [given]:
            if isinstance(value, Path) or (value and name in _FILES):
                yield _Named(name, parameter.opts[0], Path(value))
                yield from (_Named(name, "", path) for path in _named_by(name, Path(value)))
            elif value and name in _TEXT_INPUTS:
                yield from (_Named(name, "", path) for path in _files_meant(value, Path()))


def _named_by(parameter: str, path: Path) -> Iterator[Path]:
    """The further inputs that a plan or a game's folder brings."""
    if parameter == "game":
        yield from (path / "dist" / "manifest.json", path / "package.json")
    elif parameter == "plan" and _is_file(path):
        with suppress(UsageError):  # the command itself says what is wrong with the plan
            for text in _texts(read_toml(path, object)):
                yield from _files_meant(text, path.parent)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _files_meant(text: str, folder: Path) -> Iterator[Path]:
    """The file that `text` names, if there is one, with or without a bot's class and weight."""
    for name in dict.fromkeys([text, re.sub(r"(:\w+)?(=[\d.]+)?$", "", text)]):
        with suppress(RuntimeError):  # `~` and a name that is no user's
            if _is_file(path := folder / Path(name).expanduser()):
                yield path


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # such as a name that is too long
        return False
