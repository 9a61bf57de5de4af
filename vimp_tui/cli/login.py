"""The `login` command, which keeps a lobby's token for the other commands."""

import sys
from getpass import getpass
from typing import TYPE_CHECKING

import asyncclick as click

from vimp_tui.cli.shared_options import Access, access_options
from vimp_tui.errors import JoinError, UsageError

if TYPE_CHECKING:
    from yarl import URL


@click.command()
@click.argument("target")
@click.option("--name", help="The nick to get a token for, with --dev-login.")
@click.option("--status", is_flag=True, help="Only say whose token is kept, and until when.")
@click.option("--forget", is_flag=True, help="Remove the kept token.")
@access_options
async def login(target: str, name: str | None, status: bool, forget: bool, access: Access) -> None:
    """Keep a lobby's token, so that you are signed in.

    The token is asked for, or read from standard input. It is kept in the system keyring or, where
    there is none, in a file that only you can read.
    """
    from vimp_tui.lobby import keychain
    from vimp_tui.lobby.pasted_token import describe, token_in
    from vimp_tui.lobby.token_choice import environment_token

    if status and forget:
        raise UsageError("give --status or --forget, not both")
    if status or forget:
        return await (_forget(target) if forget else _status(target))
    if bool(access.dev_login) != bool(name):
        raise UsageError("--dev-login and --name go together; give both or neither")
    async with access.open(target) as server:
        origin = server.origin
        if server.dedicated:
            print(f"{origin} is a dedicated server, which needs no token.")
            return None
        kept = await keychain.read_token(origin)  # before anyone goes to fetch a token in vain
        given = await server.dev_login(access.dev_login, name) if access.dev_login and name else ""
    linked = target if "token=" in target.lower() else ""
    given = given or linked or access.token or environment_token() or _ask(origin, kept)
    try:
        token = token_in(given)
    except UsageError as error:
        raise UsageError(f"{error}; {_how_to_find(origin)}", error.cause) from None
    file = await keychain.keep_token(origin, token)
    print(f"Kept. {describe(origin, token)}\n{keychain.where_kept(file)}")
    return None


def _ask(origin: "URL", kept: str | None) -> str:
    from vimp_tui.lobby.pasted_token import MAX_PASTE, describe

    if not sys.stdin.isatty():
        return sys.stdin.buffer.read(MAX_PASTE).decode(errors="replace")
    if kept:
        print(describe(origin, kept))
    print(f"To find a token, {_how_to_find(origin)}")
    try:
        return getpass("Paste it here (it stays hidden): ")
    except EOFError:
        return ""


def _how_to_find(origin: "URL") -> str:
    from vimp_tui.lobby.pasted_token import COPY_COMMAND

    return f"sign in at {origin} in a browser, open its console (F12) and run {COPY_COMMAND}"


def _origins(target: str) -> list["URL"]:
    """Without asking the lobby, which may be gone, `host:port` can mean either scheme."""
    from vimp_tui.lobby.target import parse_target

    parsed = parse_target(target)
    if parsed.scheme_given:
        return [parsed.origin]
    return [parsed.origin, parsed.origin.with_scheme("http")]


async def _status(target: str) -> None:
    from vimp_tui.lobby.keychain import read_token
    from vimp_tui.lobby.pasted_token import describe
    from vimp_tui.lobby.token_claims import read_claims

    origins = _origins(target)
    for origin in origins:
        if token := await read_token(origin):
            if read_claims(token).expired:
                again = f"Run `vimp-tui login {origin}`."
                raise JoinError(f"{describe(origin, token)} {again}", "token")
            print(describe(origin, token))
            return
    raise JoinError(f"no token is kept for {origins[0]}; run `vimp-tui login`", "token")


async def _forget(target: str) -> None:
    from vimp_tui.lobby.keychain import forget_token

    origins = _origins(target)
    forgotten = [origin for origin in origins if await forget_token(origin)]
    for origin in forgotten:
        print(f"Forgot the token for {origin}.")
    if not forgotten:
        print(f"No token was kept for {origins[0]}.")
