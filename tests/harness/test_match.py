"""`Match`, on the practice game."""

import json
from pathlib import Path

import pytest

from vimp_tui import Bot, Capture, Disconnected, JoinError, Match, Script, UsageError, events
from vimp_tui.bot import replay_bot

FACE_TO_FACE = {"team1": [(100, 270, 0)], "team2": [(180, 270, 180)]}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_hit_costs_health(vimp_match):
    vimp_match.configure(spawn_points=FACE_TO_FACE)
    ann, bob = vimp_match.join("Ann", team="team1"), vimp_match.join("Bob", team="team2")
    vimp_match.run(1)
    assert [(each.x, each.y) for each in vimp_match.world.actors] == [(100, 270), (180, 270)]
    ann.press("fire")
    vimp_match.run(1)
    assert bob.panel["health"] < ann.panel["health"] == 100


async def test_it_works_in_an_async_test(vimp_match):
    ann = vimp_match.join("Ann")
    assert vimp_match.until(lambda: ann.me(ann.look())).id == ann.id


def test_guests_take_the_smallest_team_and_leave(vimp_match):
    ann, bob = vimp_match.join("Ann"), vimp_match.join("Bob")
    assert {ann.team, bob.team} == {"team1", "team2"}
    vimp_match.leave(ann)
    assert (ann.closed.cause, vimp_match.guests) == ("left", [bob])
    vimp_match.until(lambda: list(bob.stat.rows) == [bob.id])


def test_time_passes_only_as_asked(vimp_match):
    vimp_match.join()
    began = vimp_match.time
    vimp_match.run(0)
    vimp_match.run(0.1)
    assert vimp_match.time - began == pytest.approx(0.1)
    with pytest.raises(TimeoutError, match=r"test_match.py:\d+\) did not hold within 0.5 s"):
        vimp_match.until(lambda: False, timeout=0.5)
    assert vimp_match.time - began == pytest.approx(0.6)


def test_a_seed_decides_the_match_however_its_time_is_split():
    def last_frame(seed, *times):
        with Match(seed=seed, settings={"opponents": 1}) as match:
            ann = match.join("Ann", bot="wander")
            for seconds in times:
                match.run(seconds)
                ann.look()
                assert match.world.actors
            return ann.frame.data

    assert last_frame(1, 2) == last_frame(1, 0.025, 0.725, 1.25) != last_frame(2, 2)


def test_a_map_and_settings_are_chosen_before_the_match_begins(vimp_match):
    vimp_match.configure(map="maze")
    vimp_match.configure(settings={"roundTime": "15s", "maxPlayers": 1})
    ann = vimp_match.join("Ann")
    assert ann.map.map == vimp_match._game.map_data("maze")["map"]
    assert 10 < vimp_match.until(lambda: ann.panel.get("time")) <= 15
    with pytest.raises(JoinError, match="Bob cannot join: the room is full"):
        vimp_match.join("Bob")
    with pytest.raises(UsageError, match="before the first `join`"):
        vimp_match.configure(seed=2)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda match: match.configure(map="mase"), "did you mean 'maze'"),
        (lambda match: match.configure(settings={"roundtime": 1}), "did you mean 'roundTime'"),
        (lambda match: match.configure(seed="1"), "whole number"),
        (lambda match: match.configure(spawn_points={"red": [(1, 2)]}), "unknown team 'red'"),
        (lambda match: match.configure(spawn_points={"team1": (1, 2)}), r"a list of \(x, y\)"),
        (lambda match: match.join(team="team3"), "unknown team 'team3'"),
        (lambda match: match.join(bot="huntr"), "did you mean 'hunter'"),
        (lambda match: match.join(options={"rate": 1}), "give a `bot`"),
        (lambda match: match.join("<b>"), "the name"),
        (lambda match: match.join().press("fier"), "did you mean 'fire'"),
        (lambda match: match.leave("Ann"), "not a guest of this match"),
        (lambda match: match.bot(match.join()), "has no bot"),
        (lambda match: match.world, "`join` one first"),
        (lambda match: match.run(-1), "seconds from 0 up"),
        (lambda match: match.run("1s"), "seconds from 0 up"),
        (lambda match: match.until(True), "put `lambda:` first"),
    ],
)
def test_a_mistake_is_named(vimp_match, mistake, words):
    with pytest.raises(UsageError, match=words):
        mistake(vimp_match)


def test_a_bot_can_take_over_and_give_back(vimp_match):
    class Driver(Bot):
        key: str = "back"
        has_ended = False

        def tick(self, frame, act):
            act.press(self.key)

        def shutdown(self):
            self.has_ended = True

    ann = vimp_match.join("Ann")
    vimp_match.attach(ann, Driver, {"key": "forward"})
    bot = vimp_match.bot(ann)
    vimp_match.until(lambda: ann.held == ("forward",))
    vimp_match.attach(ann, None)
    assert (ann.held, bot.has_ended) == ((), True)


def test_a_bot_leaves_and_comes_back(vimp_match):
    class Visitor(Bot):
        def tick(self, frame, act):
            if frame.tick == 1:
                act.leave(back_in=0.5)

    first = vimp_match.join("Ann", team="team2", bot=Visitor)
    vimp_match.until(lambda: first.closed)
    (second,) = vimp_match.until(lambda: vimp_match.guests)
    assert vimp_match.time * 1000 - first.closed.at == pytest.approx(500, abs=40)
    vimp_match.until(lambda: second.team == "team2")


class Raises(Script):
    async def run(self):
        await self.sleep(0.5)
        raise KeyError("lost")


class Fails(Script):
    async def run(self):
        await self.sleep(0.5)
        self.act.fail("too slow")


@pytest.mark.parametrize(
    ("bot", "kind", "words"),
    [(Raises, KeyError, "(?s)lost.*bot raises of Ann"), (Fails, AssertionError, "too slow.*Ann")],
)
def test_a_bots_error_is_raised_once(vimp_match, bot, kind, words):
    vimp_match.join("Ann", bot=bot)
    with pytest.raises(kind, match=words):
        vimp_match.run(5)
    assert vimp_match.time < 1
    vimp_match.run(1)


def test_an_error_in_a_bots_shutdown_is_not_lost():
    class Counter(Bot):
        def shutdown(self):
            raise AssertionError("no kill")

    with pytest.raises(AssertionError, match=r"(?s)no kill.*is in recordings"), Match() as match:
        match.join(bot=Counter)


def test_a_refusal_of_the_first_guest_is_not_hidden_by_saving_the_match():
    with pytest.raises(UsageError, match="refused the name"), Match() as match:
        match.join("?")


def test_a_listeners_error_is_raised(vimp_match):
    vimp_match.join("Ann").on(events.Frame, lambda _: vimp_match.run(1))
    with pytest.raises(UsageError, match=r"(?s)cannot run the match.*ended the guest Ann"):
        vimp_match.run(1)


def test_a_crash_is_raised_with_its_stack_by_every_call(vimp_match, chat_crashes):
    vimp_match.join("Ann").say("boom")
    for _ in range(2):
        with pytest.raises(Disconnected, match=r"(?s)threw KeyError: 'boom'.*at handle_chat"):
            vimp_match.run(1)


def test_a_crash_by_the_last_command_is_raised_and_saved(chat_crashes):
    with pytest.raises(Disconnected) as raised, Match() as match:
        match.join("Ann").say("boom")
    (scenario,) = Path("recordings").glob("*.scenario.json")
    assert str(scenario) in raised.value.__notes__[-1]
    assert json.loads(scenario.read_text())["timeline"][-1]["text"] == "boom"


def test_a_good_match_is_saved_only_on_request(tmp_path):
    with Match() as match:
        match.join()
    assert not any(tmp_path.iterdir())
    with pytest.raises(UsageError, match="has ended"):
        match.run(1)
    with Match(record="runs", seed=3) as match:
        match.join("Ann", bot="wander")
        match.run(2)
    capture, scenario = sorted(Path("runs").iterdir())
    assert Capture(capture)
    assert replay_bot(capture, "wander").same
    assert json.loads(scenario.read_text())["seed"] == 3
