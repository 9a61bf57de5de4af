"""The game's host core as the physics of a repair.

A game's `.wasm` also holds the `GameCore` that the runner drives. Told what the runner told it, it
gives the same bits here, collisions included, and its memory can be put back after each trial. One
run of the runner so stands for the thousands that trying each input's steps would take.
"""

import bisect
import math
from collections import defaultdict
from collections.abc import Collection

from vimp_tui.protocol.events import Player
from vimp_tui.protocol.frames import read_header
from vimp_tui.recording.scenario.host_core import HostCore
from vimp_tui.recording.scenario.search import MISSING, Window, cost
from vimp_tui.recording.scenario.stretch import Act, Stretch, Track
from vimp_tui.recording.scenario.trace import HOST, Call, Trace

NOISE = 1e-9
# An actor this far off is past mending until it spawns again, and must not sway the others' steps.
LOST = 4.0

_INPUTS = "apply_input", "apply_aim"


class Host:
    """The runner's calls stay on their ticks, and the inputs among them are ours to move."""

    def __init__(self, stretch: Stretch, trace: Trace, first: int) -> None:
        self._stretch = stretch
        new, *calls = trace.calls[HOST]
        self._core = HostCore(stretch.game.module, new.arguments[0])
        self._ticks = _by_tick(calls)
        self._spawns = [
            tick
            for tick, (before, rest) in enumerate(self._ticks)
            if any(call.method == "spawn_actor" for call in before + rest)
        ]
        log = trace.outcome.report.get("participantLog", [])
        self._ids = {entry["who"]: int(entry["gameId"]) for entry in log}
        self._lost: set[Track] = set()
        # Keys that were held when a recording began were never acknowledged.
        self._carried = [act for act in stretch.acts if act.life and not act.number]
        self._advance(0, first, [])

    def close(self) -> None:
        self._core.close()

    def judges(self, window: Window) -> list[Track]:
        self._lost -= window.spawned
        return [
            track
            for track in self._stretch.tracks
            if window.end in track.states and track.who in self._ids and track not in self._lost
        ]

    def earliest(self, window: Window, steps: int) -> int:
        """A key that is pressed before its actor is made is lost."""
        made = self._spawns[: bisect.bisect(self._spawns, window.base + steps)]
        return max(made[-1] - window.base + 1, 1) if made and window.spawned else 1

    def trial(self, window: Window, steps: int, asked: Collection[Track]) -> dict[Track, float]:
        self._core.restore()
        self._run(window.base, steps, self._inputs(window))
        costs = dict.fromkeys(asked, MISSING)
        for track in asked:
            if ours := self._player(track):
                pairs = zip(ours.state, track.states[window.end].state, strict=True)
                flag = ours.centering - track.states[window.end].centering
                costs[track] = cost([flag, *(a - b for a, b in pairs)], NOISE)
        return costs

    def commit(self, window: Window, steps: int) -> None:
        self._core.restore()
        self._advance(window.base, steps, self._inputs(window))
        position = self._stretch.position
        for track in self.judges(window):
            ours, theirs = self._player(track), track.states[window.end]
            if not ours or not math.dist(position(ours), position(theirs)) < LOST:
                self._lost.add(track)

    def _inputs(self, window: Window) -> list[Act]:
        return [act for acts in window.inputs.values() for act in acts]

    def _advance(self, base: int, steps: int, inputs: list[Act]) -> None:
        self._run(base, steps, inputs)
        self._carried = [act for act in self._carried + inputs if act.tick > base + steps]
        self._core.save()

    def _run(self, base: int, steps: int, inputs: list[Act]) -> None:
        due = defaultdict(list)
        for act in self._carried + inputs:
            due[max(act.tick, base + 1)].append(act)
        for tick in range(base + 1, base + steps + 1):
            before, rest = self._ticks[tick] if tick < len(self._ticks) else self._ticks[0]
            for call in (*before, *map(self._call, due.get(tick, ())), *rest):
                self._core.call(call.method, *call.arguments)

    def _call(self, act: Act) -> Call:
        op = act.op
        id = self._ids.get(op["who"], 255)
        if act.kind == "aim":
            return Call("apply_aim", [id, act.number, op["x"], op["y"], op["flags"]])
        return Call("apply_input", [id, act.number, op["action"], op["name"]])

    def _player(self, track: Track) -> Player | None:
        return read_header(self._core.frame_for(self._ids[track.who])).player


def _by_tick(calls: list[Call]) -> list[tuple[list[Call], list[Call]]]:
    """For each tick, the calls before its step and the rest. Tick 0 has a bare step to spare."""
    ticks: list[tuple[list[Call], list[Call]]] = [([], [])]
    before: list[Call] = []
    rest: list[Call] = []
    for call in calls:
        if call.method == "pack_body":  # with a frame after every step, this ends the tick
            ticks.append((before, [*rest, call]))
            before, rest = [], []
        elif call.method not in _INPUTS:
            (rest if rest or call.method == "step" else before).append(call)
    ticks[0][1].extend(ticks[-1][1][:1])
    return ticks
