"""Lays a command line's flags over a plan."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from vimp_tui.errors import UsageError
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.util.durations import has_no_unit, parse_duration

_STAGE = {"count": "bots", "ramp": "ramp", "hold": "hold", "churn": "churn", "abrupt": "abrupt"}
_IMPAIRMENT = ("delay", "jitter", "loss", "share")
_ADDED = ("thresholds", "known_faults", "strict_checks")
_FLAG_OF = {
    "bots": "-n",
    "hold": "--for",
    "weight": "--bot",
    "share": "--impaired",
    "thresholds": "--threshold",
}
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:e-\d+)?"


def apply_flags(plan: Plan, flags: Mapping[str, Any]) -> Plan:
    """`flags` are named as the plan's keys, or a stage's. One that is None or () was not given."""
    given = {key: value for key, value in flags.items() if value not in (None, ())}
    for key in given.keys() & _READERS.keys():
        try:
            given[key] = _READERS[key](given[key])
        except UsageError as error:
            raise UsageError(f"{_flag(key)}: {error}") from None
    table = msgspec.to_builtins(plan)
    if stage := {key: given.pop(flag) for flag, key in _STAGE.items() if flag in given}:
        if len(plan.stages) > 1:
            raise UsageError("-n, --for, --ramp and --churn are for one stage; edit the plan's")
        table["stages"][0] |= stage
    if impairment := {key: given.pop(key) for key in _IMPAIRMENT if key in given}:
        if not plan.impair and impairment.keys() == {"share"}:
            raise UsageError("--impaired alone impairs nothing; add --delay, --jitter or --loss")
        table["impair"] = (table["impair"] or {}) | impairment
    for key in _ADDED:
        table[key] += given.pop(key, ())
    if "bots" in given:
        table["bots"] = [_mix(text) for text in given.pop("bots")]
    if "tokens" in given:
        table["dev_login"] = None
    try:
        return msgspec.convert(table | given, Plan)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at ")
        key = re.findall(r"[a-z_]+", place)[-1]
        raise UsageError(f"{_flag(key)} is out of range: {problem.lower()}") from error


def _flag(key: str) -> str:
    return _FLAG_OF.get(key, f"--{key.replace('_', '-')}")


def _mix(text: str) -> dict[str, Any]:
    if weighted := re.fullmatch(rf"(.+?)\s*=\s*({_NUMBER})\s*", text):
        return {"bot": weighted[1], "weight": float(weighted[2])}
    if re.fullmatch(r".+[=:]\s*-?[\d.,]+\s*%?", text):
        raise UsageError(f"--bot {text}: write a weight as a plain number, like hunter=3")
    return {"bot": text}


def _time(value: str | float) -> str | float:
    parse_duration(value)
    return value


def _delay(value: str | float) -> str | float:
    """Other times are in seconds, but a network's are usually given in milliseconds."""
    if parse_duration(value) >= 1 and has_no_unit(value):
        raise UsageError(f"{value} needs a unit; write {value}ms, or {value}s if you mean seconds")
    return value


def _share(value: str | float) -> float:
    written = re.fullmatch(rf"\s*({_NUMBER})\s*(%?)\s*", str(value))
    if not written:
        raise UsageError(f"{value!r} is not a share; write it like 5% or 0.05")
    number = float(written[1])
    if number > 100:
        raise UsageError(f"{value} is over 100%")
    if number > 1 and not written[2]:
        raise UsageError(f"{value} is not a share from 0 to 1; write {value}% or {number / 100:g}")
    return number / 100 if written[2] else number


def _loss(value: str | float) -> float:
    share = _share(value)
    if share == 1 and "%" not in str(value):
        raise UsageError(f"{value} would lose every message; write 1%, or 100% if you mean that")
    return share


def _churn(value: str | float) -> float:
    written = re.fullmatch(rf"\s*({_NUMBER})\s*(?:/\s*(\w+))?\s*", str(value))
    if not written:
        raise UsageError(f"{value!r} is not a number of bots a minute; write it like 12 or 0.5")
    period = written[2] or "min"
    seconds = parse_duration(period if period[0].isdigit() else f"1{period}")
    if not seconds:
        raise UsageError(f"{value!r} is not a rate; write it like 12 or 12/min")
    return float(written[1]) * 60 / seconds


_READERS: dict[str, Callable[[str | float], str | float]] = {
    "ramp": _time,
    "hold": _time,
    "delay": _delay,
    "jitter": _delay,
    "share": _share,
    "loss": _loss,
    "churn": _churn,
}
