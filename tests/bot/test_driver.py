"""What a bot sees in a tick, and what its commands send."""

import math
import re
import subprocess
import sys

import numpy as np
import pytest

from vimp_tui import Bot, UsageError, events
from vimp_tui.bot import CustomEvent, LeaveRequest
from vimp_tui.protocol.messages import HostPort
from vimp_tui.world.profile import Profile, Steering


def doing(*steps, **attributes):
    """A bot that calls one of `steps` with `act` in each tick, and keeps its frames."""

    class Doing(Bot):
        def init(self):
            self.frames = []

        def tick(self, frame, act):
            self.frames.append(frame)
            if frame.tick < len(steps):
                steps[frame.tick](act)

    return type("Doing", (Doing,), attributes)


def nothing(act):
    pass


@pytest.mark.parametrize(("rate", "ticks"), [(1, 6), (10, 60), (15, 90), (30, 180)])
def test_a_bot_ticks_at_its_own_rate_under_a_faster_timer(bench, rate, ticks):
    run = bench("idle", options={"rate": rate})
    run.tick(180, ms=1000 / 30)
    assert abs(run.health.ticks - ticks) <= 1


def test_an_uneven_timer_loses_no_tick_and_a_pause_brings_no_burst(bench):
    run = bench("idle")
    for ms in (100, 130, 70, 120, 80, 5000):
        run.tick(ms=ms)
    run.tick(3, ms=1)
    assert run.health.ticks == 6


def test_a_tap_lasts_one_tick_and_a_press_until_released(bench):
    def tap(act):
        act.tap("left")

    run = bench(
        doing(tap, tap, lambda act: act.press("forward"), nothing, lambda a: a.release("forward"))
    )
    assert [run.tick() for _ in range(5)] == [
        ["down:left"],
        [],
        ["up:left", "down:forward"],
        [],
        ["up:forward"],
    ]


def test_a_trigger_acts_at_each_tap_and_a_tap_leaves_a_pressed_key_down(bench):
    def tap(act):
        act.tap("fire")
        act.tap("forward")
        act.tap(None)

    run = bench(doing(lambda act: act.press("forward"), tap, tap))
    assert run.tick(5) == ["down:forward", "down:fire", "down:fire"]


def test_a_frame_is_a_value_with_the_events_since_the_last_tick(bench):
    run = bench(doing())
    run.tick()
    run.hear(HostPort.PANEL, ["h:7"])
    run.hear(HostPort.CHAT, ["hi", "Bob", 2])
    run.tick(2)
    first, second, third = run.bot.frames
    assert (first.panel["health"], second.panel["health"]) == (100, 7)
    assert [type(each) for each in second.events] == [events.PanelChanged, events.ChatLine]
    assert not third.events
    assert (third.tick, third.time, third.dt) == pytest.approx((2, 0.2, 0.1))
    assert (first.team, first.me.id, len(first.enemies)) == ("team1", first.id, 0)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (lambda act: act.tap("fier"), "did you mean 'fire'"),
        (lambda act: act.join("team9"), "unknown team 'team9'"),
        (lambda act: act.vote("mapChange", "nowhere"), "unknown vote"),
        (lambda act: act.open_vote("kick"), "unknown vote 'kick'"),
        (lambda act: act.aim(math.nan, 0), "not a point"),
        (lambda act: act.goto((math.inf, 0)), "not a point"),
        (lambda act: act.leave(back_in=-1), "cannot be back"),
        (lambda act: act.goto(None), "a target is one entity or (x, y), not None"),
        (lambda act: act.goto((1, 1), within=-1), "cannot be -1"),
    ],
)
def test_what_the_host_did_not_offer_is_the_bots_error_and_is_not_sent(bench, step, words):
    run = bench(doing(step))
    assert run.tick() == []
    assert words in run.health.errors[0].message
    assert run.health.errors[0].message.startswith(__file__)


def test_events_failures_and_the_wish_to_leave_reach_the_owner(bench):
    steps = (
        lambda act: act.emit("seen", 3, "tanks\x1b[2J"),
        lambda act: act.fail("too slow", math.nan),
        lambda act: act.leave(back_in=2),
    )
    run = bench(doing(*steps), index=4)
    run.tick(5)
    assert run.raised == [
        CustomEvent("seen", 3, "tanks[2J", 0, 4),
        CustomEvent("assertion", "nan", "too slow", 1, 4, failed=True),
    ]
    assert (run.left, run.health.ticks) == ([LeaveRequest(2, False)], 3)


def test_a_numpy_value_stays_a_number(bench):
    run = bench(doing(lambda act: act.emit("n", np.int64(0)), lambda act: act.emit("b", np.False_)))
    run.tick(2)
    assert [repr(each.value) for each in run.raised] == ["0", "False"]


def test_within_0_is_the_point_itself(bench):
    class Near(Bot):
        def tick(self, frame, act):
            point = frame.me.x + 5, frame.me.y
            self.progress = act.goto(point), act.goto(point, within=0)

    run = bench(Near)
    run.tick()
    assert run.bot.progress == ("arrived", "driving")


async def test_an_empty_team_is_not_taken_for_none(bench):
    run = bench("idle", options={"team": ""})
    run.hear(HostPort.VOTE, ["team1", "team2", "spectators"])
    with pytest.raises(UsageError, match="unknown team ''"):
        await run.driver.join_team("team1")


@pytest.mark.parametrize(
    ("read", "words"),
    [
        (lambda frame: frame.world.table("m2"), "unknown snapshot key 'm2'.*choose from.* m1"),
        (lambda frame: frame.world.table("m1").column("helth"), "did you mean 'health'"),
        (lambda frame: frame.enemies.health, "unknown column 'health'.*choose from x, y"),
        (lambda frame: frame.me.health, "Entity: unknown attribute 'health'.*choose from.* vx"),
        (lambda frame: frame.enemys, "Frame: unknown attribute 'enemys' .did you mean 'enemies'"),
        (lambda frame: frame.enemies["0"], r"use `get\('0'\)`"),
        (lambda frame: frame.stat.value(frame.id, "scroe"), "did you mean 'score'"),
        (lambda frame: frame.panel["helth"], r":\d+: PanelKeyError: .*health"),
    ],
)
def test_an_unknown_name_is_answered_with_those_that_there_are(bench, read, words):
    run = bench(type("Reader", (Bot,), {"tick": lambda self, frame, act: read(frame)}))
    run.tick()
    assert re.search(words, run.health.errors[0].message)


def test_all_that_a_bot_meets_has_a_short_repr(bench):
    class Shower(Bot):
        def tick(self, frame, act):
            act.tap("fire")
            parts = [getattr(frame, name) for name in dir(frame) if not name.startswith("_")]
            parts += [self, frame, act, frame.world.actors, frame.world.table("m1"), *frame.events]
            self.shown = [
                repr(each) for each in parts if not callable(each) and each is not frame.events
            ]

    run = bench(Shower)
    run.tick()
    assert [each for each in run.bot.shown if " at 0x" in each or len(each) > 400] == []
    assert {"<Shower index=0 seed=0>", "<Act of tick 0: tap('fire')>", "<Entities: none>"} <= set(
        run.bot.shown
    )
    assert any(each.startswith("<Frame tick=0 time=0.00 me=<Entity m1 ") for each in run.bot.shown)


def test_the_hash_depends_on_the_seed_and_index_alone(bench):
    def hash_of(**arguments):
        run = bench("monkey", **arguments)
        run.tick(50)
        return run.driver.hash

    assert hash_of(seed=1) == hash_of(seed=1)
    assert len({hash_of(seed=1), hash_of(seed=2), hash_of(seed=1, index=1)}) == 3


def test_generators_are_apart_by_salt_and_the_same_in_any_process(bench):
    bot = bench("idle", seed=5, index=2).bot
    bot.rng("other").random()
    code = "import random; print(random.Random('5/2/aim').random())"
    assert bot.rng("aim").random() == float(subprocess.check_output([sys.executable, "-c", code]))


@pytest.mark.parametrize("name", ["monkey", "forager", "wander"])
def test_a_restored_bot_goes_on_as_the_first_did(bench, name):
    first, second = bench(name, seed=1), bench(name, seed=2)
    first.tick(20), second.tick(20)
    second.bot.restore(first.bot.snapshot())
    second.guest._machine.outbox.held = dict(first.guest._machine.outbox.held)
    first.tick(40), second.tick(40)
    commands = [[tick.commands for tick in run.ticks[20:]] for run in (first, second)]
    assert any(commands[0])
    assert commands[0] == commands[1]


def test_shutdown_is_called_once(bench):
    calls = []
    run = bench(doing(shutdown=lambda self: calls.append(self.index)))
    run.driver.close(), run.driver.close()
    assert (calls, run.tick(), run.health.ticks) == ([0], [], 0)


def test_a_vote_from_before_a_rejoin_is_not_answered(bench):
    run, rejoined = bench("idle"), bench("idle")
    run.hear(HostPort.VOTE, {"name": "mapChangeByUser", "params": ["Bob", "maze"]})
    run.tick()
    run.driver.attach(rejoined.guest)
    assert (run.tick(30), rejoined.sent) == ([], [])


def test_a_vote_is_refused_unless_the_bot_answers_or_opts_out(bench):
    def answers(bot, **options):
        run = bench(bot, options=options)
        run.hear(HostPort.VOTE, {"name": "mapChangeByUser", "params": ["Bob", "maze"]})
        return run.tick(30)

    assert answers("idle") == [["mapChangeByUser", "No"]]
    assert answers("idle", answers_votes=False) == []
    agreeing = doing(nothing, lambda act: act.vote("mapChangeByUser", "Yes"))
    assert answers(agreeing) == [["mapChangeByUser", "Yes"]]


def test_an_idle_bot_stirs_often_enough_without_moving(bench):
    assert bench("idle").tick(100, ms=1000) == ["up:left"] * 3
    assert bench("idle", options={"stays_awake": False}).tick(100, ms=1000) == []


def test_a_dead_bot_presses_the_profiles_respawn_key(bench):
    def keys(alive_slot, **options):
        state = type(Profile(1).state)(alive=alive_slot)
        profile = Profile(1, steering=Steering(respawn="fire"), state=state)
        return bench("idle", profile=profile, options=options).tick(15)

    # The practice game's slot 0 is x, and its slot 7 is always 0.
    assert (keys(0), keys(7), keys(7, respawns=False)) == ([], ["down:fire"] * 2, [])


def test_a_walker_holds_the_keys_that_point_at_its_target(bench):
    steering = Steering("walker", forward="forward", back="back", left="left", right="right")
    steps = (lambda act: act.steer_to((600, 0)), lambda act: act.goto((24, 300)))
    run = bench(doing(*steps), profile=Profile(1, steering=steering))
    run.tick()
    assert set(run.guest.held) == {"right", "forward"}
    run.tick()
    assert set(run.guest.held) == {"left", "back"}
