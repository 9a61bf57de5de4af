"""The game's client core as the physics of a fit: from one recorded state to the next."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator

import msgspec

from vimp_tui.core import ClientCore
from vimp_tui.protocol import frames
from vimp_tui.protocol.events import Player
from vimp_tui.protocol.messages import HostPort
from vimp_tui.scenario.export.interval_solver import MISSING, FrameInterval, cost
from vimp_tui.scenario.export.segment import Participant, Segment, TimedOp
from vimp_tui.scenario.format import Op
from vimp_tui.world.profile import Hooks

# The core rounds its records to four decimals, and its sums differ from the host's in the last bit.
NOISE = 0.0006
# In a collision a predictor misses whatever is tried, and by less the fewer steps it takes. So how
# far it misses counts for little, and the numbers that match, such as a gun's angle, decide.
SLOPE = 0.1
# A core steps through at most 100 ms in one call.
LONGEST_SAMPLE_MS = 80


class ClientPhysics:
    """Each trial runs on a made-up clock. The core's divergence record tells how it went."""

    def __init__(self, segment: Segment) -> None:
        self.exact: set[Participant] = set()  # any window may hold a collision
        self._segment = segment
        self._core = ClientCore(segment.game.module, segment.config, {"defaultThreshold": -1})
        # Frames are read without their bodies, so it is not known where the movable ones are.
        raw = {**segment.map.raw, "physicsDynamic": []}
        self._core.set_map(msgspec.structs.replace(segment.map, raw=raw))
        self._core.call("set_active", True)
        self._now = 0.0
        self._model: str | None = None
        self._held: dict[Participant, dict[tuple[str, str], Op]] = defaultdict(dict)
        self._carried: dict[Participant, list[TimedOp]] = defaultdict(list)
        self.predicts = self._predicts()

    def close(self) -> None:
        self._core.close()

    def judges(self, window: FrameInterval) -> list[Participant]:
        return [
            track
            for track in self._segment.tracks
            if window.end in track.states
            and window.start in track.states
            and track not in window.spawned
        ]

    def earliest(self, window: FrameInterval, steps: int) -> int:
        return 1

    def trial(
        self, window: FrameInterval, steps: int, asked: Collection[Participant]
    ) -> dict[Participant, float]:
        return {track: self._try(window, steps, track) for track in asked}

    def revisions(self, window: FrameInterval, steps: int) -> Iterator[None]:
        return iter(())  # each window starts from a recorded state, so its past does not matter

    def commit(self, window: FrameInterval, steps: int) -> None:
        for track in window.spawned:
            self._held[track].clear()
            self._carried[track].clear()
        for track in [*self._carried.keys() | window.inputs.keys()]:
            acts = self._carried.pop(track, []) + window.inputs.get(track, [])
            for act in acts:
                if act.tick > window.base + steps:
                    self._carried[track].append(act)
                else:
                    self._hold(self._held[track], act.op)

    def _hold(self, held: dict[tuple[str, str], Op], op: Op) -> None:
        """Keeps the fewest inputs that bring a reset core to the same keys and aim."""
        action, name = op.get("action", "aim"), op.get("name", "")
        if action != "aim" and not self._segment.config.is_held(name):
            return
        held.pop((action, name), None)
        held[action, name] = op
        if action == "up" and ("aim", "") not in held:  # else its `down` may have ended the aim
            held.pop(("down", name), None)
            del held["up", name]

    def _predicts(self) -> bool:
        for track in self._segment.tracks:
            for player in track.states.values():
                self._begin(track, player)
                self._sample(self._now + self._segment.step_ms)
                return self._finish(player) is not None
        return False

    def _try(self, window: FrameInterval, steps: int, track: Participant) -> float:
        self._begin(track, track.states[window.start])
        step = self._segment.step_ms
        start = self._now + step / 4  # well clear of the rounding at a step's edge
        for act in self._carried.get(track, []) + window.inputs.get(track, []):
            if (done := act.tick - window.base - 1) < steps:
                self._sample(start + done * step)
                self._apply(act.op)
        self._sample(start + steps * step)
        deltas = self._finish(track.states[window.end])
        return MISSING if deltas is None else cost(deltas, NOISE, SLOPE)

    def _begin(self, track: Participant, player: Player) -> None:
        core = self._core
        if isinstance(track.model, str) and track.model != self._model:
            self._model = track.model
            core.call((self._segment.game.profile.hooks or Hooks()).model, track.model)
        core.call("reset")
        if not self._now:
            core.call("sample", self._now)  # the first call only starts the core's clock
        for op in self._held[track].values():
            self._apply(op)
        self._push(player, 1)

    def _finish(self, player: Player) -> list[float] | None:
        self._push(player, 2)
        taken = self._core.take_divergence()
        if not taken or not taken.records:
            return None
        return [math.nan if delta is None else delta for delta in taken.records[-1].delta]

    def _push(self, player: Player, seq: int) -> None:
        head = frames.HEAD.pack(HostPort.FRAME, frames.VERSION, seq, self._now, frames.PLAYER)
        block = frames.PLAYER_BLOCK.pack(player.id, 0, *player.state, player.centering)
        self._core.push_frame(head + block, self._now)

    def _sample(self, until: float) -> None:
        while self._now < until:
            self._now = min(until, self._now + LONGEST_SAMPLE_MS)
            self._core.call("sample", self._now)

    def _apply(self, op: Op) -> None:
        if op["op"] == "aim":
            self._core.call("apply_aim", op["x"], op["y"], op["flags"], self._now)
        else:
            self._core.call("apply_input", op["action"], op["name"], self._now)
