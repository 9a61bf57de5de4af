"""Looks for the timing that killed a host.

A dead host acknowledges nothing, so the ticks of the last ops are estimates, and a race needs two
of them on the very same tick.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from vimp_tui.recording.scenario.document import Op, Scenario, section
from vimp_tui.recording.scenario.shrink import normal

NEAR = 60  # ticks: how far an estimate may be off when a host is about to die
MAX_RETIMINGS = 40


class Retiming(NamedTuple):
    scenario: Scenario
    op: Op
    tick: int

    def __str__(self) -> str:
        return f"the {self.op['op']} of {self.op['who']} at tick {self.tick}, not {self.op['tick']}"


def retimings(scenario: Scenario) -> Iterator[Retiming]:
    """Each has one op moved to directly follow another; the likeliest come first."""
    frames = section(scenario, "meta", "frameTicks").get("ticks")
    scenario = normal(scenario)
    ops: list[Op] = scenario["timeline"]
    shown = [tick for tick in frames if isinstance(tick, int)] if isinstance(frames, list) else []
    death = max(shown, default=ops[-1]["tick"] if ops else 0)
    last = [
        index
        for index, op in enumerate(ops)
        if abs(op["tick"] - death) <= NEAR and op["op"] in ("join", "leave", "vote", "chat")
    ]

    def unlikelihood(pair: tuple[int, int]) -> tuple[bool, int]:
        moved, anchor = (ops[index] for index in pair)
        distance = abs(moved["tick"] - anchor["tick"]) + abs(anchor["tick"] - death)
        return moved["op"] != "leave" or anchor["op"] == "leave", distance

    pairs = sorted(itertools.permutations(last, 2), key=unlikelihood)
    found = (_moved(scenario, *pair) for pair in pairs)
    return itertools.islice(filter(None, found), MAX_RETIMINGS)


def _moved(scenario: Scenario, index: int, anchor: int) -> Retiming | None:
    """None if that would change the order of what one participant did."""
    ops: list[Op] = scenario["timeline"]
    op, tick = ops[index], ops[anchor]["tick"]
    passed = ops[index + 1 : anchor + 1] if index < anchor else ops[anchor + 1 : index]
    own = [each for each in passed if each.get("who") == op["who"]]
    if any(each["op"] not in ("key", "aim") for each in own) or (own and op["op"] == "join"):
        return None
    timeline = []
    for place, each in enumerate(ops):
        if place != index and not (op["op"] == "leave" and any(each is late for late in own)):
            timeline.append(each)
        if place == anchor:
            timeline.append(op | {"tick": tick})
    return Retiming(scenario | {"timeline": timeline}, op, tick) if timeline != ops else None
