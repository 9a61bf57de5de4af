"""Tokens in the system keyring, each under the origin of its lobby: scheme, host and port."""

import asyncio
import contextlib
from collections.abc import Iterator
from datetime import datetime

from yarl import URL

from vimp_tui.errors import JoinError, UsageError
from vimp_tui.net.token import Claims, read_claims

SERVICE = "vimp-tui"


async def stored_token(origin: URL) -> str | None:
    """The token that `login` kept for exactly this origin. An expired one is a `JoinError`."""
    try:
        token = await asyncio.to_thread(read_token, origin)
    except UsageError:  # no keyring, so no token; the host says so if it wants one
        return None
    if token and (claims := read_claims(token)).expired:
        raise JoinError(
            f"the token kept for {origin} {lifetime(claims)}; run `vimp-tui login {origin}`",
            "token",
        )
    return token


def read_token(origin: URL) -> str | None:
    with _keyring_errors():
        import keyring

        return keyring.get_password(SERVICE, _account(origin))


def keep_token(origin: URL, token: str) -> None:
    with _keyring_errors():
        import keyring

        keyring.set_password(SERVICE, _account(origin), token)


def forget_token(origin: URL) -> bool:
    """False if there was none."""
    if read_token(origin) is None:
        return False
    with _keyring_errors():
        import keyring

        keyring.delete_password(SERVICE, _account(origin))
    return True


def lifetime(claims: Claims) -> str:
    """Such as `expires at 2026-01-02 15:04`, in local time."""
    verb = "expired" if claims.expired else "expires"
    with contextlib.suppress(OverflowError, OSError, ValueError):
        if claims.exp is not None:
            return f"{verb} at {datetime.fromtimestamp(claims.exp):%Y-%m-%d %H:%M}"
    return "has expired" if claims.expired else "has no end date"


def _account(origin: URL) -> str:
    return str(origin.origin())


@contextlib.contextmanager
def _keyring_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each backend has failures of its own
        raise UsageError(
            f"the system keyring cannot be used ({type(error).__name__}); unlock or install "
            "one, or put the token in VIMP_TOKEN",
            "keyring",
        ) from error
