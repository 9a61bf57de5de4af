from contextlib import closing

import pytest
import pytest_asyncio

from tests.support import practice_room
from vimp_tui.guest import now_ms
from vimp_tui.net.beat import Beat


@pytest.fixture
def beat():
    with closing(Beat(now_ms)) as made:
        yield made


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def lobby():
    """A practice lobby that wants a token, shared by the tests of a file."""
    async with practice_room(opponents=0, require_token=True) as room:
        yield room
