"""The options `-v` and `--log`, which every command takes, and the log of one command."""

import contextlib
import logging
import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Self

import asyncclick as click

from vimp_tui.errors import UsageError
from vimp_tui.text import sanitize
from vimp_tui.util.crash_reports import Crashes
from vimp_tui.util.logs import Console, LogFile, logging_to
from vimp_tui.util.redaction import keep_secret

log = logging.getLogger(__name__)


class CommandLog:
    """Routes one command's records as its options ask, and keeps its crashes."""

    def __init__(self) -> None:
        self.file: LogFile | None = None
        self.crashes = Crashes()
        self._console = Console()
        self._verbosity = 0
        self._routing = contextlib.ExitStack()

    def __enter__(self) -> Self:
        keep_secret(os.environ.get("VIMP_TOKEN"))
        self._route()
        return self

    def __exit__(self, *exception: object) -> None:
        self._routing.close()
        if self.file:
            self.file.close()

    def add_verbosity(self, count: int) -> None:
        self._verbosity += count
        self._route()

    def write_to(self, path: Path) -> None:
        if self.file:
            raise UsageError("--log is given twice; give it once")
        if path == Path("-"):
            raise UsageError("--log takes a file; -v prints the log on standard error")
        self.file = LogFile(path)
        self._route()
        log.info("%s", _versions())

    def account_of_crash(self) -> str | None:
        """If the command crashed, saves the traceback and gives the line that says where it is."""
        if not self.crashes.first:
            return None
        path = self.file.path if self.file and not self.file.error else None
        path = path or self.crashes.save(_versions())
        if not path:
            print(*self.crashes.texts, sep="\n", file=sys.stderr)
        return (
            f"this is a bug in vimp-tui, not in your game or your input: "
            f"{sanitize(self.crashes.first, 200)}. Please report it; the traceback is "
            + (f"in {path}" if path else "above")
        )

    def _route(self) -> None:
        level = logging.DEBUG if self._verbosity > 1 else logging.INFO
        self._console.setLevel(level if self._verbosity else logging.CRITICAL)
        handlers: list[logging.Handler] = [self.crashes, self._console]
        if self.file:
            handlers.append(self.file)
        self._routing.close()
        wanted = level if self._verbosity or self.file else logging.ERROR
        self._routing.enter_context(logging_to(handlers, wanted))


def add_log_options(command: click.Command) -> None:
    """Gives the options to a command, and to the commands of a group."""
    if _VERBOSE not in command.params:
        command.params += [_VERBOSE, _LOG]
        for each in command.commands.values() if isinstance(command, click.Group) else ():
            add_log_options(each)


def _on_verbose(context: click.Context, option: click.Parameter, count: int) -> None:
    if count and not context.resilient_parsing:
        context.obj.add_verbosity(count)


def _on_log(context: click.Context, option: click.Parameter, path: Path | None) -> None:
    if path and not context.resilient_parsing:
        context.obj.write_to(path)


def _versions() -> str:
    python = platform.python_version()
    return f"vimp-tui {version('vimp-tui')}, Python {python}, {platform.platform()}"


_VERBOSE = click.Option(
    ["-v", "--verbose"],
    count=True,
    is_eager=True,
    expose_value=False,
    callback=_on_verbose,
    help="Log each step on standard error; -vv adds detail.",
)
_LOG = click.Option(
    ["--log"],
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    is_eager=True,
    expose_value=False,
    callback=_on_log,
    help="Add the log to this file.",
)
