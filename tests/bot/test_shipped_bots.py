"""Each bot in bots/ does what it says, in the practice game."""

import msgspec
import pytest

from vimp_tui import Bot, events
from vimp_tui.bot import load_bot
from vimp_tui.protocol.messages import HostPort
from vimp_tui.world.profile import INFERRED, Profile, Steering, find_profile

NAMES = [
    "idle",
    "wander",
    "hunter",
    "duelist",
    "forager",
    "spectator",
    "chatter",
    "churner",
    "monkey",
    "sentry",
]
KEYLESS = Profile(1, steering=Steering("snake"))


@pytest.mark.parametrize("profile", [None, INFERRED, KEYLESS], ids=["own", "inferred", "keyless"])
@pytest.mark.parametrize("name", NAMES)
def test_it_runs_with_any_profile(bench, name, profile):
    run = bench(name, profile=profile)
    run.tick(100)
    assert run.health.ticks
    assert (run.health.errors, run.health.dropped) == ([], {})


def test_the_churner_is_abrupt_only_on_request(bench):
    polite, rough = bench("churner"), bench("churner", options={"abrupt": True})
    polite.tick(210), rough.tick(210)
    assert [request.abrupt for request in polite.left + rough.left] == [False, True]
    assert 1 <= polite.left[0].back_in <= 3


def test_the_chatter_talks_and_votes(bench):
    run = bench("chatter", options={"lines": ["hi"], "map_votes": 8})
    assert {"hi", "maps"} == set(run.tick(90))
    run.hear(HostPort.VOTE, ["maze"])
    assert ["mapChange", "maze"] in run.tick()


def test_the_chatter_answers_only_the_newest_offer_and_may_have_no_lines(bench):
    run = bench("chatter", options={"lines": [], "every": 0})
    for name in "maze", "bridge":
        run.hear(HostPort.VOTE, {"name": "mapChangeBySystem", "values": [name]})
    assert run.tick(30) == [["mapChangeBySystem", "bridge"]]
    assert run.health.errors == []


def test_the_monkey_tries_every_action_and_the_pointer(bench):
    sent = bench("monkey").tick(300)
    assert {f"down:{key}" for key in ("forward", "back", "left", "right", "fire")} <= set(sent)
    assert any(each.startswith("aim:") for each in sent)


def test_the_hunter_kills_while_the_spectator_watches(match):
    run = match("hunter", "idle", load_bot("spectator", {"every": 0.1}))
    run.until(lambda: run.guest.stat.value(run.guest.id, "score"))
    assert run.drivers[2].guest.team == "spectators"
    assert any(name == "Bot2" and "Player" in text for name, text in run.received)


def test_the_forager_eats(match):
    run = match("forager")
    run.until(lambda: run.guest.panel.get("pickups", 0) >= 2)
    assert run.tank().pickups >= 2


@pytest.mark.parametrize(
    "options", [{}, {"spectators": False, "leaderboard": True}], ids=["rounds", "leaderboard"]
)
def test_none_raises_through_deaths_rounds_votes_and_maps(match, options):
    bots = [name for name in NAMES if name not in ("churner", "chatter", "monkey")]
    bots += load_bot("chatter", {"map_votes": 2}), load_bot("monkey", {"changes_team": True})
    run = match(*bots, round_time=3, round_pause=0.5, map_time=5, vote_time=1, **options)
    maps = []
    run.guest.on(events.MapLoaded, maps.append)
    run.play(9)  # which asserts that none has raised
    assert maps or options
    assert all(driver.health.ticks > 60 for driver in run.drivers)


def test_a_bot_is_told_the_turn_rate_of_its_own_size(bench):
    class Reader(Bot):
        def tick(self, frame, act):
            self.seen = frame.me.value, frame.steering.turn_rate

    profile = find_profile("practice")
    steering = msgspec.structs.replace(profile.steering, turn_falloff=0.4)
    run = bench(Reader, profile=msgspec.structs.replace(profile, steering=steering))
    run.tick()
    assert run.bot.seen == (1, 2)


def test_a_tank_that_cannot_stop_is_steered_as_a_snake(match):
    class Unstoppable(Bot):
        progress = "driving"

        def tick(self, frame, act):
            act.press("forward")
            self.progress = act.goto((100, 270), within=25)

    profile = find_profile("practice")
    steering = msgspec.structs.replace(profile.steering, kind="snake", forward=None, back=None)
    profile = msgspec.structs.replace(profile, steering=steering)
    run = match(Unstoppable, profile=profile)
    run.until(lambda: run.bot.progress == "arrived")
    assert run.guest.me(run.guest.look()).distance_to(100, 270) < 80


def test_an_idle_bot_outlasts_the_idle_kick(match):
    run = match("idle", load_bot("idle", {"stays_awake": False}), idle_time=35)
    run.play(40)
    assert run.kicked == ["Bot1"]
