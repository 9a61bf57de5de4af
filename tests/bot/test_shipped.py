import msgspec
import pytest

from tests.bot.stage import match
from vimp_tui import Bot
from vimp_tui.bot import load_bot
from vimp_tui.practice import practice_room
from vimp_tui.protocol.messages import HostPort
from vimp_tui.world.profile import INFERRED, Profile, Steering, find_profile

NAMES = [
    "idle",
    "wander",
    "hunter",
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
    assert [wish.abrupt for wish in polite.left + rough.left] == [False, True]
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


async def test_the_hunter_kills_while_the_spectator_watches(room):
    watcher = load_bot("spectator", {"every": 0.1})
    async with match(room.url, "hunter", "idle", watcher) as run:
        await run.until(lambda: run.guest.stat.value(run.guest.id, "score"))
        assert run.drivers[2].guest.team == "spectators"
        heard = await room.misbehave("received", guest="Bot2")
        assert any("Player" in each["text"] for each in heard)


async def test_the_forager_eats(room):
    async with match(room.url, "forager") as run:
        await run.until(lambda: run.guest.panel.get("pickups", 0) >= 2)
        assert (await room.misbehave("state"))["guests"]["Bot0"]["tank"]["pickups"] >= 2


def test_a_bot_is_told_the_turn_rate_of_its_own_size(bench):
    class Reader(Bot):
        def tick(self, frame, act):
            self.seen = frame.me.value, frame.steering.turn_rate

    profile = find_profile("practice")
    steering = msgspec.structs.replace(profile.steering, turn_falloff=0.4)
    run = bench(Reader, profile=msgspec.structs.replace(profile, steering=steering))
    run.tick()
    assert run.bot.seen == (1, 2)


async def test_a_tank_that_cannot_stop_is_steered_as_a_snake(room):
    class Unstoppable(Bot):
        progress = "driving"

        def tick(self, frame, act):
            act.press("forward")
            self.progress = act.goto((100, 270), within=25)

    profile = find_profile("practice")
    steering = msgspec.structs.replace(profile.steering, kind="snake", forward=None, back=None)
    profile = msgspec.structs.replace(profile, steering=steering)
    async with match(room.url, Unstoppable, profile=profile) as run:
        await run.until(lambda: run.bot.progress == "arrived")
        assert run.guest.me(run.guest.look()).distance_to(100, 270) < 80


async def test_an_idle_bot_outlasts_the_idle_kick(monkeypatch):
    monkeypatch.setattr("vimp_tui.bot.manners.WAKE_S", 0.2)
    asleep = load_bot("idle", {"stays_awake": False})
    async with (
        practice_room(opponents=0, idle_time=6) as room,
        match(room.url, "idle", asleep) as run,
    ):
        await run.until(lambda: run.drivers[1].guest.closed)
        assert run.guest.entered
