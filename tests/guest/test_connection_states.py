"""The states of a connection, and a fault of ours on the way between them."""

import asyncio

import pytest

from vimp_tui import Disconnected, connect, events
from vimp_tui.guest.connection_states import (
    TRANSITIONS,
    ConnectionChange,
    ConnectionState,
    Reconnection,
)

DROP = Disconnected("the link dropped")


@pytest.fixture
def connected():
    made = Reconnection("Ann")
    made.host_reached(1)
    made.entered()
    return made


def test_every_state_can_be_reached_and_can_end():
    reached = {state for row in TRANSITIONS.values() for state in row.values()}
    assert reached | {ConnectionState.JOINING} == set(ConnectionState) == set(TRANSITIONS)
    assert {state for state, row in TRANSITIONS.items() if ConnectionChange.ENDED not in row} == {
        ConnectionState.CLOSED
    }


@pytest.mark.parametrize(
    ("epoch", "entered", "after"),
    [
        (1, True, ConnectionState.REJOINING),
        (1, False, ConnectionState.CLOSED),
        (0, True, ConnectionState.CLOSED),
    ],
)
def test_a_drop_is_final_before_entry_and_where_no_host_takes_a_guest_back(epoch, entered, after):
    reconnection = Reconnection("Ann")
    reconnection.host_reached(epoch)
    if entered:
        reconnection.entered()
    reconnection.link_lost(DROP)
    assert (reconnection.state, reconnection.lost) == (after, DROP)


async def test_a_host_that_reclaims_its_room_matters_only_to_those_who_wait(connected):
    assert not connected.host_announced(2, same_host=True)
    assert (connected.state, connected.epoch) == (ConnectionState.CONNECTED, 2)
    assert not await connected.interrupted(within=0)
    connected.host_leaving(40_000)
    assert connected.host_announced(2, same_host=True)
    assert connected.state is ConnectionState.REJOINING
    assert await connected.interrupted(within=0)


def test_the_wait_for_a_host_is_never_shortened_and_outlasts_the_link(connected):
    connected.host_leaving(120_000)
    connected.host_leaving(50_000)
    connected.link_lost(DROP)
    assert (connected.state, connected.host_deadline) == (ConnectionState.AWAITING_HOST, 120_000)
    connected.host_announced(2, same_host=False)
    connected.host_leaving(60_000)
    assert connected.host_deadline == 60_000


def test_an_entry_that_was_overtaken_does_not_count(connected):
    connected.link_lost(DROP)
    connected.begin_step()
    connected.host_announced(2, same_host=False)
    connected.entered()
    assert connected.state is ConnectionState.REJOINING
    connected.begin_step()
    connected.entered()
    assert (connected.state, connected.interruption) == (ConnectionState.CONNECTED, None)


@pytest.mark.parametrize(
    "where", ["vimp_tui.net.webrtc.Dial.open", "vimp_tui.guest.lobby_session.sanitize"]
)
async def test_a_fault_of_ours_during_a_host_change_keeps_its_traceback(room, monkeypatch, where):
    def broken(*arguments):
        raise KeyError("seq")

    with pytest.raises(KeyError) as fault:
        async with connect(room.url) as guest:
            async with asyncio.timeout(60):
                while not (await room.misbehave("state"))["members"]:
                    await asyncio.sleep(0.02)
            monkeypatch.setattr(where, broken)
            ended = asyncio.Event()
            guest.on(events.Closed, lambda _: ended.set())
            await room.misbehave("migrate")
            await asyncio.wait_for(ended.wait(), 60)
    assert fault.traceback[-1].name == "broken"
