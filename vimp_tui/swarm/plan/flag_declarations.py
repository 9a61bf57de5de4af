"""How a plan's key declares its command-line flag, and the parsers of such flags' values."""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from vimp_tui.errors import UsageError
from vimp_tui.util.durations import Duration, parse_duration

MAX_WEIGHT = 1_000_000

_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:e-\d+)?"


@dataclass(frozen=True)
class Flag:
    """The flag that overrides a plan's key. It stands in that key's `Annotated` type."""

    name: str
    help: str
    _: KW_ONLY
    metavar: str | None = None
    # True shows the key's default in the help; a text is shown in its place.
    show_default: bool | str = False
    # Turns the flag's text into a value, where the key's type does not say how.
    parse: Callable[[str], Any] | None = None
    # For a list or a table: whether the flag's values are added to the plan's, or replace them.
    repeated: Literal["adds", "replaces"] | None = None
    # The name of the command's parameter, if the key's own name is taken.
    parameter: str | None = None


def parse_bot(text: str) -> dict[str, Any]:
    """`hunter` or `hunter=3`, as one table of a plan's `bots`."""
    if weighted := re.fullmatch(rf"(.+?)\s*=\s*({_NUMBER})\s*", text):
        weight = float(weighted[2])
        if not 0 < weight <= MAX_WEIGHT:
            raise UsageError(f"in {text}, the weight must be above 0 and at most {MAX_WEIGHT:,}")
        return {"bot": weighted[1], "weight": weight}
    if re.fullmatch(r".+[=:]\s*-?[\d.,]+\s*%?", text):
        raise UsageError(f"in {text}, write a weight as a plain number, like hunter=3")
    return {"bot": text}


def parse_delay(text: str) -> Duration:
    """Other times are in seconds, but a network's are usually given in milliseconds."""
    delay = Duration(text)
    if delay >= 1 and delay.written_without_unit:
        raise UsageError(f"{text} needs a unit; write {text}ms, or {text}s if you mean seconds")
    return delay


def parse_share(text: str) -> float:
    """`5%` or `0.05`, as a number from 0 to 1."""
    written = re.fullmatch(rf"\s*({_NUMBER})\s*(%?)\s*", text)
    if not written:
        raise UsageError(f"{text!r} is not a share; write it like 5% or 0.05")
    number, is_percent = float(written[1]), bool(written[2])
    if number > 100:
        raise UsageError(f"{text} is over 100%")
    if number > 1 and not is_percent:
        raise UsageError(f"{text} is not a share from 0 to 1; write {text}% or {number / 100:g}")
    return number / 100 if is_percent else number


def parse_loss(text: str) -> float:
    share = parse_share(text)
    if share == 1 and "%" not in text:
        raise UsageError(f"{text} would lose every message; write 1%, or 100% if you mean that")
    return share


def parse_churn(text: str) -> float:
    """`12` or `2/s`, in bots a minute."""
    written = re.fullmatch(rf"\s*({_NUMBER})\s*(?:/\s*(\w+))?\s*", text)
    if not written:
        raise UsageError(f"{text!r} is not a number of bots a minute; write it like 12 or 0.5")
    period = written[2] or "min"
    seconds = parse_duration(period if period[0].isdigit() else f"1{period}")
    if not seconds:
        raise UsageError(f"{text!r} is not a rate; write it like 12 or 12/min")
    return float(written[1]) * 60 / seconds
