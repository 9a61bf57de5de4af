"""The part of a capture that one scenario can replay: one map on one host."""

from dataclasses import dataclass, field
from typing import NamedTuple

from vimp_tui.protocol.config import Config
from vimp_tui.protocol.events import Player
from vimp_tui.protocol.maps import MapData
from vimp_tui.scenario.export.packed_player_states import PlayerStates
from vimp_tui.scenario.format import Op
from vimp_tui.world.loaded_game import Game


@dataclass(eq=False, slots=True)
class TimedOp:
    """An op, and what is known of its time. `tick` is the step in which it takes effect."""

    fields: Op
    sent_at: float  # on the guests' clock
    number: int = 0  # an input's, as the host acknowledges it
    life: int = 0  # which of the guest's actors an input was meant for; 0 for none
    acked_by: int | None = None  # the first frame that acknowledges an input
    tick: int = 0

    @property
    def kind(self) -> str:
        return str(self.fields["op"])


class ActorSpawn(NamedTuple):
    """A new actor's first frame, and the guest's own join or vote if that brought it about."""

    seq: int
    cause: TimedOp | None


class RoundStart(NamedTuple):
    """A round's first frame. `timed` if the one before it had run out of time."""

    seq: int
    timed: bool


@dataclass(eq=False)
class Participant:
    """One guest. `states` has the player block of each frame that came with one."""

    who: str
    name: str
    model: str | None
    game_id: int | None = None
    ops: list[TimedOp] = field(default_factory=list)
    states: PlayerStates = field(default_factory=PlayerStates)
    spawns: list[ActorSpawn] = field(default_factory=list)


@dataclass(eq=False)
class Segment:
    """One map on one host, with what its guests did there.

    `times` has each frame's `serverTime` by `seq`, and `ticks` the steps done by then.
    """

    game: Game
    config: Config
    map: MapData
    map_name: str | None
    participants: list[Participant] = field(default_factory=list)
    times: dict[int, float] = field(default_factory=dict)
    ticks: dict[int, float] = field(default_factory=dict)
    rounds: list[RoundStart] = field(default_factory=list)
    offset: float | None = None  # the most that `serverTime` was ahead of the guests' clock
    others: set[str] = field(default_factory=set)  # players whose inputs are not in the capture
    midway: bool = False  # it begins with actors that had already moved
    host_died: bool = False  # it ends with the loss of the host

    @property
    def step_ms(self) -> float:
        return self.config.prediction.time_step

    @property
    def ops(self) -> list[TimedOp]:
        return [op for participant in self.participants for op in participant.ops]

    def position(self, player: Player) -> tuple[float, float]:
        """The first two numbers, unless the profile says otherwise, as the engine assumes."""
        slots = self.game.profile.state
        return player.state[slots.x or 0], player.state[1 if slots.y is None else slots.y]
