"""Joins no team, and watches one player after another."""

from vimp_tui.bot import Script


class Spectator(Script):
    plays = False
    every: float = 5  # seconds with each player

    async def run(self) -> None:
        while True:
            await self.sleep(self.every)
            if not self.frame.playing and self.frame.actions:
                self.act.tap(self.rng().choice(self.frame.actions))
