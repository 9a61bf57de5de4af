"""Lengths of time as people write them."""

import re

from vimp_tui.errors import UsageError

MAX_SECONDS = 366 * 86400

_UNITS = {"ms": 0.001, "s": 1, "min": 60, "m": 60, "h": 3600, "d": 86400}
_PART = rf"(\d+(?:\.\d+)?|\.\d+) ?({'|'.join(_UNITS)}) ?"


def parse_duration(value: str | float) -> float:
    """The seconds in `90`, `500ms`, `30s` or `1h30m`."""
    text = str(value).strip().lower()
    if not text[-1:].isalpha():
        text += "s"
    if len(text) > 40 or not re.fullmatch(f"(?:{_PART})+", text):
        raise UsageError(f"{value!r} is not a length of time; write it like 500ms, 30s or 1h30m")
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text))
    if seconds > MAX_SECONDS:
        raise UsageError(f"{value} is over the limit of a year")
    return seconds
