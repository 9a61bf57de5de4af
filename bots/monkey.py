"""Random input, but only such as the host has offered. The same seed gives the same input."""

from vimp_tui import Bot
from vimp_tui.bot import Act, Frame


class Monkey(Bot):
    changes_team: bool = False  # a tank that does so is out until the next round

    def tick(self, frame: Frame, act: Act) -> None:
        rng = self.rng()
        roll, double = rng.random(), rng.random() < 0.1
        if roll < 0.7 and frame.actions:
            rng.choice((act.tap, act.press, act.release))(rng.choice(frame.actions))
        elif roll < 0.8:
            act.aim(*frame.random_point(rng), pressed=rng.random() < 0.7, double=double)
        elif roll < 0.82:
            act.release_all()
        elif roll < 0.825:
            act.say("".join(rng.choices("abc xyz 019 <&>\"' äж中🙂", k=rng.randint(1, 60))))
        elif roll < 0.828 and self.changes_team and frame.teams:
            act.join(rng.choice(frame.teams))
