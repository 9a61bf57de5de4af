"""A game that needs what we lack, or what its server lacks, is refused before anyone joins."""

import pytest

from tests.support import vimp_tui
from tests.terminal import Terminal

LACKING = "practice requires map.portals, which this vimp-tui lacks; upgrade vimp-tui"


@pytest.mark.parametrize(
    ("engine_has", "words"),
    [(True, LACKING), (False, "engine cannot run practice: the engine has no map.portals")],
)
async def test_a_swarm_ends_with_one_line(room, tmp_path, engine_has, words):
    await room.misbehave("require", capability="map.portals", engine_has=engine_has)
    code, _, err = await vimp_tui("swarm", room.url, cwd=tmp_path)
    (line,) = err.splitlines()
    assert code == 3 and words in line
    assert not await room.misbehave("received")


async def test_play_ends_with_one_line(room):
    await room.misbehave("require", capability="map.portals")
    async with Terminal("play", room.url, "--name", "Ann", size=(200, 24)) as terminal:
        assert await terminal.finished() == 3
        assert LACKING in terminal.afterwards and "Traceback" not in terminal.afterwards
    assert not await room.misbehave("received")
