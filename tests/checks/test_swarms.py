"""For each check, the practice room commits that fault and the real command fails, naming it."""

import asyncio
import contextlib
import json
from typing import NamedTuple

import pytest
import pytest_asyncio

from tests.core.test_client import tiny_core
from tests.support import COMMAND
from vimp_tui.checks import NAMES
from vimp_tui.practice import practice_room

AT_ONCE = 4  # a run mostly waits

pytestmark = pytest.mark.asyncio(loop_scope="module")


class Case(NamedTuple):
    """The `fault` is committed before the run, or with `late` once the bots play."""

    check: str
    says: str
    fault: str | None = None
    arguments: dict = {}  # noqa: RUF012
    flags: str = ""
    seconds: int = 4
    late: bool = False
    room: dict = {}  # noqa: RUF012


SLOW_TANK = {"prediction": {"models": {"m1": {"forwardSpeed": 1, "turnSpeed": 0.01}}}}
CASES = {
    "nan in a row": Case("finiteValues", "x of 'w1e' 0 is nan", "nan"),
    "nan in the own state": Case("finiteValues", "state[0] of Bot", "nan", {"where": "state"}),
    "a key with no rows": Case(
        "snapshotKeysUsed", "w1, w1e", flags="--bot idle --strict-check snapshotKeysUsed"
    ),
    "short rows": Case(
        "fieldWidths",
        "has 8 of 9 fields",
        "short_rows",
        flags="--strict-check fieldWidths",
        room={"opponents": 2},
    ),
    "cut frames": Case("frameFormat", "", "truncate_frames"),
    "another version": Case("frameFormat", "5, 4 instead of 5, 5", "bad_version"),
    "a bad hot buffer": Case(
        "hotLayout", "hot buffer", "serve_core", {"data": bytes(tiny_core("i32.const 1"))}
    ),
    "an unknown panel key": Case("panelContract", "'zz'", "unknown_panel_key"),
    "no game set": Case("renderCoverage", "'c1' is missing from parts.gameSets", "no_game_set"),
    "an unbound key": Case("keyBindings", "'jump'", "unbound_key"),
    "a wrong model": Case(
        "predictionDrift",
        "threshold",
        "patch",
        {"what": "config", "changes": SLOW_TANK},
        "--strict-check predictionDrift",
        seconds=8,
    ),
    "no next round": Case("roundLifecycle", "no round began", "never_restart", {}, "", 18, True),
    "a leaked actor": Case("actorLeak", "actor 250", "leak_actor", seconds=12, late=True),
    "differing frames": Case("sameFrame", "different frames", "differing_frames"),
    "a silent link": Case("linkAlive", "Bot2's link", "silence", {"guest": "Bot2"}, "", 14, True),
    "no spawn": Case("playersSpawn", "never spawned", "never_spawn", seconds=14),
    "an overfull room": Case(
        "roomSize",
        "2 bots are in a room of 1",
        "overfill",
        {},
        "--room-size 1",
        6,
        room={"size": 1},
    ),
    "a full room": Case("botsPlaying", "could not join: the room is full", room={"size": 1}),
    "a kick": Case("botsPlaying", "Bot2 stopped playing", "kick", {"guest": "Bot2"}, "", 8, True),
    "a crash": Case("serverAlive", "every link closed", "vanish", seconds=8, late=True),
}
KNOWN = Case("finiteValues", "is nan", "nan", flags="--known-fault finiteValues")


async def run(case, file):
    async with practice_room(**{"opponents": 0, "seed": 1, "dedicated": True} | case.room) as room:
        if case.fault and not case.late:
            await room.misbehave(case.fault, **case.arguments)
        flags = f"-n 2 --for {case.seconds}s --no-default-thresholds --events - {case.flags}"
        process = await asyncio.create_subprocess_exec(
            *(*COMMAND, "swarm", room.url, "--json", file, *flags.split()),
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            while case.late and (line := await process.stdout.readline()):
                if "frame_rate" in json.loads(line).get("values", ()):
                    await room.misbehave(case.fault, **case.arguments)
                    break
            _, printed = await process.communicate()
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
    assert file.exists(), printed.decode()
    checks = {check["name"]: check for check in json.loads(file.read_bytes())["checks"]}
    return process.returncode, checks, printed.decode()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def runs(request, tmp_path_factory):
    """The runs of all the chosen tests, a few at a time."""
    turns = asyncio.Semaphore(AT_ONCE)

    async def in_turn(name):
        async with turns:
            return await run(CASES[name], tmp_path_factory.mktemp("run") / "result.json")

    chosen = [
        item
        for item in request.session.items
        if item.name.startswith("test_a_fault_fails[") and item.module is request.module
    ]
    names = [item.callspec.params["name"] for item in chosen]
    tasks = {name: asyncio.create_task(in_turn(name)) for name in names}
    yield tasks
    for task in tasks.values():
        task.cancel()
    await asyncio.gather(*tasks.values(), return_exceptions=True)


@pytest.mark.parametrize("name", CASES)
async def test_a_fault_fails(runs, name):
    case = CASES[name]
    code, checks, printed = await runs[name]
    assert code == 1, printed
    assert printed.splitlines()[-1].startswith(f"FAILED: {case.check}: "), printed
    # A bot that a fault ends is also a bot fewer.
    failed = {name for name, check in checks.items() if check["status"] == "fail"}
    assert failed | {"botsPlaying"} == {case.check, "botsPlaying"}
    finding = checks[case.check]["findings"][0]
    assert case.says in finding["message"] and finding["room"]
    if case.check != "snapshotKeysUsed":  # which no one bot sees
        assert finding["bot"].startswith("Bot") and finding["messages"]


async def test_a_known_fault_is_reported_and_the_run_passes(tmp_path):
    code, checks, printed = await run(KNOWN, tmp_path / "result.json")
    assert code == 0, printed
    assert checks["finiteValues"]["tolerated"] == "known"
    assert "known fault: x of 'w1e' 0 is nan" in printed


async def test_every_check_that_a_guest_can_fail_has_a_case():
    assert {case.check for case in CASES.values()} == set(NAMES) - {"determinism"}
