"""Cuts a failing scenario down to the least that fails in the same way."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import msgspec

from vimp_tui.protocol.votes import TEAM_VOTE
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
from vimp_tui.scenario.in_words import NAMES

T = TypeVar("T")

# A wait is shortened until it is within this share of the least.
PRECISION = 0.05

_INPUTS = "keys and aims"
# What a chat command's argument is replaced by, if it fails with that too.
_SIMPLE_ARGUMENTS = ("1", "x")


class _OutOfTime(Exception):
    """The exception that ends a search from inside."""


def normalized(scenario: Scenario) -> Scenario:
    """The same run, with its ops in order and without what the runner skips or only dumps."""
    scenario = whole(scenario)
    timeline = [{"tick": 0} | op | {"tick": int(tick_of(op))} for _, op in played(scenario)]
    kept = {key: value for key, value in scenario.items() if key not in ("meta", "dumpTicks")}
    return kept | {"timeline": timeline, "ticks": ticks_of(scenario)}


class Shrinker:
    """A search for a smaller scenario for which `fails` still holds.

    `best` always fails, so the work can stop at any time. `on_better` gets each new one.
    """

    def __init__(
        self,
        scenario: Scenario,
        fails: Callable[[Scenario], bool],
        on_better: Callable[[Scenario], object] = bool,
    ) -> None:
        self.best = normalized(scenario)
        self.is_finished = False
        self._fails = fails
        self._on_better = on_better
        self._deadline = math.inf
        self._tried = {msgspec.json.encode(self.best)}

    def run(self, seconds: float = math.inf) -> None:
        """Goes on until nothing more can be cut, or for about that long."""
        self._deadline = time.monotonic() + seconds
        with contextlib.suppress(_OutOfTime):
            self._try(self.best | {"unusedSnapshotKeys": "*"})
            while self._try(self._ending(self.best["ticks"] // 2)):
                pass  # shorter runs first, since they make every later one cheaper
            self._only_last_op()
            self._try(self._only_sorts([TEAM_VOTE]))  # many a leak or late round needs only players
            self._try(self._without("map"))  # the first map is often the quickest to load
            before = None
            while before is not self.best:
                before = self.best
                self._drop(self._sorts_of_ops, self._only_sorts)
                self._drop(self._participants, self._only_participants)
                self._drop(lambda: self.best["timeline"], self._with_ops)
                self._fold_team_votes()
                self._drop(self._joins_with_team, self._only_teams)
                self._simplify_chat()
                self._close_gaps()
                self._least(DEFAULT_SEND_RATE, self.best["ticks"], self._ending)
                self._drop_settings()
            self.is_finished = True

    def needs_its_tick(self) -> bool:
        """Whether it takes no more than the last op coming one tick later to end the failure."""
        *rest, last = self.best["timeline"]
        if last["tick"] == 0:  # no step parts tick 0 from tick 1
            self._try(self.best | {"timeline": [*rest, last | {"tick": 1}]})
            last = self.best["timeline"][-1]
        later = {"timeline": [*rest, last | {"tick": last["tick"] + 1}]}
        return not self._fails(self.best | later | {"ticks": self.best["ticks"] + 1})

    def _try(self, candidate: Scenario) -> bool:
        key = msgspec.json.encode(candidate)
        if key in self._tried or not candidate["timeline"] or not candidate["participants"]:
            return False
        if time.monotonic() > self._deadline:
            raise _OutOfTime
        self._tried.add(key)
        if not self._fails(candidate):
            return False
        self.best = candidate
        self._on_better(candidate)
        return True

    def _with_ops(self, ops: Sequence[Op]) -> Scenario:
        """Also drops the ops of those who are not there, and those who never come."""
        present: set[Any] = set()
        kept = []
        for op in ops:
            if op["op"] == "join":
                present.add(op["who"])
            if op.get("who") in present or op["op"] == "checkpointRestore":
                kept.append(op)
            if op["op"] == "leave":
                present.discard(op.get("who"))
        named = {op.get("who") for op in kept}
        participants = [each for each in self.best["participants"] if each["id"] in named]
        return self.best | {"participants": participants, "timeline": kept}

    def _only_last_op(self) -> None:
        """Most crashes need only the op that they follow, and its sender's way into the match."""
        *rest, last = self.best["timeline"] or [{}]
        own = [op for op in rest if op.get("who") == last.get("who")]
        entry = [op for op in own if _sort_of(op) in ("join", TEAM_VOTE)]
        if last and self._try(self._with_ops([*entry, last])):
            self._close_gaps()

    def _sorts_of_ops(self) -> list[str]:
        """The inputs come first, since they are the most and are seldom needed."""
        sorts = dict.fromkeys(map(_sort_of, self.best["timeline"]))
        return sorted(sorts.keys() - {"join"}, key=lambda sort: (sort != _INPUTS, sort))

    def _only_sorts(self, sorts: Sequence[str]) -> Scenario:
        kept = {*sorts, "join"}
        return self._with_ops([op for op in self.best["timeline"] if _sort_of(op) in kept])

    def _participants(self) -> list[Any]:
        return [each["id"] for each in self.best["participants"]]

    def _only_participants(self, ids: Sequence[Any]) -> Scenario:
        return self._with_ops([op for op in self.best["timeline"] if op.get("who") in [*ids, None]])

    def _drop(self, items: Callable[[], list[T]], keep: Callable[[list[T]], Scenario]) -> None:
        """Tries without each half, then each quarter, and so on down to each single item."""
        chunk = len(items()) + 1
        while chunk > 1:
            chunk, start = (min(chunk, len(items())) + 1) // 2, 0
            while start < len(left := items()):
                if not self._try(keep(left[:start] + left[start + chunk :])):
                    start += chunk

    def _ending(self, ticks: int) -> Scenario:
        ticks = max(ticks, DEFAULT_SEND_RATE)  # a run with no frame would fail for that alone
        ops = [op for op in self.best["timeline"] if op["tick"] <= ticks]
        return self._with_ops(ops) | {"ticks": min(ticks, self.best["ticks"])}

    def _least(self, low: int, high: int, make: Callable[[int], Scenario]) -> None:
        """Bisects for the least number that still fails, given that `high` does."""
        if low < high and self._try(make(low)):
            return
        while high - low > max(high * PRECISION, 1):
            middle = (low + high) // 2
            low, high = (low, middle) if self._try(make(middle)) else (middle, high)

    def _fold_team_votes(self) -> None:
        for candidate in [*_folded(self.best["timeline"])]:
            if self._try(self.best | {"timeline": candidate}):
                return self._fold_team_votes()
        return None

    def _joins_with_team(self) -> list[int]:
        return [index for index, op in enumerate(self.best["timeline"]) if "team" in op]

    def _only_teams(self, kept: Sequence[int]) -> Scenario:
        timeline = [
            op if index in kept else {key: value for key, value in op.items() if key != "team"}
            for index, op in enumerate(self.best["timeline"])
        ]
        return self.best | {"timeline": timeline}

    def _simplify_chat(self) -> None:
        for index, op in enumerate(self.best["timeline"]):
            if op["op"] == "chat" and isinstance(op.get("text"), str):
                while any(map(self._try, _with_simpler_text(self.best, index))):
                    pass

    def _close_gaps(self) -> None:
        """First all at once. A gap that waits for a timer is often made up for at the end."""
        first = self.best["timeline"][0]["tick"] if self.best["timeline"] else 0
        at_once = [op | {"tick": first} for op in self.best["timeline"]]
        self._try(self.best | {"timeline": at_once})
        for index in range(len(self.best["timeline"])):
            if not self._try(_with_gap(self.best, index, 0)):
                self._try(_moved_up(self.best, index))
        for index in range(len(self.best["timeline"])):
            self._least(0, _gap(self.best, index), partial(_with_gap, self.best, index))

    def _drop_settings(self) -> None:
        self._try(_with_plain_names(self.best))
        for key in ("config", "room", "seed", "map"):
            self._try(self._without(key))
        self._drop(lambda: [*section(self.best, "room")], self._only_room_settings)

    def _only_room_settings(self, names: Sequence[str]) -> Scenario:
        return self.best | {"room": {name: self.best["room"][name] for name in names}}

    def _without(self, key: str) -> Scenario:
        return {name: value for name, value in self.best.items() if name != key}


def _sort_of(op: Op) -> str:
    """What an op does, such as `/name` or `teamChange`."""
    match op:
        case {"op": "key" | "aim"}:
            return _INPUTS
        case {"op": "chat", "text": str(text)} if text.startswith("/"):
            return text.split(" ")[0]
        case {"op": "vote", "data": [str(name), *_]}:
            return name
    return str(op["op"])


def _with_simpler_text(scenario: Scenario, index: int) -> Iterator[Scenario]:
    """With one word of that chat op left out, or made simple, or cut to its half."""
    ops = scenario["timeline"]
    words = ops[index]["text"].split(" ")
    for at in reversed(range(int(words[0].startswith("/")), len(words))):
        word = words[at]
        simpler = [] if word in _SIMPLE_ARGUMENTS else [[each] for each in _SIMPLE_ARGUMENTS]
        shorter = [[word[: len(word) // 2]]] if len(word) > 16 else []
        for replacement in [[], *simpler, *shorter]:
            if text := " ".join([*words[:at], *replacement, *words[at + 1 :]]):
                changed = ops[index] | {"text": text}
                yield scenario | {"timeline": [*ops[:index], changed, *ops[index + 1 :]]}


def _with_plain_names(scenario: Scenario) -> Scenario:
    """With the first of our usual names, also where a chat line has the old ones."""
    if len(participants := scenario["participants"]) > len(NAMES):
        return scenario
    renamed = [each | {"name": name} for each, name in zip(participants, NAMES, strict=False)]
    names = {old.get("name"): new["name"] for old, new in zip(participants, renamed, strict=True)}
    timeline = [
        op | {"text": " ".join(names.get(word, word) for word in op["text"].split(" "))}
        if isinstance(op.get("text"), str)
        else op
        for op in scenario["timeline"]
    ]
    return scenario | {"participants": renamed, "timeline": timeline}


def _gap(scenario: Scenario, index: int) -> int:
    ops = scenario["timeline"]
    return int(ops[index]["tick"] - (ops[index - 1]["tick"] if index else 0))


def _with_gap(scenario: Scenario, first: int, gap: int) -> Scenario:
    """With that many ticks before op `first`, and all that follows it moved up."""
    ops, ticks = scenario["timeline"], _gap(scenario, first) - gap
    moved = [op | {"tick": op["tick"] - ticks} for op in ops[first:]]
    end = max(scenario["ticks"] - ticks, min(scenario["ticks"], DEFAULT_SEND_RATE))
    return scenario | {"timeline": ops[:first] + moved, "ticks": end}


def _moved_up(scenario: Scenario, index: int) -> Scenario:
    """With that op on the tick of the one before, and all that follows it where it was."""
    ops = scenario["timeline"]
    moved = ops[index] | {"tick": ops[index]["tick"] - _gap(scenario, index)}
    return scenario | {"timeline": [*ops[:index], moved, *ops[index + 1 :]]}


def _folded(ops: list[Op]) -> Iterator[list[Op]]:
    """For each team vote that directly follows its sender's `join`: the two as one op."""
    previous: dict[Any, int] = {}
    for index, op in enumerate(ops):
        before, previous[op.get("who")] = previous.get(op.get("who")), index
        data = op.get("data") if op["op"] == "vote" else None
        if before is None or ops[before]["op"] != "join" or ops[before].get("team"):
            continue
        if isinstance(data, list) and len(data) == 2 and data[0] == TEAM_VOTE:
            extra = {key: value for key, value in op.items() if key not in ("op", "data")}
            join = ops[before] | extra | {"team": data[1]}
            yield [*ops[:before], *ops[before + 1 : index], join, *ops[index + 1 :]]
