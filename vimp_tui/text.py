"""Makes text from a host or another player safe to show, and to use in a file's name."""

import re

# Control characters drive a terminal, direction marks reorder the text around them, and lone
# surrogates and U+FFFE/F cannot be written as UTF-8 or XML.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def sanitize(value: object, limit: int = 500) -> str:
    """`value` as one printable line of at most `limit` characters."""
    text = str(value)[: 4 * limit]
    if not text.isprintable():  # printable text has nothing to remove
        text = _UNSAFE.sub("", re.sub(r"\s*[\n\r\t]\s*", " ", text))
    return text if len(text) <= limit else text[: limit - 1] + "…"


def file_name(value: object) -> str:
    """`value` as one harmless part of a file's name."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", str(value))[:48].strip("-") or "unnamed"


def counted(count: int, noun: str) -> str:
    """`1 bot`, `2 bots`, `3 matches`."""
    plural = f"{noun}es" if noun.endswith("ch") else f"{noun}s"
    return f"1 {noun}" if count == 1 else f"{count:,} {plural}"


def unquoted(pasted: str) -> str:
    """A pasted token without the spaces and quotes that a browser's console puts around it."""
    return pasted.strip().strip("\"'")
