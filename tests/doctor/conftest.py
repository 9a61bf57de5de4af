import pytest
import pytest_asyncio

from tests.shared_helpers import practice_room


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_room():
    async with practice_room(opponents=0, seed=1, size=8) as started:
        yield started


@pytest_asyncio.fixture(loop_scope="module")
async def room(shared_room):
    """One room for a module's tests, with the last test's faults lifted."""
    await shared_room.misbehave("behave")
    return shared_room


@pytest.fixture(autouse=True)
def _no_wait_for_a_stat_update(monkeypatch):
    """Only rule C11 needs one, and its tests set a wait of their own."""
    monkeypatch.setattr("vimp_tui.doctor.join_steps.STAT_UPDATE_S", 0)
