import asyncio
from typing import NamedTuple

import pytest

from tests.capture.helpers import frames, studio
from tests.support import practice_room
from vimp_tui.protocol import events


class Match(NamedTuple):
    path: object
    studio: object


async def record_match(folder):
    """Ann has her own core, and Bob and Cy share one. Bob dies, a check fails, Cy is kicked."""
    async with (
        practice_room(opponents=0, seed=1, require_token=True) as room,
        studio(room.url, folder, seed=7) as made,
    ):
        made.tokens = {
            name: await made.server.dev_login(room.url, name) for name in ("Ann", "Bob", "Cy")
        }
        ann = await made.join("Ann", token=made.tokens["Ann"], team="team1")
        bob = await made.join("Bob", token=made.tokens["Bob"], team="team2", shared=True)
        cy = await made.join("Cy", token=made.tokens["Cy"], team="team2", shared=True)
        ann.press("forward")
        await frames(ann, 30)
        made.recorder.tick(bob, bob.clock(), bob.frame.seq, 2**64 - 1)
        ann.say("good luck")
        await ann.wait_for(events.ChatLine, lambda line: line.text == "good luck")
        ann.press("fire")
        await frames(ann, 30)
        await room.misbehave("kill", guest="Bob")
        await bob.until(lambda: not bob.frame.player)
        await frames(ann, 15)
        made.recorder.mark("finiteValues", "x is NaN", 1)
        await room.misbehave("kick", guest="Cy")
        await cy.until(lambda: cy.closed)
        await frames(ann, 45)
    return Match(made.recorder.paths[0], made)


@pytest.fixture(scope="session")
def match(tmp_path_factory):
    return asyncio.run(record_match(tmp_path_factory.mktemp("match")))
