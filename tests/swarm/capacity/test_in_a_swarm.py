"""Stages and `--find-capacity` in whole runs of the practice game, in game time."""

import json

import pytest

from tests.swarm.helpers import bot_file, run_command
from vimp_tui.local.practice_game import PracticeHost

SEARCH = "--fast", "--find-capacity", "--for", "2s", "--bot", "idle"
PLAN = """
version = 1
fast = true
[[bots]]
bot = "idle"
[[stages]]
bots = 1
hold = "3s"
thresholds = ["host_step_ms.max<5"]
[[stages]]
bots = 3
ramp = "1.3s"
hold = "4.2s"
thresholds = ["host_step_ms.mean<%d"]
"""


@pytest.fixture
def plan_file(tmp_path):
    def write(text):
        (tmp_path / "plan.toml").write_text(text)
        return tmp_path / "plan.toml"

    return write


@pytest.fixture
def swarm(capsys, tmp_path, monkeypatch):
    """Runs a swarm whose host needs 4 ms a step for each guest. Gives its JSON and its summary."""
    take_step = PracticeHost._take_step

    def costly_step(host):
        take_step(host)
        return 4.0 * len(host._connections)

    async def run(*arguments):
        done = await run_command(capsys, *arguments, "--json", "result.json")
        return json.loads((tmp_path / "result.json").read_text()), done[1]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(PracticeHost, "_take_step", costly_step)
    return run


async def test_the_edge_of_a_step_cost_that_grows_with_players(swarm, tmp_path):
    result, summary = await swarm(*SEARCH, "--html", "report.html")
    capacity = result["capacity"]
    assert (capacity["holds"], capacity["breaks_at"], capacity["limit"]) == (2, 3, "host_step")
    assert (result["exit_code"], result["reason"]) == (0, capacity["text"])
    assert "holds 2 bots; at 3, the host's step time gave way: host_step_ms.mean<8.33" in summary
    costs = [(each["bots"], each["metrics"]["host_step_ms"]["mean"]) for each in result["stages"]]
    assert costs == [(2, 8), (4, 16), (3, 12), (3, 12), (2, 8)]
    assert not [
        each for each in (*result["thresholds"], *result["checks"]) if each["status"] == "fail"
    ]
    page = (tmp_path / "report.html").read_text()
    assert '"x": [2, 3, 4], "y": [8.0, 12.0, 16.0]' in page


async def test_a_full_room_is_the_limit_and_fails_nothing(swarm):
    result, summary = await swarm(*SEARCH, "--set", "maxPlayers=1")
    assert (result["passed"], len(result["rooms"])) == (True, 1)
    assert result["reason"] == (
        "holds 1 bot; at 2, the room's size gave way: room1 was full with 1 bot"
    )
    assert "FAIL" not in summary


async def test_bots_join_one_by_one_and_no_more_come_after_a_refusal(swarm):
    result, _ = await swarm(*SEARCH, "--set", "maxPlayers=2", "--no-default-thresholds")
    refused = [each for each in result["stages"] if each["refusal"]]
    assert [(each["bots"], each["counters"]["join_failures"]) for each in refused] == [
        *((4, 1), (3, 1), (3, 1))
    ]
    assert (result["capacity"]["holds"], result["bots"]["started"]) == (2, 3)


async def test_bots_that_were_stopped_prove_no_capacity(swarm, tmp_path):
    bot = bot_file(tmp_path, "1 / 0")["bot"]
    flags = "--fast", "--find-capacity", "--for", "2s", "-n", 2, "--known-fault", "botErrors"
    result, _ = await swarm(*flags, "--bot", bot)
    assert (result["verdict"], len(result["stages"])) == ("inconclusive", 1)
    assert "we ourselves gave way: Bot1 was stopped" in result["reason"]


async def test_a_search_does_not_pass_on_a_threshold_that_it_never_judged(swarm):
    result, _ = await swarm(*SEARCH, "-n", 1, "--threshold", "resume_ms.max<5")
    assert (result["exit_code"], result["reason"]) == (1, "resume_ms.max<5: no samples")
    assert result["capacity"]["text"] == "holds at least 1 bot: nothing gave way"


@pytest.mark.parametrize(("limit", "passed"), [(13, True), (11, False)])
async def test_a_stage_has_its_own_metrics_and_thresholds(swarm, plan_file, limit, passed):
    """At 12 ms, the second stage would fail the default that its own threshold replaces."""
    result, summary = await swarm("--plan", plan_file(PLAN % limit))
    first, second = result["stages"]
    assert (first["bots"], first["metrics"]["host_step_ms"]["max"]) == (1, 4)
    assert (second["bots"], second["metrics"]["host_step_ms"]["min"]) == (3, 12)
    assert [each["counters"]["joins"] for each in (first, second)] == [1, 2]
    assert second["seconds"] == pytest.approx(4.2, abs=0.5) and second["with_actor"] == 3
    failed = [each["name"] for each in result["thresholds"] if each["status"] == "fail"]
    assert failed == ([] if passed else ["host_step_ms.mean<11 in stage 2"])
    assert (result["passed"], "broke: host_step_ms" in summary) == (passed, not passed)


@pytest.mark.parametrize(
    ("plan", "flags", "message"),
    [
        (PLAN % 1, ["--find-capacity"], "makes its own stages"),
        ("version = 1", ["--find-capacity", "--for", "1s"], "2s or more"),
        ((PLAN % 1).replace("max<5", "most<5"), [], "$.stages[0].thresholds[0]"),
    ],
    ids=["stages", "short trials", "a wrong threshold"],
)
async def test_a_wrong_plan_is_refused(capsys, plan_file, plan, flags, message):
    code, _, error = await run_command(capsys, "--plan", plan_file(plan), *flags)
    assert code == 2 and message in error
