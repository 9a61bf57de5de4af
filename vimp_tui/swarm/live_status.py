"""What reports and the dashboard can see of a run while it goes on."""

from typing import Literal, Protocol

from msgspec import Struct

from vimp_tui.guest.guest import Guest
from vimp_tui.swarm.result import Result

Phase = Literal["preparing", "joining", "warming up", "measuring", "leaving", "done"]


class RunProgress(Struct):
    """How far a run has come, and how many of the bots that it wants are in a room.

    `remaining` leaves out the waits for joins. `latest_values` are those of the newest `Sampled`.
    """

    phase: Phase
    stage: str
    elapsed: float
    remaining: float
    wanted: int
    entered: int
    failed: int
    latest_values: dict[str, float]


class RunStatus(Protocol):
    """A run that is going on. Call these methods on its event loop only."""

    def progress(self) -> RunProgress: ...

    def result(self) -> Result:
        """The result so far, with the verdict `running`. It changes once a second."""

    def guest(self, index: int) -> Guest | None:
        """A bot's guest, to look at, while it is in a room and runs in this process."""

    def interrupt(self) -> None:
        """Ends the run as Ctrl-C does."""
