"""`Bot`, the base class of every bot."""

import pickle
from functools import cached_property
from random import Random
from typing import Annotated, ClassVar

from msgspec import Meta

from vimp_tui.bot.act import Act
from vimp_tui.bot.frame import Frame
from vimp_tui.bot.path_follower import PathFollower

MAX_RATE = 30


class Bot:
    """A program that plays: once a tick it reads a frame and gives commands. Override `tick`.

    Each annotated class attribute is an option that a plan can set.
    """

    rate: Annotated[float, Meta(gt=0, le=MAX_RATE)] = 10  # ticks a second
    budget: Annotated[float, Meta(gt=0, le=1000)] = 200  # ms of each second that ticks may take
    team: str | None = None  # None leaves the choice to the run
    plays: bool = True  # False joins no team
    answers_votes: bool = True
    respawns: bool = True
    stays_awake: bool = True

    # The run's seed, and this bot's number in the run. Both are set before `init`.
    seed = 0
    index = 0

    _doubts: ClassVar[tuple[str, ...]] = ()  # see `BotFactory.doubts`

    def __repr__(self) -> str:
        return f"<{type(self).__name__} index={self.index} seed={self.seed}>"

    def init(self) -> None:
        """Called once, before the first tick."""

    def tick(self, frame: Frame, act: Act) -> None:
        """Reads the frame and gives commands. It must not wait for anything."""

    def shutdown(self) -> None:
        """Called once, after the last tick."""

    def snapshot(self) -> bytes:
        """The bot's state, random generators included."""
        return pickle.dumps(vars(self))

    def restore(self, snapshot: bytes) -> None:
        """Takes up the state of `snapshot`, which is a pickle: restore only your own."""
        self.__dict__ = pickle.loads(snapshot)

    def rng(self, salt: str | int = "") -> Random:
        """This bot's generator for `salt`. It depends on the seed and the index alone."""
        if salt not in self._generators:
            self._generators[salt] = Random(f"{self.seed}/{self.index}/{salt}")
        return self._generators[salt]

    @cached_property
    def _generators(self) -> dict[str | int, Random]:
        return {}

    @cached_property
    def _path_follower(self) -> PathFollower:
        """What `act.goto` remembers. It is kept here, so that a snapshot holds it."""
        return PathFollower()
