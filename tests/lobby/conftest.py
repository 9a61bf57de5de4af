import pytest_asyncio

from tests.shared_helpers import practice_room


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def lobby():
    """A practice lobby that wants a token, shared by the tests of a file."""
    async with practice_room(opponents=0, require_token=True) as room:
        yield room
