"""One worker finds, shrinks and confirms faults that are planted in the practice game."""

import pytest

from tests.fuzz import planted
from vimp_tui.capture import CaptureReader
from vimp_tui.fuzz import coverage, kinds
from vimp_tui.fuzz.jobs import FuzzSpec, FuzzWorker, labels_of
from vimp_tui.fuzz.recipes import STYLES, Recipe, Steering, make_recipe
from vimp_tui.local.crash import HostCrash
from vimp_tui.local.practice_game import PracticeGame
from vimp_tui.scenario.in_words import steps_in_words
from vimp_tui.scenario.validate import find_problems

FOREVER = 10**6


async def opened(game=None, **spec):
    worker = FuzzWorker(FuzzSpec(None, **spec), game)
    await worker.open()
    return worker


def recipe(rates, seconds=2, players=3, **more):
    more = {"argument_sorts": ["name", "player"], "cpu_seconds": FOREVER} | more
    return Recipe(1, "yard", players, 6, seconds, rates=rates, **more)


async def reduced(worker, recipe):
    (found,) = worker.play(recipe, Steering(), FOREVER).occurrences
    reduction = await worker.reduce(found, FOREVER)
    assert reduction.is_finished and reduction.occurrence.fault.id == found.fault.id
    assert [
        each for each in find_problems(reduction.occurrence.scenario) if each.level == "fatal"
    ] == []
    return reduction


async def test_a_command_that_throws_comes_back_as_two_ops_with_its_line(monkeypatch, tmp_path):
    planted.command_that_throws(monkeypatch)
    rates = {"/whois": 2, "/name": 5, kinds.KEY: 20, kinds.TEAM: 2}
    reduction = await reduced(await opened(), recipe(rates))
    fault, scenario = reduction.occurrence.fault, reduction.occurrence.scenario
    assert steps_in_words(scenario) == ["Ann joins", "Ann types /whois 1"]
    assert (fault.kind, fault.where.owner) == ("crash", "game")
    assert fault.where.file.endswith("planted.py")
    assert "found.team" in fault.where.code and "AttributeError" in fault.message
    (capture := tmp_path / "finding.mcap").write_bytes(reduction.capture)
    assert [each.name for each in CaptureReader(capture).failures] == [fault.id]


async def test_a_sequence_keeps_the_ops_that_it_needs_and_their_labels(monkeypatch):
    planted.leave_after_rename(monkeypatch)
    rates = {"/name": 8, kinds.LEAVE: 1, kinds.JOIN: 1, kinds.SAY: 3}
    scenario = (await reduced(await opened(), recipe(rates, 6))).occurrence.scenario
    assert [op["op"] for op in scenario["timeline"]] == ["join", "chat", "leave"]
    assert [*map(kinds.kind_of, labels_of(scenario))] == ["/name", kinds.LEAVE]


async def test_a_failed_check_is_one_finding(monkeypatch):
    planted.nan_in_panel(monkeypatch)
    found = (await reduced(await opened(), recipe({"/heal": 9}, 1))).occurrence
    assert (found.fault.kind, found.fault.check) == ("check", "finiteValues")
    assert steps_in_words(found.scenario) == ["Ann joins", "Ann types /heal"]


async def test_a_users_check_is_kept_failing(tmp_path):
    (checks := tmp_path / "checks.py").write_text(
        "def check_crowd(room):\n    assert len(room.world.actors) < 2, 'too crowded'\n"
    )
    found = (await reduced(await opened(checks=[str(checks)]), recipe({}, 0.5))).occurrence
    assert found.fault.check == "check_crowd" and "too crowded" in found.fault.message
    assert [op["op"] for op in found.scenario["timeline"]] == ["join", "join"]


async def test_two_streams_for_one_seed_are_found_whenever_runs_are_compared(monkeypatch):
    planted.unseeded_dice(monkeypatch)
    monkeypatch.setattr("vimp_tui.fuzz.jobs.COMPARED_SHARE", 1)
    worker = await opened()
    found = (await reduced(worker, recipe({"/roll": 5, kinds.KEY: 9}, 1))).occurrence
    assert found.fault.message == "two runs of one seed send different chat messages"
    assert steps_in_words(found.scenario) == ["Ann joins", "Ann types /roll"]
    assert [each.id for each in await worker.replay(found.scenario)] == [found.fault.id]


async def test_a_leak_on_each_join_is_found_and_shows_again(monkeypatch):
    planted.leak_on_join(monkeypatch)
    worker = await opened()
    churn = recipe({kinds.JOIN: 20, kinds.LEAVE: 12}, 2.5, watches_heap=True)
    (found,) = worker.play(churn, Steering(), FOREVER).occurrences
    assert found.fault.kind == "leak" and "kB a join" in found.fault.message
    assert [each.id for each in await worker.replay(found.scenario)] == [found.fault.id]


async def test_a_spawn_point_in_a_wall_is_found_by_a_full_team():
    game = PracticeGame()
    settings = game.with_spawn_points(game.settings(), {"team2": [(100, 100), (120, 140), (8, 8)]})
    game.completed = lambda given: type(given)(given.seed, "yard", given.room, settings.config)
    worker = await opened(game)
    (found,) = worker.play(recipe({}, 0.2, one_team=1), Steering(), FOREVER).occurrences
    assert found.fault.message.endswith("spawned inside a wall at (8, 8) on yard")


async def test_an_explorer_drives_through_a_hole_in_the_border():
    game = PracticeGame()
    yard = game.map_data("yard")
    for row in yard["map"][8:14]:
        row[0] = 0
    game.completed = lambda given: type(given)(
        given.seed, "yard", given.room, {"maps": {"yard": yard}}
    )
    worker = await opened(game)
    assert worker.facts.open_maps == ["yard"]
    report = worker.play(recipe({}, 12, players=1, bots=["explorer"]), Steering(), FOREVER)
    assert [each.fault.check for each in report.occurrences] == ["actorsInBounds"]


async def test_a_sweep_finds_an_odd_argument_that_is_used_only_after_a_valid_one(monkeypatch):
    planted.second_argument_that_throws(monkeypatch)
    worker = await opened()
    turn = worker.facts.commands.index("/give")
    sweep = make_recipe(worker.facts, "arguments", turn, 1, Steering(), False)
    sweep.cpu_seconds = FOREVER
    (found,) = worker.play(sweep, Steering(), FOREVER).occurrences
    assert labels_of(found.scenario)[-1] == "/give: small number, JavaScript word"


async def test_others_join_after_a_command_that_only_a_lone_player_may_use(monkeypatch):
    planted.join_after_a_lone_players_command(monkeypatch)
    worker = await opened()
    turn = worker.facts.commands.index("/seats")
    late = make_recipe(worker.facts, "late joins", turn, 1, Steering([["/seats"]]), False)
    late.cpu_seconds = FOREVER
    steps = steps_in_words((await reduced(worker, late)).occurrence.scenario)
    assert steps == ["Ann joins", "Ann types /seats 1", "Bob joins"]


async def test_a_player_who_is_killed_takes_an_action(monkeypatch):
    planted.command_that_throws_after_a_death(monkeypatch)
    fight = recipe({}, 60, players=4, bots=["hunter"], death_actions=["/killer"])
    (found,) = (await opened()).play(fight, Steering(), FOREVER).occurrences
    assert "IndexError" in found.fault.message
    assert [*map(kinds.kind_of, labels_of(found.scenario))] == ["/killer"]


async def test_a_fatal_line_is_not_typed_again(monkeypatch):
    planted.other_command_that_throws(monkeypatch)
    worker, typing = await opened(), recipe({"/ratio": 9}, 1, argument_sorts=["name"])
    labels = [f"/ratio: {', '.join(['name'] * count)}" for count in range(4)]
    assert worker.play(typing, Steering(), FOREVER).occurrences
    assert not worker.play(typing, Steering(fatal_labels=labels), FOREVER).occurrences


async def test_a_fault_that_does_not_come_again_is_not_confirmed(monkeypatch):
    planted.other_command_that_throws(monkeypatch)
    worker = await opened()
    (found,) = worker.play(recipe({"/ratio": 9}), Steering(), FOREVER).occurrences
    monkeypatch.undo()
    assert await worker.reduce(found, FOREVER) is None


async def test_with_no_time_left_a_fault_is_played_only_to_confirm_it(monkeypatch):
    planted.other_command_that_throws(monkeypatch)
    worker = await opened()
    (found,) = worker.play(recipe({"/ratio": 9}), Steering(), FOREVER).occurrences
    assert (await worker.reduce(found, 0)).occurrence.fault.id == found.fault.id
    assert worker._runner.runs == 1


async def test_a_host_that_dies_in_any_job_ends_only_that_job(monkeypatch):
    def die(*_):
        raise HostCrash("the host ran out of memory")

    monkeypatch.setattr("vimp_tui.fuzz.jobs.COMPARED_SHARE", 1)
    game = PracticeGame()
    worker, start = await opened(game), game.start
    game.start, game.locate = lambda given: die() if given.varied else start(given), die
    (found,) = worker.play(recipe({}, 0.1), Steering(), FOREVER).occurrences
    assert found.fault.message == "the host ran out of memory"
    assert await worker.locate(["7 f"]) is None


async def test_a_fault_whose_players_are_refused_the_next_time_is_not_confirmed(monkeypatch):
    planted.other_command_that_throws(monkeypatch)
    worker = await opened()
    (found,) = worker.play(recipe({"/ratio": 9}), Steering(), FOREVER).occurrences
    planted.required_field(monkeypatch, accepted="SECRET")
    assert await worker.reduce(found, FOREVER) is None


@pytest.mark.parametrize("style", STYLES)
async def test_each_style_finds_nothing_in_the_healthy_game_and_depends_on_its_seed_alone(style):
    worker, reports = await opened(hostile=True), []
    for _ in range(2):
        made = make_recipe(worker.facts, style, 1, 5, Steering(), hostile=False)
        made.seconds, made.quiet_seconds, made.cpu_seconds = 1, 0, FOREVER
        made.players = min(made.players, 3)
        reports.append((made, worker.play(made, Steering(), FOREVER)))
    (first, report), (second, _) = reports
    assert first == second and report.occurrences == [] and report.game_seconds == 1
    assert report.coverage.reached[coverage.MAPS] == {first.map}
