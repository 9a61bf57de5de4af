"""Replaying a bot over a swarm's capture gives the commands of the recorded run."""

import asyncio
import json

import pytest

from tests.shared_helpers import vimp_tui
from vimp_tui import Bot, UsageError
from vimp_tui.bot import load_bot, replay_bot

PLAN = """
version = 1
seed = 3
cores = "{cores}"
default_thresholds = false
stages = [{{ bots = 5, hold = 3 }}]
bots = [
    {{ bot = "hunter" }},
    {{ bot = "forager" }},
    {{ bot = "monkey" }},
    {{ bot = "churner", options = {{ stay = 0.5, away = 0.1 }} }},
    {{ bot = "tour.py" }},
]
"""
TOUR = """
async def run(bot):
    await bot.say("off I go")
    while True:
        await bot.goto(bot.frame.random_point(bot.rng()), timeout=2)
"""


@pytest.fixture(scope="module", params=["shared", "each"])
def recorded(request, tmp_path_factory):
    """A real swarm's capture, and the rows of its report by kind of bot."""
    folder = tmp_path_factory.mktemp("run")
    (folder / "plan.toml").write_text(PLAN.format(cores=request.param))
    (folder / "tour.py").write_text(TOUR)
    arguments = "swarm", "--plan", "plan.toml", "--record", ".", "--json", "-"
    finished = asyncio.run(vimp_tui(*arguments, cwd=folder))
    assert finished.out, finished.err
    (capture,) = folder.glob("*.mcap")
    return capture, {row["kind"]: row for row in json.loads(finished.out)["roster"]}


@pytest.mark.parametrize("kind", ["hunter", "forager", "monkey", "churner", "tour"])
def test_a_bot_gives_the_hash_of_its_run(recorded, kind):
    capture, rows = recorded
    replay = replay_bot(capture, capture.with_name("tour.py") if kind == "tour" else kind)
    assert (replay.same, replay.differs_at) == (True, None)
    assert (replay.guest, replay.hash) == (rows[kind]["name"], rows[kind]["command_hash"])
    assert replay.health.ticks == rows[kind]["ticks"] > 0


def test_a_changed_bot_is_told_its_first_different_tick(recorded):
    class Changed(load_bot("monkey").kind):
        def tick(self, frame, act):
            super().tick(frame, act)
            if frame.tick == 3:
                act.emit("changed")

    capture, rows = recorded
    replay = replay_bot(capture, Changed, guest=rows["monkey"]["name"])
    assert (replay.same, replay.differs_at) == (False, 3)
    assert [each.name for each in replay.raised] == ["changed"]


def test_an_unknown_guest_is_named_with_those_that_there_are(recorded):
    capture, rows = recorded
    with pytest.raises(UsageError, match=f"unknown guest 'Nobody'.*{rows['hunter']['name']}"):
        replay_bot(capture, Bot, guest="Nobody")
