"""Drives to the nearest enemy, and fires when it has one in its sights."""

from vimp_tui import Bot
from vimp_tui.bot import Act, Frame


class Hunter(Bot):
    rate = 30  # a gun swings too far in a tenth of a second
    quickness: float = 1  # its chance to fire in a tick in which it could

    def tick(self, frame: Frame, act: Act) -> None:
        if not frame.me or not (enemy := frame.enemies.nearest()):
            return
        keys = frame.steering
        # It keeps its ammunition for an enemy that is a second's drive away or less.
        aiming = keys.fire and frame.distance_to(enemy) < keys.speed and frame.sees(enemy)
        if aiming and act.aim_at(enemy) and self.rng().random() < self.quickness:
            act.tap(keys.fire)
        if aiming and not keys.gun_limit:
            act.steer_to(enemy)  # a fixed gun points where the hull does
        elif act.goto(enemy) != "driving":
            act.steer_to(enemy)
