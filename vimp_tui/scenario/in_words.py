"""Tells a scenario's timeline in plain words."""

import itertools
from typing import Any

from vimp_tui.protocol.votes import MAP_VOTE, TEAM_VOTE
from vimp_tui.scenario.format import (
    DEFAULT_SEND_RATE,
    Op,
    Scenario,
    played,
    section,
    tick_of,
    ticks_of,
    whole,
)
from vimp_tui.text import counted, sanitize

# The names of made-up players.
NAMES = (
    *("Ann", "Bob", "Cid", "Dee", "Eve", "Fay", "Gus", "Hal"),
    *("Ida", "Jon", "Kim", "Lea", "Max", "Ned", "Oda", "Pat"),
)
TICKS_PER_SECOND = 120
MAX_STEPS = 12
# More inputs in a row than this are told as one step.
MAX_INPUTS = 3


def steps_in_words(scenario: Scenario) -> list[str]:
    """Such as `Ann joins team1`, `3 ticks later Ann types /rank x`."""
    scenario = whole(scenario)
    names = {each.get("id"): each.get("name") for each in scenario["participants"]}
    ops = [op for _, op in played(scenario)]
    steps, last = _room(scenario), min((tick_of(op) for op in ops), default=0)
    if last > 1:
        steps.append(f"{_length(last)} pass")
    for is_input, run in itertools.groupby(ops, lambda op: op["op"] in ("key", "aim")):
        group = list(run)
        if is_input and len(group) > MAX_INPUTS:
            who = ", ".join(dict.fromkeys(str(names.get(op.get("who"))) for op in group))
            lasts = _length(tick_of(group[-1]) - last)
            steps.append(f"for {lasts}, {len(group)} keys and aims from {who}")
            last = tick_of(group[-1])
            continue
        for op in group:
            wait = f"{_length(tick_of(op) - last)} later " if tick_of(op) > last else ""
            steps.append(f"{wait}{names.get(op.get('who'))} {_deed(op)}")
            last = tick_of(op)
    if (rest := ticks_of(scenario) - last) > DEFAULT_SEND_RATE:
        steps.append(f"{_length(rest)} pass")
    if len(steps) > MAX_STEPS:
        half = MAX_STEPS // 2
        steps[half:-half] = [f"({len(steps) - 2 * half} more steps)"]
    return [sanitize(step, 160) for step in steps]


def _room(scenario: Scenario) -> list[str]:
    """Its settings, as `--set` takes them. Shrinking leaves only those that matter."""
    settings = [f"map={scenario['map']}"] if scenario.get("map") else []
    for name, value in section(scenario, "room").items():
        if isinstance(value, int):  # or a switch
            settings.append(f"{name}={str(value).lower()}")
    return [f"the room has {', '.join(settings)}"] if settings else []


def _length(ticks: float) -> str:
    if ticks < TICKS_PER_SECOND:
        return counted(int(ticks), "tick")
    return f"{round(ticks / TICKS_PER_SECOND, 1):g} s"


def _deed(op: Op) -> str:
    match op["op"]:
        case "join":
            return f"joins {op['team']}" if op.get("team") else "joins"
        case "leave":
            return "leaves"
        case "chat":
            return f"types {op.get('text')}"
        case "key":
            return f"{'releases' if op.get('action') == 'up' else 'presses'} {op.get('name')}"
        case "aim":
            return f"aims at ({op.get('x')}, {op.get('y')})"
        case "vote":
            return _vote(op.get("data"))
    return str(op["op"])


def _vote(data: Any) -> str:
    if isinstance(data, str):
        return f"asks for the list of {data}"
    if not isinstance(data, list) or len(data) != 2:
        return f"sends the vote {data}"
    name, option = data
    if name == TEAM_VOTE:
        return f"moves to {option}"
    return f"proposes the map {option}" if name == MAP_VOTE else f"votes {option} on {name}"
