"""The options that several commands share, and the way from them to a server."""

import functools
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import asyncclick as click

from vimp_tui.cli.path_conflicts import guard_outputs

if TYPE_CHECKING:
    from vimp_tui.guest import Joiner
    from vimp_tui.lobby.client import ServerClient
    from vimp_tui.world.profile import Profile

Command = Callable[..., Awaitable[int | None]]


@dataclass(frozen=True)
class Access:
    """The options that say which certificates to trust, and which token to use."""

    ca: Path | None = None
    insecure: bool = False
    token: str | None = field(default=None, repr=False)
    dev_login: str | None = field(default=None, repr=False)  # it may hold a password

    def open(self, target: str) -> AbstractAsyncContextManager["ServerClient"]:
        """Opens the server for a command that joins no room."""
        from vimp_tui.lobby.client import open_server

        return open_server(target, ca=self.ca, insecure=self.insecure)

    @asynccontextmanager
    async def joiner(self, target: str | None, **practice: Any) -> AsyncIterator["Joiner"]:
        """With no target, starts a practice room with these options for as long as it is open."""
        from vimp_tui.guest import Joiner

        async with AsyncExitStack() as stack:
            if target is None:
                from vimp_tui.practice import practice_room

                target = (await stack.enter_async_context(practice_room(**practice))).url
            async with Joiner.open(target, **asdict(self)) as joiner:
                yield joiner


def trust_options(command: Command) -> Command:
    """Adds `--ca` and `--insecure`, which reach the command as `access`."""

    @click.option(
        "--ca",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Trust this CA or self-signed certificate.",
    )
    @click.option("--insecure", is_flag=True, help="Do not verify the server's certificate.")
    @functools.wraps(command)
    async def with_access(**options: Any) -> int | None:
        given = {
            each.name: options.pop(each.name) for each in fields(Access) if each.name in options
        }
        return await command(access=Access(**given), **options)

    return with_access


def access_options(command: Command) -> Command:
    """Like `trust_options`, with `--token` and `--dev-login`."""
    token = click.option(
        "--token", metavar="TOKEN", help="A lobby token. [default: VIMP_TOKEN, or that of `login`]"
    )
    dev_login = click.option(
        "--dev-login", metavar="AUTH_URL", help="Get tokens from a development auth service."
    )
    return token(dev_login(trust_options(command)))


def _read_profile(context: click.Context, option: click.Parameter, value: str | None) -> Any:
    if value is None:
        return None
    from vimp_tui.world.profile import INFERRED, read_profile

    context.meta["profile_file"] = value
    profile: Profile = INFERRED if value == "infer" else read_profile(Path(value))
    return profile


target_argument = click.argument("target", required=False)
room_option = click.option("--room", metavar="ID", help="The room to join. [default: the emptiest]")
team_option = click.option("--team", help="The team to join.")
profile_option = click.option(
    "--profile",
    metavar="FILE|infer",
    callback=_read_profile,
    help="Use this profile for the game, or infer one.",
)


def json_option(command: Command) -> Command:
    """Adds `--json`, and guards every output of the command."""
    option = click.option(
        "--json",
        "json_file",
        metavar="FILE",
        help="Write the result as JSON; - is standard output.",
    )
    return option(guard_outputs(command))
