"""Reads lengths of time as people write them, and shows them as a clock does."""

import re
from typing import Self

from vimp_tui.errors import UsageError

MAX_SECONDS = 366 * 86400

_SPELLINGS = {
    0.001: "ms msec msecs millisecond milliseconds",
    1: "s sec secs second seconds",
    60: "m min mins minute minutes",
    3600: "h hr hrs hour hours",
    86400: "d day days",
}
_UNITS = {word: seconds for seconds, words in _SPELLINGS.items() for word in words.split()}
# The unit of a last number that has none, by the unit before it, as in 1h30 and 1m30.
_IMPLIED: dict[float, float] = {3600: 60.0, 60: 1.0}
_NUMBER = r"\d+(?:\.\d+)?|\.\d+"


class Duration(float):
    """A number of seconds in a user's file, parsed as the file is read.

    msgspec needs `decode_duration` as its `dec_hook` for one, and `float` as its `enc_hook`.
    """

    written_without_unit: bool

    def __new__(cls, written: str | float) -> Self:
        duration = super().__new__(cls, parse_duration(written))
        duration.written_without_unit = has_no_unit(written)
        return duration


def decode_duration(kind: type, written: object) -> Duration:
    """Raises `ValueError`, to which msgspec adds the place in the file."""
    try:
        if isinstance(written, bool) or not isinstance(written, str | int | float):
            raise _refusal(written)
        return Duration(written)
    except UsageError as error:
        raise ValueError(str(error)) from None


def parse_duration(value: str | float) -> float:
    """The seconds in `90`, `500ms`, `30s`, `1h30m` or `1:30:00`."""
    seconds = _read(value) if isinstance(value, str) else value
    if not seconds >= 0:  # also NaN
        raise _refusal(value)
    if seconds > MAX_SECONDS:
        raise UsageError(f"{value} is over the limit of a year")
    return seconds


def has_no_unit(value: str | float) -> bool:
    return not isinstance(value, str) or bool(re.fullmatch(_NUMBER, value.strip()))


def format_clock(seconds: float) -> str:
    """The whole seconds as `1:05`, or from an hour on as `1:01:05`."""
    minutes, second = divmod(max(int(seconds), 0), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def _read(value: str) -> float:
    text = " ".join(value.lower().split())
    if has_no_unit(text):
        return float(text)
    if clock := re.fullmatch(r"(\d{1,4}):([0-5]\d):([0-5]\d)", text):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3])
    if clock := re.fullmatch(r"(\d+):(\d\d)", text):
        first, second = clock.groups()
        raise _refusal(value, f"write {first}m{second}s or {first}h{second}m, whichever you mean")
    if re.search(r"\d,\d", text):
        raise _refusal(value, "write it with no comma, like 1.5s or 1500ms")
    if len(text) > 40 or not re.fullmatch(rf"(?:(?:{_NUMBER}) ?[a-z]+ ?)+(?:{_NUMBER})?", text):
        raise _refusal(value)
    seconds, larger = 0.0, float("inf")
    for number, word in re.findall(rf"({_NUMBER}) ?([a-z]*)", text):
        unit = _UNITS.get(word) if word else _IMPLIED.get(larger)
        if unit is None or unit >= larger:  # 1s500m is a typo for 1s500ms, not eight hours
            raise _refusal(value)
        seconds, larger = seconds + float(number) * unit, unit
    return seconds


def _refusal(value: object, fix: str = "write it like 500ms, 30s or 1h30m") -> UsageError:
    return UsageError(f"{value!r} is not a length of time; {fix}")
