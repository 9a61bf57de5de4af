"""Loads a user's own checks: the functions named `check_*` in Python files."""

import inspect
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from vimp_tui.bot.folder_imports import name_in_folder
from vimp_tui.bot.loader import WAITING_KINDS, run_module
from vimp_tui.errors import UsageError
from vimp_tui.text import sanitize

log = logging.getLogger(__name__)

PREFIX = "check_"


@dataclass(frozen=True, eq=False)
class UserCheck:
    """One function of a user's file. `title` is the first line of its docstring, if it has one."""

    name: str
    title: str
    path: Path
    function: Callable[[Any], object]


def load_checks(paths: Iterable[str | Path]) -> list[UserCheck]:
    """The checks of all the files. Raises `UsageError` for one that could not run or has none."""
    checks: dict[str, UserCheck] = {}
    for path in paths:
        for check in _checks_in(Path(path).expanduser()):
            first = checks.setdefault(check.name, check)
            if first.function is not check.function:
                raise UsageError(
                    f"{first.path} and {check.path} both have a {check.name}; rename one of them"
                )
    return list(checks.values())


def _checks_in(path: Path) -> list[UserCheck]:
    module = run_module(path, "the checks")
    checks = []
    for name, function in vars(module).items():
        if name.startswith(PREFIX) and callable(function) and not _is_library(function, module):
            _require_usable(function, f"{path}: `{name}`")
            docstring = inspect.getdoc(function) if inspect.isroutine(function) else None
            title = sanitize((docstring or "").partition("\n")[0], 200)
            checks.append(UserCheck(name, title, path, function))
    if not checks:
        raise UsageError(
            f"{path} has no check; write a function such as `def {PREFIX}speed(room):` "
            "at the top level of the file"
        )
    log.debug("loaded %s from %s", ", ".join(check.name for check in checks), path)
    return checks


def _is_library(function: Callable[..., object], module: ModuleType) -> bool:
    """Whether it was imported from outside the file's folder, as `subprocess.check_call` is."""
    if not inspect.isroutine(function) or not getattr(function, "__name__", "").startswith(PREFIX):
        return False  # made in this file, by a decorator or `functools.partial`
    home = str(function.__module__)
    file = getattr(inspect.getmodule(function), "__file__", None) or ""
    is_beside = (
        name_in_folder(home) != home or Path(file).parent == Path(str(module.__file__)).parent
    )
    return home != module.__name__ and not is_beside


def _require_usable(function: Callable[..., object], place: str) -> None:
    """Refuses the errors that would otherwise make a check that silently checks nothing."""
    if any(is_kind(function) for is_kind in WAITING_KINDS):
        raise UsageError(
            f"{place} cannot use `async` or `yield`; it is called once a frame, "
            "and can keep what it needs in `room.state`"
        )
    try:
        inspect.signature(function).bind("room")
    except TypeError:
        raise UsageError(
            f"{place} must take one argument, `room`; "
            f"if it is not a check, give it a name that does not begin with {PREFIX}"
        ) from None
