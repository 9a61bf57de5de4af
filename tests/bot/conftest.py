import asyncio

import pytest

from tests.bot.stage import Bench, record_entry


@pytest.fixture(scope="session")
def entry():
    return asyncio.run(record_entry())


@pytest.fixture
def bench(entry):
    """`bench(bot)` is that bot on a guest that has entered and spawned, with no network."""
    return lambda bot, **arguments: Bench(*entry, bot, **arguments)
