from contextlib import ExitStack
from functools import partial

import pytest

from tests.bot.helpers import Bench, Match


@pytest.fixture(scope="session")
def entry():
    """The practice game, and what a guest hears until it has a tank."""
    with ExitStack() as patches:
        run = Match(patches, "idle")
        run.wait(lambda: run.guest.me(run.guest.look()) and run.guest.team == "team1")
        return run.game, run.heard


@pytest.fixture
def bench(entry):
    """`bench(bot)` is that bot on a guest that has entered and spawned, with no host."""
    return partial(Bench, *entry)


@pytest.fixture
def match():
    """`match(*bots, **options)` is a practice match in which those bots have joined their teams."""
    with ExitStack() as patches:
        yield partial(Match, patches)
