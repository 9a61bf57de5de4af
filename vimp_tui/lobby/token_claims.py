"""The reader of a lobby token's claims. It checks no signature, which only the host can."""

import base64
import time

import msgspec


class Claims(msgspec.Struct, frozen=True):
    """The nick in a token, and when the token expires, in Unix time."""

    nick: str | None = None
    exp: float | None = None

    @property
    def expired(self) -> bool:
        return self.exp is not None and self.exp <= time.time()


def read_claims(token: str) -> Claims:
    """Empty for a token that is not a JWT."""
    try:
        return msgspec.json.decode(
            base64.urlsafe_b64decode(token.split(".")[1] + "=="), type=Claims
        )
    except (IndexError, ValueError, msgspec.DecodeError):
        return Claims()
