"""The `vimp-tui` command: arguments in, an exit code out.

Each command is the function of its own name in the module of that name. It returns its exit code,
or None for 0, or raises a `VimpError`.
"""

import asyncio
import errno
import sys
from importlib import import_module

import asyncclick as click

from vimp_tui.errors import UsageError, VimpError
from vimp_tui.streams import flush_or_discard
from vimp_tui.swarm.loop import new_loop
from vimp_tui.text import plain

INTERRUPTED = 130

COMMANDS = (
    *("play", "rooms", "login", "swarm", "replay"),
    *("scenario", "profile", "doctor", "practice"),
)


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="vimp-tui", prog_name="vimp-tui")
def cli() -> None:
    """Play VIMP games in a terminal, soak their servers with bots, and record what happens."""


async def run(arguments: list[str]) -> int:
    try:
        code = await cli.main(arguments, prog_name="vimp-tui", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        print(error.format_message())
        return UsageError.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "vimp-tui"
        return _fail(f"{error.format_message()} See `{command} --help`.", error.exit_code)
    except click.ClickException as error:
        return _fail(error.format_message(), UsageError.exit_code)
    except VimpError as error:
        return _fail(str(error), error.exit_code)
    return code or 0


def _fail(message: str, code: int) -> int:
    print(f"vimp-tui: {plain(message, 1200)}", file=sys.stderr)
    return code


def _new_loop() -> asyncio.AbstractEventLoop:
    return new_loop() if sys.argv[1:2] == ["swarm"] else asyncio.new_event_loop()


def main() -> None:
    try:
        with asyncio.Runner(loop_factory=_new_loop) as runner:
            code = runner.run(run(sys.argv[1:]))
        sys.stdout.flush()
    except (KeyboardInterrupt, click.Abort):
        code = INTERRUPTED
    except BrokenPipeError:
        code = 1
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        code = _fail(f"cannot write the output: {error.strerror}", UsageError.exit_code)
    flush_or_discard(sys.stdout)
    flush_or_discard(sys.stderr)
    sys.exit(code)
