import pytest_asyncio

from vimp_tui.practice import practice_room


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_room():
    async with practice_room(opponents=0, seed=1, size=8) as started:
        yield started


@pytest_asyncio.fixture(loop_scope="module")
async def room(shared_room):
    """One room for a module's tests, with the last test's faults lifted."""
    await shared_room.misbehave("behave")
    return shared_room
