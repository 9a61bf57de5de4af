"""Drives about at random. It never looks at the world, so it is the cheapest load there is."""

from vimp_tui import Bot
from vimp_tui.bot import Act, Frame


class Wander(Bot):
    shots: float = 0  # a second, on average

    def init(self) -> None:
        self.change_at = 0.0

    def tick(self, frame: Frame, act: Act) -> None:
        if self.shots and self.rng("fire").random() < self.shots * frame.dt:
            act.tap(frame.steering.fire)
        if frame.time < self.change_at or not frame.playing:
            return
        rng, keys = self.rng(), frame.steering
        self.change_at = frame.time + rng.uniform(0.3, 1.5)
        throttle = keys.forward if rng.random() < 0.8 else keys.back
        turn = rng.choice((keys.left, keys.right, None))
        for action in frame.held:
            if action not in (throttle, turn):
                act.release(action)
        act.press(throttle)
        act.press(turn)
