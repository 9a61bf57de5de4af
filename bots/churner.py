"""Plays for a while, leaves, and comes back as a new guest."""

from vimp_tui import Bot
from vimp_tui.bot import Act, Frame


class Churner(Bot):
    stay: float = 10  # seconds, on average
    away: float = 2
    abrupt: bool = False  # leaves with no goodbye, which can kill a 0.14 host: only for your own

    def init(self) -> None:
        self.leave_at: float | None = None

    def tick(self, frame: Frame, act: Act) -> None:
        if self.leave_at is None:
            self.leave_at = frame.time + self.stay * self.rng().uniform(0, 2)
        act.tap(frame.steering.forward)
        if frame.time >= self.leave_at:
            self.leave_at = None
            act.leave(back_in=self.away * self.rng().uniform(0.5, 1.5), abrupt=self.abrupt)
