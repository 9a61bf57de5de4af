"""Collects pickups: the one that is worth the most for the time that it takes to get there."""

import numpy as np

from vimp_tui import Bot
from vimp_tui.bot import Act, Frame


class Forager(Bot):
    def init(self) -> None:
        self.done_with: dict[str, float] = {}  # pickups to pass by, and until when
        self.stroll: tuple[float, float] | None = None

    def tick(self, frame: Frame, act: Act) -> None:
        if not (me := frame.me):
            return
        pickups = frame.pickups
        self.done_with = {id: end for id, end in self.done_with.items() if end > frame.time}
        if self.done_with:
            pickups = pickups[np.array([id not in self.done_with for id in pickups.ids], bool)]
        if not pickups:
            self.stroll = self.stroll or frame.random_point(self.rng())
            if act.goto(self.stroll) != "driving":
                self.stroll = None
            return
        turns = np.arccos(np.cos(np.arctan2(pickups.y - me.y, pickups.x - me.x) - me.angle))
        seconds = pickups.distances() / frame.steering.speed + turns / frame.steering.turn_rate
        best = pickups[int((seconds / np.sqrt(np.maximum(pickups.value, 1))).argmin())]
        within = best.radius / 2 if best.radius > 0 else None  # a profile may give no radius
        if act.goto(best, within=within) != "driving":
            self.done_with[best.id] = frame.time + 10
