"""Talks, answers votes at random, and starts a vote for another map if asked to."""

from vimp_tui import Bot, events
from vimp_tui.bot import Act, Frame


class Chatter(Bot):
    every: float = 5  # seconds between lines, on average
    lines: tuple[str, ...] = ("hello", "good game", "nice shot", "over here", "one more?")
    map_votes: float = 0  # seconds between its own votes for a map; 0 starts none

    def init(self) -> None:
        self.speak_at = self.rng().uniform(0, self.every)
        self.vote_at = self.map_votes

    def tick(self, frame: Frame, act: Act) -> None:
        rng = self.rng()
        if self.lines and frame.time >= self.speak_at:
            self.speak_at = frame.time + self.every * rng.uniform(0.5, 1.5)
            act.say(rng.choice(self.lines))
        if self.map_votes and frame.time >= self.vote_at and "mapChange" in frame.menu:
            self.vote_at = frame.time + self.map_votes
            act.open_vote("mapChange")
        # Only the newest offer of a vote can be answered.
        votes = {each.name: each for each in frame.events if isinstance(each, events.VoteOffered)}
        for name, vote in votes.items():
            # Its team is settled, and the lobby's own votes (`@…`) would depose the host.
            if vote.options and name != "teamChange" and not name.startswith("@"):
                act.vote(name, rng.choice(vote.options))
