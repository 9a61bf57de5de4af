"""Gameplay in the summary and the HTML report, and in the comparison of two runs."""

import json
import re
from pathlib import Path

import msgspec
import pytest

from tests.report.helpers import report
from tests.report.sample_results import HOSTILE, assert_harmless, distribution, passed
from tests.swarm.gameplay.simulated_runs import simulated
from vimp_tui import cli
from vimp_tui.files.write import write_json
from vimp_tui.report.baseline import compare
from vimp_tui.report.heatmaps import MapPicture
from vimp_tui.report.html import html_report
from vimp_tui.swarm.gameplay_result import MapLayout

RELEASED = Path(__file__).with_name("released_result.json")  # as version 0.1.0 wrote it


def run(seed, **options):
    return passed(gameplay=simulated(seed, **options))


def changes(old, new):
    return {change.name: (change.before, change.after) for change in compare(old, new).changes}


@pytest.mark.parametrize("options", [{"rounds": 5}, {"rounds": 60}, {"rounds": 150, "streak": 0.8}])
def test_two_runs_of_one_game_show_no_difference(options):
    runs = [run(seed, **options) for seed in range(20)]
    assert [changes(*pair) for pair in zip(runs[::2], runs[1::2], strict=True)] == [{}] * 10


def test_four_times_the_damage_shows_after_a_few_rounds_and_shorter_rounds_after_more():
    damage = {"a: hunter: damage a hit": ("25", "100 (+300%)")}
    assert changes(run(1, rounds=8), run(2, rounds=8, hits=1)) == damage
    assert "a: seconds a round" in changes(run(1), run(2, hits=1))


def test_a_shift_in_the_wins_shows():
    assert set(changes(run(1), run(2, shares=(0.95,)))) == {
        "a: share of wins for team1",
        "a: share of wins for team2",
    }


def test_what_could_not_be_compared_is_said():
    (note,) = compare(run(1, rounds=2), run(2, rounds=2, hits=1)).notes
    assert "too little play to compare 7 figures" in note
    (note,) = compare(run(1), run(2, hits=1, map="b")).notes
    assert note == "Maps that only one run played were not compared: a, b."


def test_gameplay_and_unknown_metrics_are_not_judged_as_timing():
    names = "round_ms", "emit_score", "of_a_later_release"
    old, new = (passed(metrics=dict.fromkeys(names, distribution(ms))) for ms in (100, 900))
    assert changes(old, new) == {}


async def test_the_command_lists_changes_and_fails_only_if_asked(tmp_path, capsys):
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    write_json(old, run(1, rounds=8))
    write_json(new, run(2, rounds=8, hits=1))
    assert await cli.run(["compare", str(old), str(new)]) == 0
    assert "changed a: hunter: damage a hit 25 -> 100" in " ".join(capsys.readouterr().out.split())
    assert await cli.run(["compare", str(old), str(new), "--exit-code", "--json", "-"]) == 1
    assert json.loads(capsys.readouterr().out)["changes"][0]["direction"] == "changed"
    assert await cli.run(["compare", str(old), str(old), "--exit-code"]) == 0
    assert await cli.run(["compare", str(old), str(new), "--json", str(new)]) == 2


async def test_a_result_of_the_last_release_is_compared(tmp_path, capsys):
    new = tmp_path / "new.json"
    await report(run(1), baseline=RELEASED, json=new, quiet=True)
    assert await cli.run(["compare", str(RELEASED), str(new)]) == 0
    assert capsys.readouterr().out.count("not compared: the earlier result has none") == 2


async def test_the_summary_and_the_page_give_the_verdict_and_keep_names_as_text(tmp_path, capsys):
    text = msgspec.json.encode(passed(gameplay=simulated(1, shares=(0.9,)), verdict="failed"))
    for name in b'"team1"', b'"hunter"', b'"a"':
        text = text.replace(name, msgspec.json.encode(name.decode() + HOSTILE))
    result = msgspec.json.decode(text, type=type(passed()))
    await report(result)
    out = capsys.readouterr().out
    assert "Gameplay  100 rounds" in out and "UNFAIR" in out
    page = html_report(result, None, tmp_path)
    section = re.search(r'<section class="gameplay">.*?</section>', page, re.S)[0]
    assert section.count('<svg class="map"') == 2 and "UNFAIR" in section
    assert "<script" not in section and "<img" not in section
    assert_harmless(out + section)


def test_walls_and_heat_are_drawn_where_they_are_on_the_map():
    picture = MapPicture(MapLayout(40, 20, False, ["....", ".##."], {"red": [(10, 5)]}))
    assert picture.walls() == "M120.00 120.00h240.00v120.00h-240.00z"
    assert picture.shades([[0, 4], [1, 0]]) == {
        1: "M240.00 0.00h240.00v120.00h-240.00z",
        0.5: "M0.00 120.00h240.00v120.00h-240.00z",
    }
    assert picture.markers() == [(120, 60, 0, "red", 0)]
