"""The `user:password@` of an address, for HTTP basic authentication."""

import base64
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes

from yarl import URL

from vimp_tui.util.redaction import keep_secret


@dataclass(frozen=True)
class Credentials:
    """A user and a password, as the value of an `Authorization` header. No repr shows them."""

    header: str = field(repr=False)


def credentials_in(url: URL) -> Credentials | None:
    if not (url.raw_user or url.raw_password):
        return None
    pair = unquote_to_bytes(f"{url.raw_user or ''}:{url.raw_password or ''}")
    encoded = base64.b64encode(pair).decode()
    keep_secret(encoded)
    return Credentials(f"Basic {encoded}")
