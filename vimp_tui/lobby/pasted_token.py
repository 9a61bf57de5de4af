"""Finds a lobby's token in what a person has pasted, and describes it without showing it."""

import re

from yarl import URL

from vimp_tui.errors import UsageError
from vimp_tui.lobby.keychain import lifetime
from vimp_tui.lobby.token_claims import read_claims
from vimp_tui.text import sanitize
from vimp_tui.util.redaction import keep_secret

MAX_PASTE = 16_384
COPY_COMMAND = "copy(localStorage.vimpAuthToken)"  # for the browser's console

_JWT = re.compile(r"(?<![\w-])ey[\w-]+\.[\w-]+\.[\w-]*", re.ASCII)


def token_in(pasted: str) -> str:
    """People paste quotes, `Bearer` or a whole sign-in link around it. Raises `UsageError`."""
    found = _JWT.search(pasted[:MAX_PASTE])
    claims = read_claims(found[0] if found else "")
    if "pendingToken=" in pasted:
        problem = "that link is from before a nick was chosen"
    elif not found or claims.nick is None:
        problem = "that is not a lobby's token" if pasted.strip() else "no token was given"
    elif claims.expired:
        problem = f"that token {lifetime(claims)}"
    else:
        keep_secret(found[0])
        return found[0]
    raise UsageError(problem, "token")


def describe(origin: URL, token: str) -> str:
    claims = read_claims(token)
    return f"The token of {sanitize(claims.nick, 40)} for {origin} {lifetime(claims)}."
