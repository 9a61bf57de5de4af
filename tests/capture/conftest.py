"""One recorded match, which the capture tests share."""

import asyncio
from typing import NamedTuple

import pytest

from tests.capture.helpers import frames, recording_session
from tests.shared_helpers import practice_room
from vimp_tui.protocol import events


class Match(NamedTuple):
    """A capture's path, and the session that recorded it."""

    path: object
    session: object


async def record_match(folder):
    """Ann has her own core, and Bob and Cy share one. Bob dies, a check fails, Cy is kicked."""
    async with (
        practice_room(opponents=0, seed=1, require_token=True) as room,
        recording_session(room.url, folder, seed=7) as session,
    ):
        session.tokens = {
            name: await session.server.dev_login(room.url, name) for name in ("Ann", "Bob", "Cy")
        }
        ann = await session.join("Ann", token=session.tokens["Ann"], team="team1")
        bob = await session.join("Bob", token=session.tokens["Bob"], team="team2", shared=True)
        cy = await session.join("Cy", token=session.tokens["Cy"], team="team2", shared=True)
        ann.press("forward")
        await frames(ann, 30)
        session.recorder.tick(bob, bob.clock(), bob.frame.seq, 2**64 - 1)
        ann.say("good luck")
        await ann.wait_for(events.ChatLine, lambda line: line.text == "good luck")
        ann.press("fire")
        await frames(ann, 30)
        await room.misbehave("kill", guest="Bob")
        await bob.until(lambda: not bob.frame.player)
        await frames(ann, 15)
        session.recorder.mark("finiteValues", "x is NaN", 1)
        await room.misbehave("kick", guest="Cy")
        await cy.until(lambda: cy.closed)
        await frames(ann, 45)
    return Match(session.recorder.paths[0], session)


@pytest.fixture(scope="session")
def match(tmp_path_factory):
    return asyncio.run(record_match(tmp_path_factory.mktemp("match")))
