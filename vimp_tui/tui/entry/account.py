"""Whether a person is signed in to a lobby, and with which token."""

from contextlib import suppress

from vimp_tui.errors import JoinError, UsageError
from vimp_tui.guest import Joiner
from vimp_tui.lobby import keychain
from vimp_tui.lobby.token_claims import read_claims
from vimp_tui.text import sanitize


class Account:
    """A person's standing with one server. Call `look_up` first."""

    def __init__(self, joiner: Joiner) -> None:
        self.origin = joiner.server.origin
        self.token: str | None = None
        self._joiner = joiner
        self._why_none = "You are not signed in"

    async def look_up(self, name: str) -> None:
        """Finds the token as every command does. One that cannot be used becomes `problem`."""
        try:
            self.token = await self._joiner.tokens.choose(name)
        except JoinError as error:
            if self._joiner.tokens.has_dev_login:
                raise
            self._why_none = f"You are not signed in: {error}"
            if error.cause != "token":
                return
        if self.problem:  # an old token in VIMP_TOKEN must not hide the one from a sign-in
            with suppress(UsageError):
                self.token = await keychain.read_token(self.origin) or self.token

    @property
    def can_sign_in(self) -> bool:
        return self._joiner.server.needs_token and not self._joiner.tokens.has_dev_login

    @property
    def nick(self) -> str:
        """Empty unless the person is signed in."""
        if not self.token or self.problem:
            return ""
        return sanitize(read_claims(self.token).nick or "", 32)

    @property
    def problem(self) -> str:
        """Why the person has to sign in, if they do. A token can expire at any moment."""
        if not self.can_sign_in:
            return ""
        if not self.token:
            return self._why_none
        claims = read_claims(self.token)
        return f"Your token {keychain.lifetime(claims)}" if claims.expired else ""

    async def sign_in(self, token: str) -> str:
        """Gives a sentence that says where the token is kept."""
        self.token = token
        try:
            file = await keychain.keep_token(self.origin, token)
        except UsageError as error:
            return f"Your token is not kept for next time: {error}"
        return f"Your token is kept. {keychain.where_kept(file)}"

    async def sign_out(self) -> None:
        await keychain.forget_token(self.origin)
        self.token, self._why_none = None, "You are not signed in"

    def refused(self) -> None:
        """Notes that a host has not accepted the token, unless its end date says why."""
        if not self.problem:
            self.token, self._why_none = None, "The room's host did not accept your token"
