"""The game's host core as the physics of a repair.

A game's `.wasm` also holds the `GameCore` that the runner drives. Told what the runner told it, it
gives the same bits here, collisions included, and its memory can be put back after each trial. One
run of the runner so stands for the thousands that trying each input's steps would take.
"""

import bisect
import math
from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

from vimp_tui.core.host_game_core import GameCore
from vimp_tui.protocol.events import Player
from vimp_tui.protocol.frames import read_header
from vimp_tui.scenario.export.interval_solver import MISSING, FrameInterval, cost, moved
from vimp_tui.scenario.export.segment import Participant, Segment, TimedOp
from vimp_tui.scenario.sim.core_trace import HOST, CoreCall, Trace
from vimp_tui.world.infer import complete

NOISE = 1e-9
SLOPE = 0.5
# An actor this far off is past mending until it spawns again, and must not sway the others' steps.
LOST = 4.0
# How long before its effect an input is still suspected: enough for a fuse or a slow missile.
MEMORY_MS = 700

_INPUTS = "apply_input", "apply_aim"
_DRAINS = "take_events", "pack_body"  # a trial that is thrown away need not empty the core's queues


class _State(NamedTuple):
    """The core's memory, and the inputs that were placed but are not yet due."""

    memory: bytes
    carried: list[TimedOp]


class _PastInterval(NamedTuple):
    """A recent interval, with what is needed to run it again."""

    start: _State
    interval: FrameInterval
    steps: int


class HostPhysics:
    """A `Physics` that repeats the runner's calls to the host's core, with our inputs added."""

    def __init__(self, segment: Segment, trace: Trace, first: int) -> None:
        self.exact: set[Participant] = set()
        self._segment = segment
        new, *calls = trace.calls[HOST]
        self._core = GameCore(segment.game.module, new.arguments[0])
        self._ticks = _by_tick(calls)
        self._spawns = [
            tick
            for tick, (before, rest) in enumerate(self._ticks)
            if any(call.method == "spawn_actor" for call in before + rest)
        ]
        log = trace.result.report.get("participantLog", [])
        self._ids = {entry["who"]: int(entry["gameId"]) for entry in log}
        self._lost: set[Participant] = set()
        self._delayed_keys = _delayed_keys(segment)
        # Keys that were held when a recording began were never acknowledged.
        held = [op for op in segment.ops if op.life and not op.number]
        self._state = _State(self._core.save(), held)
        self._past: list[_PastInterval] = []
        self._advance(FrameInterval(0, 0, 0, {}, set(), first), first)

    def close(self) -> None:
        self._core.close()

    def comparable(self, interval: FrameInterval) -> list[Participant]:
        lost = self._lost - interval.spawned
        return [
            participant
            for participant in self._segment.participants
            if interval.end in participant.states
            and participant.who in self._ids
            and participant not in lost
        ]

    def earliest(self, interval: FrameInterval, steps: int) -> int:
        """A key that is pressed before its actor is made is lost."""
        spawns = self._spawns[: bisect.bisect(self._spawns, interval.base + steps)]
        return max(spawns[-1] - interval.base + 1, 1) if spawns and interval.spawned else 1

    def trial(
        self, interval: FrameInterval, steps: int, asked: Collection[Participant]
    ) -> dict[Participant, float]:
        self._run(interval, steps, skip=_DRAINS)
        costs = dict.fromkeys(asked, MISSING)
        for participant in asked:
            if ours := self._player(participant):
                pairs = zip(ours.state, participant.states[interval.end].state, strict=True)
                flag = ours.centering - participant.states[interval.end].centering
                costs[participant] = cost([flag, *(a - b for a, b in pairs)], NOISE, SLOPE)
        return costs

    def revise(self, interval: FrameInterval, steps: int, accept: Callable[[], bool]) -> bool:
        """Tries each recent shot, of any guest, on each other step of its interval."""
        state, past = self._state, self._past
        recent = [*past, _PastInterval(state, interval, steps)]
        ticks = {op: op.tick for each in recent for op in _inputs(each.interval)}
        for index in reversed(range(len(recent))):
            for ops, placement in self._other_steps(recent[index]):
                for op, tick in zip(ops, placement, strict=True):
                    op.tick = tick
                self._state, self._past = recent[index].start, past[:index]
                for each in past[index:]:
                    self._advance(each.interval, each.steps)
                if accept():
                    return True
                for op, tick in ticks.items():
                    op.tick = tick
        self._state, self._past = state, past
        return False

    def _other_steps(self, past: _PastInterval) -> list[tuple[list[TimedOp], tuple[int, ...]]]:
        base = past.interval.base
        return [
            (ops, moved(tuple(each.tick for each in ops), index, index + 1, tick))
            for ops in past.interval.inputs.values()
            for index, op in enumerate(ops)
            if op.fields.get("name") in self._delayed_keys
            for tick in range(base + 1, base + past.steps + 2)
            if tick != op.tick
        ]

    def commit(self, interval: FrameInterval, steps: int) -> None:
        self._advance(interval, steps)
        forgotten = interval.base - MEMORY_MS / self._segment.step_ms
        self._past = [each for each in self._past if each.interval.base >= forgotten]
        position = self._segment.position
        self.exact = set()
        self._lost -= interval.spawned
        for participant in self.comparable(interval):
            ours, theirs = self._player(participant), participant.states[interval.end]
            if ours and ours.state == theirs.state:
                self.exact.add(participant)
            if not ours or not math.dist(position(ours), position(theirs)) < LOST:
                self._lost.add(participant)

    def _advance(self, interval: FrameInterval, steps: int) -> None:
        self._run(interval, steps)
        self._past.append(_PastInterval(self._state, interval, steps))
        inputs = self._state.carried + _inputs(interval)
        carried = [op for op in inputs if op.tick > interval.base + steps]
        self._state = _State(self._core.save(), carried)

    def _run(self, interval: FrameInterval, steps: int, skip: Collection[str] = ()) -> None:
        self._core.restore(self._state.memory)
        base, due = interval.base, defaultdict(list)
        for op in self._state.carried + _inputs(interval):
            due[max(op.tick, base + 1)].append(op)
        for tick in range(base + 1, base + steps + 1):
            before, rest = self._ticks[tick] if tick < len(self._ticks) else self._ticks[0]
            for call in (*before, *map(self._call, due.get(tick, ())), *rest):
                if call.method not in skip:
                    self._core.call(call.method, *call.arguments)

    def _call(self, op: TimedOp) -> CoreCall:
        fields = op.fields
        id = self._ids.get(fields["who"], 255)
        if op.kind == "aim":
            return CoreCall("apply_aim", [id, op.number, fields["x"], fields["y"], fields["flags"]])
        return CoreCall("apply_input", [id, op.number, fields["action"], fields["name"]])

    def _player(self, participant: Participant) -> Player | None:
        return read_header(self._core.frame_for(self._ids[participant.who])).player


def _delayed_keys(segment: Segment) -> list[str]:
    """The keys that may act long after they are pressed: `fire`, or else any that acts once."""
    config = segment.config
    steering = complete(segment.game.profile, config).steering
    if steering and steering.fire:
        return [steering.fire]
    return [name for name in config.prediction.player_keys if not config.is_held(name)]


def _inputs(interval: FrameInterval) -> list[TimedOp]:
    return [op for ops in interval.inputs.values() for op in ops]


def _by_tick(calls: list[CoreCall]) -> list[tuple[list[CoreCall], list[CoreCall]]]:
    """For each tick, the calls before its step and the rest. Tick 0 has a bare step to spare."""
    ticks: list[tuple[list[CoreCall], list[CoreCall]]] = [([], [])]
    before: list[CoreCall] = []
    rest: list[CoreCall] = []
    for call in calls:
        if call.method == "pack_body":  # with a frame after every step, this ends the tick
            ticks.append((before, [*rest, call]))
            before, rest = [], []
        elif call.method not in _INPUTS:
            (rest if rest or call.method == "step" else before).append(call)
    ticks[0][1].extend(ticks[-1][1][:1])
    return ticks
