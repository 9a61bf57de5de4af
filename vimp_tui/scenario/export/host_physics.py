"""The game's host core as the physics of a repair.

A game's `.wasm` also holds the `GameCore` that the runner drives. Told what the runner told it, it
gives the same bits here, collisions included, and its memory can be put back after each trial. One
run of the runner so stands for the thousands that trying each input's steps would take.
"""

import bisect
import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from vimp_tui.core.game_core import GameCore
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


class _Past(NamedTuple):
    start: _State
    window: FrameInterval
    steps: int


class HostPhysics:
    """The runner's calls stay on their ticks, and the inputs among them are ours to move."""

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
        log = trace.outcome.report.get("participantLog", [])
        self._ids = {entry["who"]: int(entry["gameId"]) for entry in log}
        self._lost: set[Participant] = set()
        self._triggers = _triggers(segment)
        # Keys that were held when a recording began were never acknowledged.
        held = [act for act in segment.acts if act.life and not act.number]
        self._state = _State(self._core.save(), held)
        self._past: list[_Past] = []
        self._advance(FrameInterval(0, 0, 0, {}, set(), first), first)

    def close(self) -> None:
        self._core.close()

    def judges(self, window: FrameInterval) -> list[Participant]:
        self._lost -= window.spawned
        return [
            track
            for track in self._segment.tracks
            if window.end in track.states and track.who in self._ids and track not in self._lost
        ]

    def earliest(self, window: FrameInterval, steps: int) -> int:
        """A key that is pressed before its actor is made is lost."""
        made = self._spawns[: bisect.bisect(self._spawns, window.base + steps)]
        return max(made[-1] - window.base + 1, 1) if made and window.spawned else 1

    def trial(
        self, window: FrameInterval, steps: int, asked: Collection[Participant]
    ) -> dict[Participant, float]:
        self._run(window, steps, skip=_DRAINS)
        costs = dict.fromkeys(asked, MISSING)
        for track in asked:
            if ours := self._player(track):
                pairs = zip(ours.state, track.states[window.end].state, strict=True)
                flag = ours.centering - track.states[window.end].centering
                costs[track] = cost([flag, *(a - b for a, b in pairs)], NOISE, SLOPE)
        return costs

    def revisions(self, window: FrameInterval, steps: int) -> Iterator[None]:
        """Each recent trigger, of any guest, on each other step of its window."""
        state, past = self._state, self._past
        recent = [*past, _Past(state, window, steps)]
        ticks = {act: act.tick for each in recent for act in _inputs(each.window)}
        for index in reversed(range(len(recent))):
            for acts, placement in self._other_steps(recent[index]):
                for act, tick in zip(acts, placement, strict=True):
                    act.tick = tick
                self._state, self._past = recent[index].start, past[:index]
                for each in past[index:]:
                    self._advance(each.window, each.steps)
                yield
                for act, tick in ticks.items():
                    act.tick = tick
        self._state, self._past = state, past

    def _other_steps(self, past: _Past) -> list[tuple[list[TimedOp], tuple[int, ...]]]:
        base = past.window.base
        return [
            (acts, moved(tuple(each.tick for each in acts), index, index + 1, tick))
            for acts in past.window.inputs.values()
            for index, act in enumerate(acts)
            if act.op.get("name") in self._triggers
            for tick in range(base + 1, base + past.steps + 2)
            if tick != act.tick
        ]

    def commit(self, window: FrameInterval, steps: int) -> None:
        self._advance(window, steps)
        forgotten = window.base - MEMORY_MS / self._segment.step_ms
        self._past = [each for each in self._past if each.window.base >= forgotten]
        position = self._segment.position
        self.exact = set()
        for track in self.judges(window):
            ours, theirs = self._player(track), track.states[window.end]
            if ours and ours.state == theirs.state:
                self.exact.add(track)
            if not ours or not math.dist(position(ours), position(theirs)) < LOST:
                self._lost.add(track)

    def _advance(self, window: FrameInterval, steps: int) -> None:
        self._run(window, steps)
        self._past.append(_Past(self._state, window, steps))
        inputs = self._state.carried + _inputs(window)
        carried = [act for act in inputs if act.tick > window.base + steps]
        self._state = _State(self._core.save(), carried)

    def _run(self, window: FrameInterval, steps: int, skip: Collection[str] = ()) -> None:
        self._core.restore(self._state.memory)
        base, due = window.base, defaultdict(list)
        for act in self._state.carried + _inputs(window):
            due[max(act.tick, base + 1)].append(act)
        for tick in range(base + 1, base + steps + 1):
            before, rest = self._ticks[tick] if tick < len(self._ticks) else self._ticks[0]
            for call in (*before, *map(self._call, due.get(tick, ())), *rest):
                if call.method not in skip:
                    self._core.call(call.method, *call.arguments)

    def _call(self, act: TimedOp) -> CoreCall:
        op = act.op
        id = self._ids.get(op["who"], 255)
        if act.kind == "aim":
            return CoreCall("apply_aim", [id, act.number, op["x"], op["y"], op["flags"]])
        return CoreCall("apply_input", [id, act.number, op["action"], op["name"]])

    def _player(self, track: Participant) -> Player | None:
        return read_header(self._core.frame_for(self._ids[track.who])).player


def _triggers(segment: Segment) -> list[str]:
    """The keys that may act long after they are pressed: `fire`, or else any that acts once."""
    config = segment.config
    steering = complete(segment.game.profile, config).steering
    if steering and steering.fire:
        return [steering.fire]
    return [name for name in config.prediction.player_keys if not config.is_held(name)]


def _inputs(window: FrameInterval) -> list[TimedOp]:
    return [act for acts in window.inputs.values() for act in acts]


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
