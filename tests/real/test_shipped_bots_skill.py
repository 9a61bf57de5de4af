"""Short runs of benchmarks/skill.py."""

from benchmarks import skill


async def test_the_hunter_outkills_a_wander(dedicated):
    hunter, wander = await skill.kills(dedicated("tanks"), seed=1, seconds=45)
    assert hunter >= max(2, 3 * wander)


async def test_the_forager_outeats_a_wander(dedicated):
    forager, wander = await skill.meals(dedicated("snakes"), seed=1, seconds=45)
    assert forager >= max(20, 2 * wander)


async def test_goto_reaches_random_points(dedicated):
    made = await skill.trips(dedicated("tanks"), seed=1, points=12, bots=2)
    assert skill.in_time(made, turning=True) >= 10
