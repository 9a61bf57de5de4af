import pytest_asyncio

from tests.practice.raw_guest import state_when
from tests.shared_helpers import practice_room


@pytest_asyncio.fixture(scope="package", loop_scope="package")
async def shared_room():
    options = {"opponents": 0, "seed": 1, "round_pause": 0.3, "vote_time": 1, "voter_age": 0}
    async with practice_room(**options, round_time=3600) as room:
        yield room


@pytest_asyncio.fixture(loop_scope="package")
async def room(shared_room):
    """Starting a process takes a second, so most tests share one, cleaned after each."""
    yield shared_room
    await shared_room.misbehave("behave")
    await state_when(shared_room, lambda state: state["status"] == "online")
    await shared_room.misbehave("migrate", mode="cold", seconds=0)
    await state_when(shared_room, lambda state: state["status"] == "online" and not state["guests"])
