"""`vimp-tui fuzz` from its options to its reports, and from one run to the next."""

import asyncio
import json
import signal
from asyncio.subprocess import PIPE
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import pytest
from msgspec import msgpack

from tests.fuzz import planted
from tests.processes import start
from tests.shared_helpers import COMMAND, Finished
from vimp_tui import cli
from vimp_tui.fuzz import jobs, kinds, workers
from vimp_tui.fuzz.jobs import FuzzSpec, FuzzWorker
from vimp_tui.fuzz.recipes import Recipe
from vimp_tui.scenario.format import read_scenario, write_scenario
from vimp_tui.swarm.workers.rpc import RpcCall, answer_call


class WorkerInThisProcess:
    """So that it plays the game with the planted faults."""

    def __init__(self, main):
        self._worker = cache(lambda: FuzzWorker(self._spec))

    async def call(self, method, arguments):
        if method == "open":
            self._spec, _ = msgpack.decode(arguments, type=tuple[FuzzSpec, int])
        await asyncio.sleep(0)
        return await answer_call(RpcCall(0, method, arguments), self._worker)

    async def end(self, kill):
        pass


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    async def run(*arguments):
        return Finished(await cli.run([*map(str, arguments)]), *capsys.readouterr())

    return run


@pytest.fixture
def fuzz(command, monkeypatch):
    """`await fuzz(kinds, *options)` plays exactly one match, with those kinds of action."""
    monkeypatch.setattr(workers, "WorkerProcess", WorkerInThisProcess)

    async def run(actions, *options):
        recipe = Recipe(1, "yard", 2, 2, 1, cpu_seconds=1000, rates=dict.fromkeys(actions, 9))
        recipe.argument_sorts = ["name"]
        monkeypatch.setattr(jobs, "make_recipe", lambda *_: recipe)
        monkeypatch.setattr(FuzzWorker, "search", _without_deadline)
        monkeypatch.setattr("vimp_tui.fuzz.search.LAST_SHRINKS_S", 1000)
        done = await command("fuzz", "--for", "1ms", "--workers", 1, "--json", "r.json", *options)
        return done, json.loads(Path("r.json").read_text())

    return run


async def _without_deadline(
    self, style: str, turn: int, seed: int, steering: jobs.Steering, seconds_left: float
):
    return self.play(jobs.make_recipe(), steering, 1000)


async def test_a_finding_from_its_discovery_to_its_regression_test(fuzz, command):
    with pytest.MonkeyPatch.context() as game:
        planted.other_command_that_throws(game)
        done, result = await fuzz(["/ratio"], "--junit", "r.xml", "--html", "r.html")
        (finding,) = result["findings"]
        id, scenario = finding["id"], f"findings/{finding['id']}.scenario.json"
        assert (done.code, result["passed"], result["matches"]) == (1, False, 1)
        assert (finding["scenario"], finding["ops"], finding["hostile"]) == (scenario, 2, False)
        assert "steps:  Ann joins; Ann types /ratio" in done.out
        assert f"replay: vimp-tui scenario sim {scenario}\n" in done.out
        assert "/whois" not in done.out and "/color" in result["coverage"]["commands"]["missing"]
        assert ElementTree.parse("r.xml").find(f".//testcase[@name='{id}']/failure") is not None
        assert "<li><bdi>Ann types /ratio</bdi></li>" in Path("r.html").read_text()
        assert kinds.LABEL not in json.loads(Path(scenario).read_text())["timeline"][1]

        suite = await command("scenario", "sim", "findings", "--junit", "s.xml")
        assert suite.code == 1 and "ZeroDivisionError" in Path("s.xml").read_text()
        assert (await command("scenario", "sim", "findings", "--known-fault", id)).code == 0

        done, result = await fuzz([], "--known-fault", id)
        assert (done.code, [each["known"] for each in result["findings"]]) == (0, [True])

    done, result = await fuzz([])
    assert (done.code, result["findings"], result["fixed"][0]["id"]) == (0, [], id)
    assert (await command("scenario", "sim", scenario)).code == 0


async def test_an_edited_scenario_is_not_replaced(fuzz, monkeypatch):
    planted.other_command_that_throws(monkeypatch)
    path = Path((await fuzz(["/ratio"]))[1]["findings"][0]["scenario"])
    path.write_text(edited := path.read_text().replace('"text": "/ratio"', '"text": "hello"'))
    _, result = await fuzz(["/ratio"])
    assert path.read_text() == edited and result["findings"][0]["scenario"] != str(path)


@pytest.mark.parametrize("comes_again", [False, True])
async def test_a_regression_test_is_neither_replaced_nor_deleted(fuzz, monkeypatch, comes_again):
    planted.other_command_that_throws(monkeypatch)
    path = Path((await fuzz(["/ratio"]))[1]["findings"][0]["scenario"])
    passing = read_scenario(path)
    write_scenario(path, passing | {"timeline": passing["timeline"][:1]})
    before = path.read_text()
    if not comes_again:
        monkeypatch.setattr(FuzzWorker, "_confirmed", lambda *_: None)
    _, result = await fuzz(["/ratio"])
    assert path.read_text() == before
    assert len([*path.parent.glob("*.json")]) == 1 + comes_again
    assert (len(result["findings"]), len(result["fixed"])) == (comes_again, not comes_again)


async def test_a_saved_finding_is_tried_without_what_a_scenario_may_leave_out(fuzz, monkeypatch):
    planted.other_command_that_throws(monkeypatch)
    (finding,) = (await fuzz(["/ratio"]))[1]["findings"]
    edited = read_scenario(path := Path(finding["scenario"]))
    del edited["ticks"], edited["timeline"][0]["tick"]
    path.write_text(json.dumps(edited))
    Path(finding["capture"]).unlink()
    path.with_name("lost-map.scenario.json").write_text(json.dumps(edited | {"map": "moon"}))
    path.with_name("broken.scenario.json").write_text("{")
    done, result = await fuzz(["/ratio"])
    assert (done.code, [each["id"] for each in result["findings"]]) == (1, [finding["id"]])
    assert ["was not tried" in note for note in result["notes"]] == [True, True]


async def test_a_required_field_is_filled_in(fuzz, monkeypatch):
    planted.required_field(monkeypatch, accepted="ABC")
    assert (await fuzz([]))[0].code == 0


async def test_a_search_in_which_nobody_gets_in_fails(fuzz, monkeypatch):
    planted.required_field(monkeypatch, accepted="SECRET")
    monkeypatch.setattr("vimp_tui.fuzz.search.MAX_UNSEEN_MATCHES", 2)
    done, result = await fuzz([], "--junit", "r.xml")
    error = "no player got into any match: the host refused the form: clan is not known"
    assert (done.code, result["passed"], result["error"]) == (1, False, error)
    assert done.out.endswith(f"FAILED: no new finding; {error}\n")
    assert ElementTree.parse("r.xml").find(".//error").get("message") == error


async def test_a_known_crash_at_every_join_is_no_pass(fuzz, monkeypatch):
    monkeypatch.setattr("vimp_tui.practice.host.host.MatchHost.admit", lambda *_: 1 / 0)
    monkeypatch.setattr("vimp_tui.fuzz.search.MAX_UNSEEN_MATCHES", 1)
    (finding,) = (await fuzz([]))[1]["findings"]
    done, result = await fuzz([], "--known-fault", finding["id"])
    assert (done.code, result["error"]) == (1, "no player got into any match")


@pytest.mark.parametrize(("job", "code"), [("replay", 1), ("search", 1), ("locate", 0)])
async def test_a_lost_worker_passes_only_after_the_search(fuzz, monkeypatch, job, code):
    planted.other_command_that_throws(monkeypatch)
    (finding,) = (await fuzz(["/ratio"]))[1]["findings"]
    call = WorkerInThisProcess.call

    async def call_until_lost(worker, method, arguments):
        if method == job:
            raise ConnectionError("killed")
        return await call(worker, method, arguments)

    monkeypatch.setattr(WorkerInThisProcess, "call", call_until_lost)
    done, result = await fuzz([], "--known-fault", finding["id"])
    assert (done.code, result["notes"]) == (code, ["a worker was lost: killed"])


async def test_what_only_a_modified_client_can_cause_is_marked(fuzz, command, monkeypatch):
    def trusting(votes, player, payload):
        {"team1": 1, "team2": 2, "spectators": 3}[payload[1] if payload != "teams" else "team1"]

    monkeypatch.setattr("vimp_tui.practice.host.votes.MatchVotes.receive", trusting)
    done, result = await fuzz([kinds.BAD_TEAM], "--hostile")
    assert [each["hostile"] for each in result["findings"]] == [True]
    assert "only from a modified client" in done.out
    assert (await command("scenario", "sim", "findings")).code == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["https://ann:SECRET@lobby.example"], "fuzz takes no address"),
        (["."], "is not a game"),
        (["--known-fault", "finiteValue"], "did you mean 'finiteValues'"),
        (["--check", "absent.py"], "absent.py"),
        (["--out", "file/findings"], "file/findings"),
    ],
)
async def test_bad_usage_is_one_line(command, arguments, words):
    Path("file").touch()
    done = await command("fuzz", *arguments)
    (line,) = done.err.splitlines()
    assert done.code == 2 and words in line and "SECRET" not in line


async def test_ctrl_c_keeps_what_real_workers_have_found(tmp_path):
    (tmp_path / "checks.py").write_text(
        "def check_nobody(room):\n    assert not room.world.actors\n"
    )
    options = "--check", "checks.py", "--for", "10m", "--workers", "1", "--json", "r.json"
    process = await start(
        *COMMAND, "fuzz", *options, "--seed", "1", stdout=PIPE, stderr=PIPE, cwd=tmp_path
    )
    async for line in process.stderr:
        if line.startswith(b"found check_nobody-"):
            break
    process.send_signal(signal.SIGINT)
    out, _ = await process.communicate()
    result = json.loads((tmp_path / "r.json").read_text())
    assert (process.returncode, result["interrupted"], result["passed"]) == (130, True, False)
    assert (tmp_path / result["findings"][0]["scenario"]).is_file() and b"INTERRUPTED" in out
