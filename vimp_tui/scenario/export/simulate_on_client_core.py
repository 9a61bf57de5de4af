"""The game's client core as the physics of a fit: from one recorded state to the next."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection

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
    """A `Physics` that runs the game's prediction of one actor at a time.

    Each trial runs on a made-up clock. The core's divergence record tells how far off it ended.
    """

    def __init__(self, segment: Segment) -> None:
        self.exact: set[Participant] = set()  # any interval may hold a collision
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

    def comparable(self, interval: FrameInterval) -> list[Participant]:
        return [
            participant
            for participant in self._segment.participants
            if interval.end in participant.states
            and interval.start in participant.states
            and participant not in interval.spawned
        ]

    def earliest(self, interval: FrameInterval, steps: int) -> int:
        return 1

    def trial(
        self, interval: FrameInterval, steps: int, asked: Collection[Participant]
    ) -> dict[Participant, float]:
        return {participant: self._try(interval, steps, participant) for participant in asked}

    def revise(self, interval: FrameInterval, steps: int, accept: Callable[[], bool]) -> bool:
        return False  # each interval starts from a recorded state, so its past does not matter

    def commit(self, interval: FrameInterval, steps: int) -> None:
        for participant in interval.spawned:
            self._held[participant].clear()
            self._carried[participant].clear()
        for participant in [*self._carried.keys() | interval.inputs.keys()]:
            ops = self._carried.pop(participant, []) + interval.inputs.get(participant, [])
            for op in ops:
                if op.tick > interval.base + steps:
                    self._carried[participant].append(op)
                else:
                    self._hold(self._held[participant], op.fields)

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
        for participant in self._segment.participants:
            for player in participant.states.values():
                self._begin(participant, player)
                self._sample(self._now + self._segment.step_ms)
                return self._finish(player) is not None
        return False

    def _try(self, interval: FrameInterval, steps: int, participant: Participant) -> float:
        self._begin(participant, participant.states[interval.start])
        step = self._segment.step_ms
        start = self._now + step / 4  # well clear of the rounding at a step's edge
        for op in self._carried.get(participant, []) + interval.inputs.get(participant, []):
            if (done := op.tick - interval.base - 1) < steps:
                self._sample(start + done * step)
                self._apply(op.fields)
        self._sample(start + steps * step)
        deltas = self._finish(participant.states[interval.end])
        return MISSING if deltas is None else cost(deltas, NOISE, SLOPE)

    def _begin(self, participant: Participant, player: Player) -> None:
        core = self._core
        if isinstance(participant.model, str) and participant.model != self._model:
            self._model = participant.model
            core.call((self._segment.game.profile.hooks or Hooks()).model, participant.model)
        core.call("reset")
        if not self._now:
            core.call("sample", self._now)  # the first call only starts the core's clock
        for op in self._held[participant].values():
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
