"""What reports and the dashboard can see of a run while it goes on."""

from typing import Literal, Protocol

from msgspec import Struct

from vimp_tui.guest.guest import Guest
from vimp_tui.swarm.result import Result

Phase = Literal["preparing", "joining", "warming up", "measuring", "leaving", "done"]


class RunProgress(Struct):
    """`remaining` leaves out waits for joins. `now` is the newest `Sampled.values`."""

    phase: Phase
    stage: str
    elapsed: float
    remaining: float
    wanted: int
    entered: int
    failed: int
    now: dict[str, float]


class RunStatus(Protocol):
    """Call these on the run's event loop only."""

    def progress(self) -> RunProgress: ...

    def result(self) -> Result:
        """The result so far, with the verdict `running`. It changes once a second."""

    def guest(self, index: int) -> Guest | None:
        """A bot's guest, to look at, while it is in a room and runs in this process."""

    def interrupt(self) -> None:
        """Ends the run as Ctrl-C does."""
