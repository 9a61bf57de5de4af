"""The store of tokens, each under its lobby's scheme, host and port.

They are in the system keyring or, where there is none, in files.
"""

import asyncio
import contextlib
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextvars import ContextVar
from datetime import datetime
from pathlib import Path

from yarl import URL

from vimp_tui.errors import JoinError, UsageError
from vimp_tui.lobby import token_files
from vimp_tui.lobby.token_claims import Claims, read_claims
from vimp_tui.util.redaction import keep_secret

log = logging.getLogger(__name__)

SERVICE = "vimp-tui"
# A locked keyring asks for its password, perhaps on a screen that nobody sees.
NOTICE_AFTER_S = 2
UNLOCK_WAIT_S = 15
NOTICE = "waiting for the system keyring; unlock it if it asks"

_ADVICE = "or put the token in VIMP_TOKEN"
_show_notice: ContextVar[Callable[[str], object] | None] = ContextVar("show_notice", default=None)


@contextlib.contextmanager
def keyring_notice_to(show: Callable[[str], object]) -> Iterator[None]:
    """For a full-screen app, which hides standard error: gives it the notice of a long wait."""
    previous = _show_notice.set(show)
    try:
        yield
    finally:
        _show_notice.reset(previous)


async def stored_token(origin: URL) -> str | None:
    """The token that `login` kept for exactly this origin; None if there is none.

    An expired token, or a keyring that is locked or broken, is a `JoinError`.
    """
    try:
        token = await read_token(origin)
    except UsageError as error:
        raise JoinError(f"cannot look up the token for {origin}: {error}", error.cause) from error
    keep_secret(token)
    if token and (claims := read_claims(token)).expired:
        raise JoinError(
            f"the token kept for {origin} {lifetime(claims)}; run `vimp-tui login {origin}`",
            "token",
        )
    log.info("%s token is kept for %s", "a" if token else "no", origin)
    return token


async def read_token(origin: URL) -> str | None:
    """Of two, the one that lasts longer: a user may have a keyring at the desk but not over SSH."""
    kept = filter(None, (await _call_keyring("get_password", origin), token_files.read(origin)))
    return max(kept, key=lambda token: read_claims(token).exp or 0, default=None)


async def keep_token(origin: URL, token: str) -> Path | None:
    """Gives the file that it is in, or None if it is in the keyring."""
    await _call_keyring("set_password", origin, token)
    # A keyring that has been disabled takes anything and keeps nothing.
    if await _call_keyring("get_password", origin) != token:
        return token_files.write(origin, token)
    token_files.remove(origin)
    return None


async def forget_token(origin: URL) -> bool:
    """False if there was none."""
    was_in_file = token_files.remove(origin)
    if await _call_keyring("get_password", origin) is None:
        return was_in_file
    await _call_keyring("delete_password", origin)
    return True


def where_kept(file: Path | None) -> str:
    """The sentence for what `keep_token` gave."""
    if file is None:
        return "It is in the system keyring."
    return f"There is no system keyring, so it is in {file}, which only you can read."


def lifetime(claims: Claims) -> str:
    """Such as `expires at 2026-01-02 15:04`, in local time."""
    verb = "expired" if claims.expired else "expires"
    with contextlib.suppress(OverflowError, OSError, ValueError):
        if claims.exp is not None:
            return f"{verb} at {datetime.fromtimestamp(claims.exp):%Y-%m-%d %H:%M}"
    return "has expired" if claims.expired else "has no end date"


async def _call_keyring(function: str, origin: URL, *arguments: str) -> str | None:
    """Calls it in a daemon thread, since a call that never returns must not hold up our exit.

    Gives None where there is no keyring.
    """
    import keyring
    from keyring.errors import NoKeyringError

    outcome: Future[str | None] = Future()
    outcome.set_running_or_notify_cancel()

    def call() -> None:
        try:
            answer = getattr(keyring, function)(SERVICE, str(origin.origin()), *arguments)
        # With the second, the keyring's settings are in a home that is not ours.
        except (NoKeyringError, PermissionError) as error:
            log.debug("there is no keyring: %s", type(error).__name__)
            outcome.set_result(None)
        except Exception as error:  # each backend has failures of its own
            log.debug("the keyring's %s failed: %s", function, type(error).__name__)
            outcome.set_exception(_explain(error))
        else:
            outcome.set_result(answer)

    threading.Thread(target=call, name="keyring", daemon=True).start()
    notice = asyncio.get_running_loop().call_later(NOTICE_AFTER_S, _ask_to_unlock)
    try:
        return await asyncio.wait_for(asyncio.wrap_future(outcome), UNLOCK_WAIT_S)
    except TimeoutError:
        raise UsageError(
            f"the system keyring did not answer within {UNLOCK_WAIT_S:g} s, so it is probably "
            f"locked; unlock it, {_ADVICE}",
            "keyring",
        ) from None
    finally:
        notice.cancel()


def _ask_to_unlock() -> None:
    """A prompt and not a log record, since the user has to act and may not be showing the log."""
    if show := _show_notice.get():
        show(NOTICE.capitalize())
    else:
        with contextlib.suppress(OSError):
            print(f"vimp-tui: {NOTICE}", file=sys.stderr)


def _explain(error: Exception) -> UsageError:
    """Names only the error's type, because a backend's message may quote the token."""
    from keyring.errors import KeyringLocked

    if isinstance(error, KeyringLocked):
        return UsageError(f"the system keyring is locked; unlock it, {_ADVICE}", "keyring")
    problem = f"the system keyring cannot be used ({type(error).__name__})"
    return UsageError(f"{problem}; unlock or repair it, {_ADVICE}", "keyring")
