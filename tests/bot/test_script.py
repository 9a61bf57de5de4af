"""Bots written as one coroutine, and each of their waits."""

import asyncio
import math
import operator
import re

import pytest

from vimp_tui import Script, UsageError, events
from vimp_tui.bot import Outcome
from vimp_tui.protocol.messages import HostPort
from vimp_tui.world.profile import INFERRED


def telling(*steps):
    """A script that awaits each of `steps`, and keeps the outcome and the frame after it."""

    class Telling(Script):
        def init(self):
            self.outcomes, self.frames = [], []

        @property
        def reasons(self):
            return [outcome.reason for outcome in self.outcomes]

        async def run(self):
            for step in steps:
                self.outcomes.append(await step(self))
                self.frames.append(self.frame)

    return Telling


def going(*points, **arguments):
    return telling(*(lambda bot, p=p: bot.goto(*p, timeout=80, **arguments) for p in points))


def test_hold_and_sleep_go_by_the_frames_time(bench):
    run = bench(telling(lambda bot: bot.sleep(1), lambda bot: bot.hold("left", 0.5)))
    sent = {tick: keys for tick in range(20) if (keys := run.tick(ms=125))}
    assert sent == {8: ["down:left"], 12: ["up:left"]}


def test_every_wait_ends_with_a_reason(bench):
    run = bench(
        telling(
            lambda bot: bot.wait_for(lambda frame: frame.time > 0.25 and frame.me),
            lambda bot: bot.wait_for(events.ChatLine, lambda line: line.name == "Bob"),
            lambda bot: bot.wait_for(events.Sound, timeout=1),
            lambda bot: bot.say("anyone?", timeout=1),
            lambda bot: bot.vote("mapChangeBySystem", "maze", timeout=1),
            lambda bot: bot.vote("teamChange", "team9"),
            lambda bot: bot.goto(8, 8, within=1),
            lambda bot: bot.goto(600, 300, timeout=1),
            lambda bot: bot.goto(600, 300),
        )
    )
    run.tick(5)
    run.hear(HostPort.CHAT, ["no", "Eve", 2]), run.hear(HostPort.CHAT, ["yes", "Bob", 2])
    run.tick(40)
    run.hear(HostPort.VOTE, ["team1", "team2", "spectators"])
    run.tick(120)
    ended = ["not_offered", "unreachable", "timeout", "stuck"]
    assert run.bot.reasons == ["done", "done", "timeout", "timeout", "timeout", *ended]
    assert [bool(outcome) for outcome in run.bot.outcomes] == [True, True] + [False] * 7
    assert (run.bot.outcomes[0].value.id, run.bot.outcomes[1].value.text) == (run.guest.id, "yes")
    assert "down:back" in run.sent  # it tried backing off before it gave up
    assert run.guest.held == ()


def test_a_wait_that_fails_says_what_it_was_for(bench):
    def is_bobs(line):
        return line.name == "Bob"

    run = bench(
        telling(
            lambda bot: bot.wait_for(events.ChatLine, is_bobs, timeout=1),
            lambda bot: bot.wait_for(lambda frame: frame.enemies, timeout=0.5),
            lambda bot: bot.say("anyone?", timeout=1),
            lambda bot: bot.vote("mapChangeByUser", "Yes", timeout=1),
            lambda bot: bot.goto(600, 300, timeout=1),
            lambda bot: bot.sleep(0),
        )
    )
    run.tick(50, ms=125)
    shown = [re.sub(rf"{re.escape(__file__)}:\d+", "FILE", repr(each)) for each in run.bot.outcomes]
    assert shown == [
        "<Outcome timeout: waited 1 s for a ChatLine event that satisfies is_bobs at FILE>",
        "<Outcome timeout: waited 0.5 s for <lambda> at FILE>",
        "<Outcome timeout: waited 1 s for 'anyone?' to show in the chat>",
        "<Outcome timeout: waited 1 s for the vote 'mapChangeByUser' to be offered>",
        "<Outcome timeout: waited 1 s to arrive at (600, 300)>",
        "<Outcome done>",
    ]


@pytest.mark.parametrize(
    ("value", "reason"), [(0, "done"), ("", "done"), ([], "done"), (None, "timeout")]
)
def test_when_is_asked_about_zero_and_empty_values(bench, value, reason):
    run = bench(telling(lambda bot: bot.wait_for(lambda frame: value, operator.not_, timeout=1)))
    run.tick(15)
    assert run.bot.outcomes == [Outcome(reason, value)]


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (lambda bot: bot.vote("mapchange", "maze"), "did you mean 'mapChange'"),
        (lambda bot: bot.wait_for(events.Frame), "unknown event 'Frame'; choose from Entered"),
    ],
)
def test_a_wait_that_can_never_end_is_an_error(bench, step, words):
    run = bench(telling(step))
    run.tick()
    assert words in run.health.errors[0].message


def test_events_of_one_tick_are_waited_for_in_turn_and_a_vote_stays_open(bench):
    def line(bot):
        return bot.wait_for(events.ChatLine, lambda said: said.name)

    run = bench(telling(line, line, lambda bot: bot.vote("mapChangeByUser", "Yes"), line))
    run.tick()
    run.hear(HostPort.VOTE, {"name": "mapChangeByUser", "params": ["Bob", "maze"]})
    run.tick()
    run.hear(HostPort.CHAT, ["one", "Bob", 2]), run.hear(HostPort.CHAT, ["two", "Bob", 2])
    assert run.tick(20) == [["mapChangeByUser", "Yes"]]
    assert [outcome.value.text for outcome in run.bot.outcomes[:2]] == ["one", "two"]
    assert len(run.bot.outcomes) == 3


def test_a_loop_of_waits_that_end_at_once_does_not_hang(bench):
    class Restless(Script):
        async def run(self):
            while True:
                await self.goto(self.frame.me)
                await self.goto(8, 8, timeout=0)
                await self.hold("left", 0)

    run = bench(Restless)
    run.tick(10)
    assert (run.health.ticks, run.health.errors, run.health.breaker) == (10, [], None)


async def test_awaiting_asyncio_is_explained_and_a_script_that_raises_starts_again(bench):
    run = bench(telling(lambda bot: bot.hold("fire", 0), lambda bot: asyncio.sleep(1)))
    assert run.tick(4) == ["down:fire"] * 2
    (error,) = run.health.errors
    assert (error.count, "only its bot's own waits" in error.message) == (2, True)


def test_a_script_has_no_snapshot(bench):
    with pytest.raises(UsageError, match="no snapshot"):
        bench(telling()).bot.snapshot()


@pytest.mark.parametrize("profile", [None, INFERRED], ids=["shipped", "inferred"])
def test_goto_finds_its_way_through_the_maze(match, profile):
    run = match(going((150, 105)), profile=profile, map="maze")
    run.until(lambda: run.bot.outcomes)
    assert run.bot.reasons == ["arrived"]
    assert run.bot.frames[0].distance_to((150, 105)) < 50


def test_goto_crosses_a_bridge_by_its_ramps(match):
    steps = (
        lambda bot: bot.goto(270, 152, level=1, timeout=80),
        lambda bot: bot.goto(500, 70, timeout=80),
    )
    run = match(telling(*steps), map="bridge")
    run.until(lambda: len(run.bot.outcomes) == 2)
    assert run.bot.reasons == ["arrived", "arrived"]
    assert [frame.me.level for frame in run.bot.frames] == [1, 0]
    assert math.dist(run.tank().position, (500, 70)) < 80


def test_goto_keeps_out_of_mud_and_away_from_barrels_of_which_a_bot_is_told(match):
    run = match(going((420, 40)), map="works")
    run.tank().place(72, 56, 0)
    track = []
    run.until(lambda: track.append(run.tank().position) or run.bot.outcomes)
    frame = run.bot.frames[0]
    assert run.bot.reasons == ["arrived"] and run.tank().health == 100
    assert frame.surface_at((160, 56)).name == "mud" and frame.surface_at(frame.me) is None
    assert frame.explosives.blast_radius.tolist() == [45] * 6 and len(frame.bodies) == 8
    muddy = [at for at in track if (on := frame.surface_at(at)) and on.name == "mud"]
    assert len(muddy) < len(track) / 10


def test_goto_ends_at_a_death(match):
    run = match(going((600, 300)), "idle")
    run.until(lambda: "forward" in run.guest.held)
    run.host.match.kill(run.player(), run.player())
    run.until(lambda: run.bot.outcomes)
    assert run.bot.reasons == ["dead"]


@pytest.mark.parametrize(("map_takes", "takes_keys"), [(0, True), (0.5, True), (0.5, False)])
def test_goto_ends_at_a_new_map_though_the_host_takes_the_tank_first(match, map_takes, takes_keys):
    run = match(going((600, 300)), "idle")
    run.until(lambda: "forward" in run.guest.held)
    run.host.freeze()
    if takes_keys:
        run.host.match.show_spectator_keys(run.player())
    run.player().send(HostPort.CLEAR)
    run.play(map_takes)
    run.host.thaw()
    run.host.match.change_map("maze")
    run.until(lambda: run.bot.outcomes)
    assert run.bot.reasons == ["map_changed"]


def test_say_and_vote_reach_the_host(match):
    steps = (
        lambda bot: bot.say("hello"),
        lambda bot: bot.vote("mapChange", "maze"),
        lambda bot: bot.wait_for(events.MapLoaded, timeout=60),
        lambda bot: bot.wait_for(lambda frame: frame.me, timeout=60),
    )
    run = match(telling(*steps))
    run.until(lambda: len(run.bot.outcomes) == 4)
    assert all(run.bot.outcomes)
    assert run.host.match.map_name == "maze"
