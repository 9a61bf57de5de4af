"""For each check, the practice room commits that fault and a swarm fails, naming it."""

import asyncio
from typing import NamedTuple

import pytest
import pytest_asyncio

from tests.checks.fake_room import failures
from tests.core.hostile_cores import tiny_core
from tests.shared_helpers import practice_room
from tests.swarm.helpers import Swarm
from vimp_tui.checks import CHECK_NAMES, round_checks
from vimp_tui.swarm.events import CheckFailed, Sampled

AT_ONCE = 3  # a run mostly waits

pytestmark = pytest.mark.asyncio(loop_scope="module")


class Case(NamedTuple):
    """The `fault` is committed before the run, or with `late` once the bots play."""

    check: str
    says: str
    fault: str | None = None
    arguments: dict | None = None
    late: bool = False
    strict: bool = False
    room: dict | None = None


GHOST = {"id": 9, "kind": "list16", "class": "event", "fields": [{"name": "x", "ty": "f32"}]}
SLOW_TANK = {"prediction": {"models": {"m1": {"forwardSpeed": 1, "turnSpeed": 0.01}}}}
CASES = {
    "no next round": Case("roundLifecycle", "no round began", "never_restart", late=True),
    "a silent link": Case("linkAlive", "Bot2's link", "silence", {"guest": "Bot2"}, late=True),
    "no spawn": Case("playersSpawn", "never spawned", "never_spawn"),
    "a leaked actor": Case("actorLeak", "actor 250", "leak_actor", late=True),
    "a map too small for its actors": Case(
        "actorsInBounds", "left the map", "patch", {"what": "map", "changes": {"map": [[1]]}}
    ),
    "a map that is all wall": Case(
        "actorsClearOfWalls",
        "spawned inside a wall",
        "patch",
        {"what": "map", "changes": {"physicsStatic": [0, 1]}},
    ),
    "nan in a row": Case("finiteValues", "x of 'w1e' 0 is nan", "nan"),
    "nan in the own state": Case("finiteValues", "state[0] of Bot", "nan", {"where": "state"}),
    "a key with no rows": Case(
        "snapshotKeysUsed",
        "ghost",
        "patch",
        {"what": "config", "changes": {"snapshot": {"ghost": GHOST}}},
        strict=True,
    ),
    "short rows": Case(
        "fieldWidths", "has 8 of 9 fields", "short_rows", strict=True, room={"opponents": 2}
    ),
    "cut frames": Case("frameFormat", "a frame", "truncate_frames"),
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
        strict=True,
    ),
    "differing frames": Case("sameFrame", "different frames", "differing_frames"),
    "an overfull room": Case(
        "roomSize", "2 bots are in a room of 1", "overfill", room={"size": 1, "dedicated": False}
    ),
    "a full room": Case("botsPlaying", "could not join: the room is full", room={"size": 1}),
    "a kick": Case("botsPlaying", "Bot2 stopped playing", "kick", {"guest": "Bot2"}, late=True),
    "a crash": Case("serverAlive", "every link closed", "vanish", late=True),
}


async def run(case):
    options = {"opponents": 0, "seed": 1, "dedicated": True, "round_pause": 0.5} | (case.room or {})
    plan = {"default_thresholds": False, "strict_checks": [case.check] if case.strict else []}
    async with practice_room(**options) as room:
        if case.fault and not case.late:
            await room.misbehave(case.fault, **case.arguments or {})
        async with Swarm(room.url, **plan) as swarm:

            def states():
                return [bot.state for bot in swarm.run.result().roster]

            def is_found():
                if case.check == "snapshotKeysUsed":  # it is judged at the end
                    return "playing" in states()
                return any(each.finding.check == case.check for each in swarm.seen(CheckFailed))

            if case.late:
                await swarm.until(lambda: states() == ["playing"] * 2)
                await room.misbehave(case.fault, **case.arguments or {})
            await swarm.until(lambda: is_found() or swarm.result.done())
            return await swarm.end()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def runs(request):
    """The runs of all the chosen tests, a few at a time."""
    slots = asyncio.Semaphore(AT_ONCE)

    async def in_a_slot(name):
        async with slots:
            return await run(CASES[name])

    names = [
        item.callspec.params["name"]
        for item in request.session.items
        if getattr(item, "function", None) is test_a_fault_fails
    ]
    patch = pytest.MonkeyPatch()
    patch.setattr(round_checks, "RESTART_MS", 4000)  # the rooms here pause for half a second
    request.addfinalizer(patch.undo)
    tasks = {name: asyncio.create_task(in_a_slot(name)) for name in names}
    yield tasks
    for task in tasks.values():
        task.cancel()
    await asyncio.gather(*tasks.values(), return_exceptions=True)


@pytest.mark.parametrize("name", CASES)
async def test_a_fault_fails(runs, name):
    case, result = CASES[name], await runs[name]
    assert result.exit_code == 1
    assert result.reason.startswith(f"{case.check}: ")
    failed = failures(result.checks)
    # A bot that the game's core ends is also a bot fewer.
    also = {"botsPlaying"} if case.check == "hotLayout" else set()
    assert set(failed) == {case.check} | also
    finding = failed[case.check].findings[0]
    assert case.says in finding.message and finding.room == result.rooms[0].name
    if case.check != "snapshotKeysUsed":  # which no one bot sees
        assert finding.bot.startswith("Bot") and finding.messages


@pytest.mark.slow
async def test_rounds_deaths_map_changes_and_churn_raise_no_alarm():
    async with (
        practice_room(opponents=2, seed=1, dedicated=True, round_pause=1) as room,
        Swarm(
            room.url,
            stages=[{"bots": 4, "hold": 120, "churn": 60}],
            connections_per_minute=0,
            default_thresholds=False,
            room_size=5,
        ) as swarm,
    ):

        async def play(seconds):
            count = len(swarm.seen(Sampled)) + seconds
            await swarm.until(lambda: len(swarm.seen(Sampled)) >= count)

        await swarm.measuring()
        for step in "kill", "end_round", "new_round":
            await room.misbehave(step)
            await play(2)
        await room.misbehave("change_map", name="maze")
        await play(8)
        result = await swarm.end()
    assert failures(result.checks) == {} and result.exit_code == 0


async def test_every_check_that_a_guest_can_fail_has_a_case():
    assert {case.check for case in CASES.values()} == set(CHECK_NAMES) - {
        "determinism",
        "memoryLeak",  # only a local match shows it: see tests/swarm/test_memory.py
        "botErrors",  # these two are the bots' doing: see tests/swarm/test_pass_needs_evidence.py
        "botAssertions",
    }
