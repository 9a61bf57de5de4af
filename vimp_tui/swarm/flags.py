"""Lays a command line's flags over a plan."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from vimp_tui.errors import UsageError
from vimp_tui.swarm.plan import Plan

_STAGE = {"count": "bots", "ramp": "ramp", "hold": "hold", "churn": "churn", "abrupt": "abrupt"}
_IMPAIRMENT = ("delay", "jitter", "loss", "share")
_ADDED = ("thresholds", "known_faults", "strict_checks")
_FLAG_OF = {"bots": "-n", "weight": "--bot", "share": "--impaired", "thresholds": "--threshold"}


def apply_flags(plan: Plan, flags: Mapping[str, Any]) -> Plan:
    """`flags` are named as the plan's keys, or a stage's. One that is None or () was not given."""
    given = {key: value for key, value in flags.items() if value not in (None, ())}
    table = msgspec.to_builtins(plan)
    if stage := {key: given.pop(flag) for flag, key in _STAGE.items() if flag in given}:
        if len(plan.stages) > 1:
            raise UsageError("-n, --for, --ramp and --churn are for one stage; edit the plan's")
        table["stages"][0] |= stage
    if impairment := {key: given.pop(key) for key in _IMPAIRMENT if key in given}:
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
        flag = _FLAG_OF.get(key, f"--{key.replace('_', '-')}")
        raise UsageError(f"{flag} is out of range: {problem.lower()}") from error


def _mix(text: str) -> dict[str, Any]:
    weighted = re.fullmatch(r"(.+)=(\d+(?:\.\d+)?)", text)
    return {"bot": weighted[1], "weight": float(weighted[2])} if weighted else {"bot": text}
