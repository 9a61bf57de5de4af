"""Removes tokens and passwords from text that is about to be logged or shown."""

import re

HIDDEN = "***"
# Hiding every occurrence of a shorter secret would shred the text, and so give the secret away.
SHORTEST_SECRET = 4

_NAME = r"(?:token|password|passwd|secret|credential|api_?key)s?"
# In each pattern, the first group is kept and the rest of the match is hidden.
_PATTERNS = [
    re.compile(r"()(?<![\w-])eyJ[\w-]{4,}(?:\.[\w-]*){0,2}", re.ASCII),  # a JWT, or its start
    re.compile(r"(://?)[^\s/]+(?=@)"),  # as a path, an address loses one of its slashes
    re.compile(r"""()(?<![^\s'"(=])[^\s/:@'"(=]+:[^\s/]{1,256}(?=@[\w\[])"""),  # user:pw@host
    re.compile(rf"""({_NAME}=b?['"]?)[^\s&'"]+""", re.IGNORECASE),
    re.compile(rf"""({_NAME}\\?['"]: ?b?\\?['"])[^'"]+""", re.IGNORECASE),
    re.compile(r"""(authorization['"]?[:,] ?['"]?(?:basic|bearer) )[^\s'"]+""", re.IGNORECASE),
    re.compile(r"(ice-pwd:)[\w+/]+"),
]

_secrets: set[str] = set()


def keep_secret(secret: str | None) -> None:
    """Makes `redact` hide a value that it could not recognise by its shape."""
    if secret and len(secret) >= SHORTEST_SECRET and redact(secret) != HIDDEN:
        _secrets.add(secret)


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    for pattern in _PATTERNS:
        text = pattern.sub(rf"\g<1>{HIDDEN}", text)
    return text
