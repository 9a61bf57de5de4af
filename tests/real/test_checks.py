"""The checks on the real engine. Thresholds are off: they would judge this machine."""

import pytest

from tests.checks.fake_room import failures
from tests.swarm.helpers import Swarm, named
from vimp_tui.swarm.events import CheckFailed, Sampled

SKIPPED = {"snapshotKeysUsed", "predictionDrift", "roundLifecycle", "determinism", "roomSize"}
SKIPPED |= {"memoryLeak"}  # only a local match can rule a leak out


@pytest.mark.parametrize(("game", "bot"), [("tanks", "hunter"), ("snakes", "wander")])
async def test_a_healthy_server_raises_no_alarm(dedicated, game, bot):
    async with Swarm(dedicated(game), 2, mix=[{"bot": bot}], default_thresholds=False) as swarm:
        await swarm.until(lambda: len(swarm.seen(Sampled)) >= 30)
        result = await swarm.end()
    assert failures(result.checks) == {} and result.exit_code == 0
    skipped = SKIPPED | ({"actorsClearOfWalls"} if game == "snakes" else set())
    assert {check.name for check in result.checks if check.status == "skip"} <= skipped


async def test_the_short_first_shot_of_tanks_is_reported_and_fails_nothing(dedicated):
    stages = [{"bots": 1, "hold": 3}, {"bots": 2, "hold": 120}]
    async with Swarm(dedicated("tanks"), stages=stages, default_thresholds=False) as swarm:
        await swarm.until(lambda: swarm.seen(CheckFailed))
        result = await swarm.end()
    assert "10 of 11 fields" in named(result.checks, "fieldWidths").reason
    assert result.exit_code == 0
