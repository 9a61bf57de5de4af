"""The `vimp-tui` command: arguments in, an exit code out.

Each command is the function of its own name in the module of that name. It returns its exit code,
or None for 0, or raises a `VimpError`. Any other exception is a fault of ours.
"""

import asyncio
import contextlib
import errno
import gc
import io
import itertools
import logging
import sys
from collections.abc import Sequence
from importlib import import_module

import asyncclick as click

from vimp_tui.cli.log_options import CommandLog, add_log_options
from vimp_tui.cli.misplaced_tokens import refuse_stray_tokens
from vimp_tui.errors import UsageError, VimpError
from vimp_tui.text import unquoted
from vimp_tui.util import crash_reports
from vimp_tui.util.address_space_limit import OutOfMemory, is_out_of_memory, save_address_space
from vimp_tui.util.closed_stdout import flush_or_discard
from vimp_tui.util.logs import safe_line
from vimp_tui.util.redaction import keep_secret
from vimp_tui.util.signals import INTERRUPTED
from vimp_tui.util.uvloop_factory import new_loop

log = logging.getLogger(__name__)

COMMANDS = (
    *("play", "rooms", "login", "swarm", "fuzz", "compare", "replay"),
    *("scenario", "profile", "doctor", "serve", "practice"),
)


class _Commands(click.Group):
    """A group of commands that imports only the one that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        add_log_options(command)
        return command


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="vimp-tui", prog_name="vimp-tui")
@click.pass_context
async def cli(context: click.Context) -> int | None:
    """Play VIMP games in a terminal, soak their servers with bots, and record what happens.

    With no command, on a terminal, it opens the home screen.
    """
    if context.invoked_subcommand:
        return None
    from vimp_tui.tui.terminal.capabilities import has_terminal

    if not has_terminal():
        raise click.exceptions.NoArgsIsHelpError(context)
    from vimp_tui.cli.play import home

    return await home()


add_log_options(cli)


async def run(arguments: list[str], *, collect_garbage: bool = False) -> int:
    """Runs one command. A task that failed unseen may be reported only if garbage is collected."""
    _keep_tokens_secret(arguments)
    code = INTERRUPTED
    with CommandLog() as command_log, crash_reports.catching_strays():
        try:
            code = await _run(arguments, command_log)
        except asyncio.CancelledError:  # Ctrl-C, which is the only way to end some commands
            if not command_log.crashes.first:
                raise
        except Exception as error:
            if is_out_of_memory(error):
                code = _fail(str(OutOfMemory()), OutOfMemory.exit_code)
            else:
                crash_reports.report_crash(error, "the command")
        if collect_garbage:
            gc.collect()
        if (file := command_log.file) and file.error:
            _say(f"the log {file.path} is incomplete: {file.error.strerror}")
        if account := command_log.account_of_crash():
            code = _fail(account, crash_reports.EXIT_CODE)
        log.info("exit code %d", code)
    return code


async def _run(arguments: list[str], command_log: CommandLog) -> int:
    try:
        refuse_stray_tokens(arguments)
        code = await cli.main(
            arguments, prog_name="vimp-tui", standalone_mode=False, obj=command_log
        )
    except click.exceptions.NoArgsIsHelpError as error:
        print(error.format_message())
        return UsageError.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "vimp-tui"
        return _fail(f"{error.format_message()} See `{command} --help`.", error.exit_code)
    except click.ClickException as error:
        return _fail(error.format_message(), UsageError.exit_code)
    except click.Abort as error:
        if isinstance(error.__cause__, EOFError):  # click takes any such for a user's Ctrl-D
            raise error.__cause__ from None
        return INTERRUPTED
    except VimpError as error:
        log.debug("the command failed here", exc_info=error)
        return _fail(str(error), error.exit_code, error.details)
    except OSError as error:
        if error.errno == errno.EMFILE:
            return _fail("too many open files; raise `ulimit -n`", UsageError.exit_code)
        return _output_failed(error)
    return code or 0


def _keep_tokens_secret(arguments: list[str]) -> None:
    for before, argument in itertools.pairwise(["", *arguments]):
        if before == "--token" or argument.startswith("--token="):
            keep_secret(unquoted(argument.removeprefix("--token=")))


def _output_failed(error: OSError) -> int:
    """The exit code if the reader has gone or the disk is full. Raises any other error again."""
    if isinstance(error, BrokenPipeError):
        return 1
    if error.errno not in (errno.ENOSPC, errno.EDQUOT):
        raise error
    flush_or_discard(sys.stdout)
    return _fail(f"cannot write the output: {error.strerror}", UsageError.exit_code)


def _fail(message: str, code: int, details: Sequence[str] = ()) -> int:
    log.info("failed: %s", message)
    _say(message, details)
    return code


def _say(message: str, details: Sequence[str] = ()) -> None:
    with contextlib.suppress(OSError):  # the exit code still tells
        print(
            f"vimp-tui: {safe_line(message)}", *map(safe_line, details), sep="\n  ", file=sys.stderr
        )


def _new_loop() -> asyncio.AbstractEventLoop:
    command = next((word for word in sys.argv[1:] if word in COMMANDS), None)
    return new_loop() if command == "swarm" else asyncio.new_event_loop()


def main() -> None:
    save_address_space()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a player's name may not fit the locale
        sys.stdout.reconfigure(errors="replace")
    try:
        with asyncio.Runner(loop_factory=_new_loop) as runner:
            code = runner.run(run(sys.argv[1:], collect_garbage=True))
        if sys.stdout:
            sys.stdout.flush()
    except KeyboardInterrupt:
        code = INTERRUPTED
    except OSError as error:
        code = _output_failed(error)
    flush_or_discard(sys.stdout)
    flush_or_discard(sys.stderr)
    sys.exit(code)
