"""Describes an exception from a bot or a check in terms of the files that its author wrote."""

import ast
import itertools
import linecache
import re
import sysconfig
import traceback
from pathlib import Path

from vimp_tui.errors import UsageError, unknown_name
from vimp_tui.text import sanitize

MAX_LINES = 20

_PACKAGE = Path(__file__).parent.parent
_OURS = tuple(str(_PACKAGE / name) for name in ("bot", "checks", "guest", "protocol", "world"))
_LIBRARIES = (*_OURS, sysconfig.get_path("stdlib"), "<frozen ")


class TriggerError(UsageError):
    """An error in a running trigger. Its `place` is in a JSON file, which has no stack frames."""

    def __init__(self, message: str, place: str) -> None:
        super().__init__(message)
        self.place = place


def describe(error: BaseException) -> str:
    """One line: where in the author's code, and what."""
    if isinstance(error, TriggerError):
        return sanitize(f"{error.place}: {error}", 1000)
    lines = traceback.TracebackException.from_exception(error).format_exception_only()
    # A SyntaxError begins with its source, indented, and notes may follow the message.
    what = next(line for line in lines if not line.startswith(" "))
    what = what.strip()
    if type(error).__module__.startswith("vimp_tui."):  # which module is no help to an author
        what = what.removeprefix(f"{type(error).__module__}.")
    if isinstance(error, AssertionError) and not error.args:
        what += _failed_assert(error)
    if isinstance(error, AttributeError) and _is_ours(type(error.obj)):
        names = [name for name in dir(error.obj) if not name.startswith("_")]
        hint = unknown_name("attribute", error.name, names)
        what = f"AttributeError: {type(error.obj).__name__}: {hint}"
    return sanitize(f"{where}: {what}" if (where := place(error)) else what, 1000)


def place(error: BaseException) -> str:
    """The file and line of the author's code that ran last, or "" if none of it ran."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}:{error.lineno}"
    stack = _stack(error)
    theirs = [each for each in stack if not each.filename.startswith(_LIBRARIES)]
    theirs = theirs or [each for each in stack if not each.filename.startswith(_OURS)]
    if not theirs:
        return ""
    # The bot's helpers are in its folder. Installed libraries may be too, in a virtual environment.
    first = theirs[0]
    folder = str(Path(first.filename).parent)
    near = [
        each
        for each in theirs
        if each.filename.startswith(folder) and "site-packages" not in each.filename[len(folder) :]
    ]
    last = (near or [first])[-1]
    return f"{last.filename}:{last.lineno}"


def traceback_lines(error: BaseException) -> list[str]:
    """The calls from the bot's own code inward, each with its source line."""
    if isinstance(error, TriggerError):
        return [sanitize(error.place)]
    stack = _stack(error)
    shown = list(itertools.dropwhile(lambda each: each.filename.startswith(_OURS), stack)) or stack
    return [
        sanitize(f"{each.filename}:{each.lineno} in {each.name}: {each.line or ''}".rstrip(": "))
        for each in shown[-MAX_LINES:]
    ]


def source_line(traceback_line: str) -> str:
    """One of `traceback_lines` without its file and line number, which an edit would change."""
    return re.sub(r"^.*?:\d+ in ", "", traceback_line)


def _is_ours(kind: type) -> bool:
    """Whether it is a class of the API that does not explain a missing attribute by itself."""
    return kind.__module__.startswith("vimp_tui.") and not hasattr(kind, "__getattr__")


def _failed_assert(error: AssertionError) -> str:
    """`: assert x == 1`, also for a statement of several lines, or "" with no source."""
    last = _stack(error)[-1]
    try:
        tree = ast.parse("".join(linecache.getlines(last.filename)))
    except SyntaxError:  # the file was edited during the run
        return ""
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) and last.lineno in _line_numbers(node):
            return f": {ast.unparse(node)}"
    return ""


def _line_numbers(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _stack(error: BaseException) -> traceback.StackSummary:
    return traceback.extract_tb(error.__traceback__)
