"""Playing a match that we host, with the practice game in the place of a game's folder."""

import json
import os

import pytest

from tests.tui.entry.press_keys import press, shown, until
from tests.tui.running_app import in_match, running
from vimp_tui.cli import run
from vimp_tui.errors import UsageError
from vimp_tui.local.crash import HostCrash
from vimp_tui.local.practice_game import PracticeGame, PracticeHost
from vimp_tui.tui.play import local_flow
from vimp_tui.tui.play.options import LocalOptions, PlayOptions

FAILING_BOT = """
from vimp_tui import Bot

class Clumsy(Bot):
    def tick(self, frame, act):
        raise ValueError("oops")
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def playing(local, has_menu=False, **options):
    return running(lambda app: local_flow.play_local(app, local, PlayOptions(**options), has_menu))


def chat(app):
    return "\n".join(line.text for line in app.screen.match_log.chat)


def teams(guest):
    return {row.name: guest.stat.team_of(row) for row in guest.stat.rows.values()}


async def test_bots_play_too_and_the_recording_has_the_exact_scenario(tmp_path):
    (tmp_path / "clumsy.py").write_text(FAILING_BOT)
    local = LocalOptions(None, "maze", {"roundTime": "30s"}, 7, ["hunter", "clumsy.py"])
    async with playing(local, team="team2", record=tmp_path / "out") as pilot:
        guest = await in_match(pilot.app)
        await until(lambda: "clumsy.py:6" in chat(pilot.app) and "oops" in chat(pilot.app))
        await until(lambda: teams(guest) == {"Player": "team2", "Bot1": "team1", "Bot2": "team2"})
    for report in pilot.app.after_exit:
        report()
    (capture,), (file,) = (list(tmp_path.glob(f"out/*.{kind}")) for kind in ("mcap", "json"))
    scenario = json.loads(file.read_text())
    assert file.name.startswith(capture.stem) and scenario["meta"]["exact"]
    assert (scenario["seed"], scenario["map"], scenario["room"]["roundTime"]) == (7, "maze", 30_000)
    assert len(scenario["participants"]) == 3


def break_the_host(monkeypatch):
    def planted(self, command):
        raise ValueError("planted")

    monkeypatch.setattr(PracticeHost, "_apply", planted)


async def test_a_host_that_throws_is_raised_with_its_stack_and_leaves_its_scenario(
    tmp_path, monkeypatch
):
    with pytest.raises(HostCrash, match="planted") as raised:
        async with playing(LocalOptions(None, seed=1)) as pilot:
            guest = await in_match(pilot.app)
            break_the_host(monkeypatch)
            guest.say("boom")
            await until(lambda: pilot.app.is_leaving)
    assert raised.value.details[0].startswith("at ")
    (file,) = tmp_path.glob("recordings/*-crash.scenario.json")
    assert json.loads(file.read_text())["timeline"][-1]["text"] == "boom"


async def test_a_rebuild_reloads_a_broken_one_does_not_and_a_crash_is_in_the_summary(
    tmp_path, monkeypatch
):
    manifest = tmp_path / "manifest.json"

    def build(text, at):
        manifest.write_text(text)
        os.utime(manifest, (at, at))

    def open_game(path):
        if json.loads(manifest.read_text()):
            raise UsageError("the game's build has no Node core")
        return PracticeGame()

    build("{}", 1)
    monkeypatch.setattr(local_flow, "open_game", open_game)
    monkeypatch.setattr(local_flow, "POLL_S", 0.02)
    async with playing(LocalOptions(manifest), has_menu=True) as pilot:
        first = await in_match(pilot.app)
        build('{"is": "broken"}', 2)
        await until(lambda: "not loaded: the game's build has no Node core" in chat(pilot.app))
        assert not first.closed
        build("{}", 3)
        second = await in_match(pilot.app, after=first)
        assert first.closed and "was rebuilt" in chat(pilot.app)
        break_the_host(monkeypatch)
        second.say("boom")
        await shown(pilot.app, "planted", "Stack", "Saved recordings/")
        await press(pilot, "escape")
        await until(lambda: pilot.app.is_leaving)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--map moon", "unknown map 'moon'"),
        ("--set speed=2", "unknown setting 'speed'"),
        ("--set maxPlayers=3 -n 3", "give -n 2 or fewer"),
        ("--bot huntr", "did you mean 'hunter'"),
        ("--bot hunter --bot wander -n 1", "give -n 2 or more"),
        ("127.0.0.1:1 --seed 0", "--seed needs a game's folder"),
        (".", "is not a game"),
        ("--map maze", "needs a terminal"),
    ],
)
async def test_a_wrong_option_is_one_line_even_with_no_terminal(arguments, cause, capsys):
    assert await run(["play", *arguments.split()]) == 2
    assert cause in (message := capsys.readouterr().err) and message.count("\n") == 1
