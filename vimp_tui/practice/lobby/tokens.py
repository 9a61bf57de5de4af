"""Issues and checks login tokens.

They have the real auth service's claims, but only the process that signed one accepts it.
"""

import base64
import hmac
import json
import secrets
import time
from functools import cache

LIFETIME = 4 * 3600


@cache
def _secret() -> bytes:
    return secrets.token_bytes(32)


def issue(nick: str, lifetime: float = LIFETIME) -> str:
    now = int(time.time())
    header = {"alg": "HS256", "typ": "JWT"}
    claims = {"sub": nick.lower(), "nick": nick, "iss": "vimp-auth", "iat": now}
    parts = header, {**claims, "exp": now + int(lifetime)}
    body = ".".join(_encode(json.dumps(part).encode()) for part in parts)
    return f"{body}.{_signature(body)}"


def read(token: object) -> str | None:
    """The token's nick, unless it is forged or has expired."""
    body, _, signature = str(token).rpartition(".")
    if not hmac.compare_digest(signature.encode(), _signature(body).encode()):
        return None
    claims = json.loads(base64.urlsafe_b64decode(body.split(".")[1] + "=="))
    return str(claims["nick"]) if claims["exp"] > time.time() else None


def _signature(body: str) -> str:
    return _encode(hmac.digest(_secret(), body.encode(), "sha256"))


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
