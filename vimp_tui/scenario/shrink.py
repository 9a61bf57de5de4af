"""Cuts a failing scenario down to the least that fails in the same way."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from vimp_tui.protocol.votes import TEAM_VOTE
from vimp_tui.scenario.format import DEFAULT_SEND_RATE, Op, Scenario, played, tick_of, ticks_of
from vimp_tui.scenario.sim.vimp_sim import Crash, SimResult, VimpSim

T = TypeVar("T")

_SIZE = "{} participant(s), {} op(s), {} tick(s)"


class SimFailure(NamedTuple):
    """The way in which a run fails: one crash, or else one invariant."""

    crash: Crash | None = None
    invariant: str | None = None

    def shown_by(self, result: SimResult) -> bool:
        if self.crash:
            return result.crash is not None and result.crash.signature == self.crash.signature
        return self.invariant in result.failed

    def __str__(self) -> str:
        return f"crashes with {self.crash}" if self.crash else f"fails {self.invariant}"


def describe_size(scenario: Scenario) -> str:
    counts = len(scenario["participants"]), len(scenario["timeline"]), scenario["ticks"]
    return _SIZE.format(*counts)


class ShrinkResult(msgspec.Struct, kw_only=True):
    """The outcome of `scenario shrink`, as its JSON has it."""

    version: int = 1
    path: str
    finished: bool
    runs: int
    crash: Crash | None
    invariant: str | None
    needs_its_tick: bool
    ticks: int
    participants: int
    ops: int

    def __str__(self) -> str:
        size = _SIZE.format(self.participants, self.ops, self.ticks)
        state = "" if self.finished else " so far"
        failure = SimFailure(self.crash, self.invariant)
        text = f"{self.path}: {size}{state}, after {self.runs} runs; it {failure}"
        if self.needs_its_tick:
            text += "\nWith its last op one tick later, it does not."
        return text


def normalized(scenario: Scenario) -> Scenario:
    """The same run, with its ops in order and without what the runner skips or only dumps."""
    timeline = [{"tick": 0} | op | {"tick": int(tick_of(op))} for _, op in played(scenario)]
    kept = {key: value for key, value in scenario.items() if key not in ("meta", "dumpTicks")}
    return kept | {"timeline": timeline, "ticks": ticks_of(scenario)}


class Shrinker:
    """A search for a smaller scenario with the same failure.

    `best` always fails, so the work can stop at any time. `on_better` gets each new one.
    """

    def __init__(
        self,
        runner: VimpSim,
        scenario: Scenario,
        failure: SimFailure,
        on_better: Callable[[Scenario], object],
    ) -> None:
        self.best = normalized(scenario)
        self._finished = self._exact_timing = False
        self._runner = runner
        self._failure = failure
        self._on_better = on_better
        self._tried = {msgspec.json.encode(self.best)}

    def run(self) -> None:
        self._try(self.best | {"unusedSnapshotKeys": "*"})
        while self._try(self._ending(self.best["ticks"] // 2)):
            pass  # shorter runs first, since they make every later one cheaper
        before = None
        while before is not self.best:
            before = self.best
            self._drop(self._participants, self._only_participants)
            self._drop(lambda: self.best["timeline"], self._with_ops)
            self._fold_team_votes()
            self._close_gaps()
            self._least(DEFAULT_SEND_RATE, self.best["ticks"], self._ending)
            self._drop_settings()
        self._exact_timing = self._failure.crash is not None and self._needs_its_tick()
        self._finished = True

    def result(self, path: Path) -> ShrinkResult:
        """What has been reached, also after an interruption. `path` is where `best` is saved."""
        return ShrinkResult(
            path=str(path),
            finished=self._finished,
            runs=self._runner.runs,
            crash=self._failure.crash,
            invariant=self._failure.invariant,
            needs_its_tick=self._exact_timing,
            ticks=self.best["ticks"],
            participants=len(self.best["participants"]),
            ops=len(self.best["timeline"]),
        )

    def _needs_its_tick(self) -> bool:
        """Whether it takes no more than the last op coming one tick later to end the failure."""
        *rest, last = self.best["timeline"]
        if last["tick"] == 0:  # no step parts tick 0 from tick 1
            self._try(self.best | {"timeline": [*rest, last | {"tick": 1}]})
            last = self.best["timeline"][-1]
        later = {"timeline": [*rest, last | {"tick": last["tick"] + 1}]}
        result = self._runner.run(self.best | later | {"ticks": self.best["ticks"] + 1})
        return not self._failure.shown_by(result)

    def _try(self, candidate: Scenario) -> bool:
        key = msgspec.json.encode(candidate)
        if key in self._tried or not candidate["timeline"] or not candidate["participants"]:
            return False
        self._tried.add(key)
        if not self._failure.shown_by(self._runner.run(candidate)):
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

    def _participants(self) -> list[Any]:
        return [each["id"] for each in self.best["participants"]]

    def _only_participants(self, ids: Sequence[Any]) -> Scenario:
        return self._with_ops([op for op in self.best["timeline"] if op.get("who") in [*ids, None]])

    def _drop(self, items: Callable[[], list[T]], keep: Callable[[list[T]], Scenario]) -> None:
        """Tries without each half, then each quarter, and so on down to each single item."""
        chunk = len(items())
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
        while low + 1 < high:
            middle = (low + high) // 2
            low, high = (low, middle) if self._try(make(middle)) else (middle, high)

    def _fold_team_votes(self) -> None:
        for candidate in [*_folded(self.best["timeline"])]:
            if self._try(self.best | {"timeline": candidate}):
                return self._fold_team_votes()
        return None

    def _close_gaps(self) -> None:
        for index in range(len(self.best["timeline"])):
            self._least(0, _gap(self.best, index), partial(_with_gap, self.best, index))

    def _drop_settings(self) -> None:
        for key in ("config", "room", "seed", "map"):
            self._try({name: value for name, value in self.best.items() if name != key})


def _gap(scenario: Scenario, index: int) -> int:
    ops = scenario["timeline"]
    return int(ops[index]["tick"] - (ops[index - 1]["tick"] if index else 0))


def _with_gap(scenario: Scenario, first: int, gap: int) -> Scenario:
    """With that many ticks before op `first`, and all that follows it moved up."""
    ops, ticks = scenario["timeline"], _gap(scenario, first) - gap
    moved = [op | {"tick": op["tick"] - ticks} for op in ops[first:]]
    end = max(scenario["ticks"] - ticks, min(scenario["ticks"], DEFAULT_SEND_RATE))
    return scenario | {"timeline": ops[:first] + moved, "ticks": end}


def _folded(ops: list[Op]) -> Iterator[list[Op]]:
    """For each team vote that directly follows its sender's `join`: the two as one op."""
    previous: dict[Any, int] = {}
    for index, op in enumerate(ops):
        before, previous[op.get("who")] = previous.get(op.get("who")), index
        data = op.get("data") if op["op"] == "vote" else None
        if before is None or ops[before]["op"] != "join" or ops[before].get("team"):
            continue
        if isinstance(data, list) and len(data) == 2 and data[0] == TEAM_VOTE:
            join = ops[before] | {"tick": op["tick"], "team": data[1]}
            yield [*ops[:before], *ops[before + 1 : index], join, *ops[index + 1 :]]
