"""The one rule for which token a guest uses."""

import logging
import os

from vimp_tui.lobby.client import ServerClient
from vimp_tui.lobby.keychain import stored_token
from vimp_tui.text import unquoted
from vimp_tui.util.redaction import keep_secret

log = logging.getLogger(__name__)


class TokenChooser:
    """The source of tokens for the guests of one server.

    A guest gets the first of: one from `dev_login`, its own, `token`, VIMP_TOKEN, and the one that
    `login` kept. The last two are looked up once, and only with `look_up` and for a lobby that
    needs a token. A dedicated server gets none, since it is not the lobby that a token is for.
    """

    def __init__(
        self,
        server: ServerClient,
        token: str | None = None,
        dev_login: str | None = None,
        look_up: bool = True,
    ) -> None:
        self._server = server
        self._token = _unquoted(token)
        self._dev_login = dev_login
        self._may_look_up = look_up and server.needs_token

    @property
    def has_dev_login(self) -> bool:
        return bool(self._dev_login)

    async def choose(self, name: str, own: str | None = None) -> str | None:
        if self._server.dedicated:
            return None
        if self._dev_login:
            return await self._server.dev_login(self._dev_login, name)
        if given := _unquoted(own) or self._token:
            return given
        if self._may_look_up:
            self._token = await self._look_up()
            self._may_look_up = False
        return self._token

    async def _look_up(self) -> str | None:
        if token := environment_token():
            log.info("using the token in VIMP_TOKEN for %s", self._server.origin)
            return token
        return await stored_token(self._server.origin)


def environment_token() -> str | None:
    return _unquoted(os.environ.get("VIMP_TOKEN"))


def _unquoted(token: str | None) -> str | None:
    """A browser's console shows a token in quotes, which get copied with it."""
    token = unquoted(token or "")
    keep_secret(token)
    return token or None
