"""The interface between a local match and the host that runs its game."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol

from msgspec import Struct

from vimp_tui.local.crash import HostCrash, StackFrame

# The port of an `Output` that closes its guest's link. Its data is then the close code.
CLOSE = -1


class HostCommand(Struct, array_like=True, frozen=True):
    """One thing that a guest's link does. A `message` has the wire's `[port, payload]` as text."""

    kind: Literal["connect", "message", "disconnect"]
    guest: int
    text: str = ""


class Output(Struct, array_like=True, gc=False):
    """One message to a guest, after `step` of the exchange's steps. A frame is bytes."""

    step: int
    guest: int
    port: int
    data: Any


class UnseededCall(Struct, array_like=True):
    """A game's call of `Math.random` or `Date.now`, after `step` of the exchange's steps."""

    step: int
    name: str
    caller: StackFrame


class Reply(Struct):
    """What the host did in one exchange. `costs` has the CPU milliseconds of each step taken."""

    outputs: list[Output]
    costs: list[float]
    map: str | None = None  # the one that it is on now
    crash: HostCrash | None = None
    unseeded: list[UnseededCall] = []


class HostInfo(Struct, frozen=True, rename="camel"):
    """What a host says of the match that it has started."""

    step_ms: float
    map: str
    size: int  # the most guests that it admits
    teams: list[str]  # the spectators' too
    chat_commands: list[str]


class Host(Protocol):
    """A game's host whose clock moves only when it is told to. Calls block."""

    info: HostInfo

    def exchange(
        self, commands: Sequence[HostCommand], steps: int, stop_ports: Sequence[int]
    ) -> Reply:
        """Applies the commands in order, then takes up to `steps` steps.

        It stops after a step in which it has closed a link, or sent on one of `stop_ports`, so
        that the answers fall on the same tick however the steps are batched.
        """

    def missing_actors(self) -> list[int | None]:
        """The guests that count as playing but have no actor. None is a bot of the game's own."""

    def heap_bytes(self) -> int:
        """The memory that the host holds after a garbage collection. May raise `HostCrash`."""

    def close(self) -> None: ...
