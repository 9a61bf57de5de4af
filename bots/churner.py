"""Plays for a while, leaves, and comes back as a new guest."""

from typing import Annotated

from msgspec import Meta

from vimp_tui import Bot
from vimp_tui.bot import Act, Frame

Seconds = Annotated[float, Meta(ge=0, le=1e9)]


class Churner(Bot):
    stay: Seconds = 10  # on average
    away: Seconds = 2
    abrupt: bool = False  # leaves with no goodbye, which can kill a host: only for your own

    def init(self) -> None:
        self.leave_at: float | None = None

    def tick(self, frame: Frame, act: Act) -> None:
        if self.leave_at is None:
            self.leave_at = frame.time + self.stay * self.rng().uniform(0, 2)
        act.tap(frame.steering.forward)
        if frame.time >= self.leave_at:
            self.leave_at = None
            act.leave(back_in=self.away * self.rng().uniform(0.5, 1.5), abrupt=self.abrupt)
