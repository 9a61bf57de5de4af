"""The one rule for which token a guest uses."""

import logging
import os

from vimp_tui.lobby.client import ServerClient
from vimp_tui.lobby.keychain import stored_token
from vimp_tui.util.redaction import keep_secret

log = logging.getLogger(__name__)


async def choose_token(
    server: ServerClient, name: str, *, token: str | None = None, dev_login: str | None = None
) -> str | None:
    """The first of: one for `name` from `dev_login`, `token`, VIMP_TOKEN, the one `login` kept.

    A dedicated server gets none, since it is not the lobby that a token is for. The last two are
    not looked up for a practice lobby that needs no token.
    """
    given = await given_token(server, name, token, dev_login)
    if given or not server.needs_token:
        return given
    if from_environment := environment_token():
        log.info("using the token in VIMP_TOKEN for %s", server.origin)
        return from_environment
    return await stored_token(server.origin)


async def given_token(
    server: ServerClient, name: str, token: str | None, dev_login: str | None
) -> str | None:
    """The rule without its look-ups, which a swarm makes once for all its workers."""
    if server.dedicated:
        return None
    return await server.dev_login(dev_login, name) if dev_login else _unquoted(token)


def environment_token() -> str | None:
    return _unquoted(os.environ.get("VIMP_TOKEN"))


def _unquoted(token: str | None) -> str | None:
    """A browser's console shows a token in quotes, which get copied with it."""
    token = (token or "").strip().strip("\"'")
    keep_secret(token)
    return token or None
