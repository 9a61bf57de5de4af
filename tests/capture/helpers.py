"""Records guests in a running room, and keeps what they really got, to compare with."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from vimp_tui.capture import Recorder, recorder
from vimp_tui.guest import Connection, Guest, Joiner, join_team
from vimp_tui.protocol import events
from vimp_tui.world.view_shared_by_bots import SharedView


class RecordingSession:
    """A recorder in a live room, with a `log` of every event that its guests really had."""

    def __init__(self, stack, server, room, game, recorder):
        self.server, self.room, self.game, self.recorder = server, room, game, recorder
        self.log = []  # (guest's number, event), in order
        self.connections = {}
        self._stack = stack
        self._shared = SharedView(game)

    async def join(self, name, *, shared=False, token=None, team=None):
        guest = Guest(
            self.game, name, token=token, view=self._shared.new_viewpoint() if shared else None
        )
        number = self.recorder.watch(guest, role="test")
        guest.on(events.Event, lambda event: self.log.append((number, event)))
        connection = self.connections[name] = Connection(guest, self.server, self.room)
        await self._stack.enter_async_context(connection)
        await join_team(guest, team)
        await guest.until(lambda: guest.frame and guest.frame.player, timeout=30)
        return guest

    def wire(self, number):
        return [
            event
            for each, event in self.log
            if each == number and isinstance(event, events.Received | events.Sent)
        ]


@asynccontextmanager
async def recording_session(
    url, folder, kind=Recorder, *, start=True, batch_s=0.1, room=None, **options
):
    """Batches are short, so that a few seconds hold several keyframes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recorder, "BATCH_S", batch_s)
        async with Joiner.open(url, ca=options.pop("ca", None)) as joiner:
            chosen = await joiner.pick_room(room)
            game = await joiner.load_game(chosen)
            recording = await kind.of(joiner.server, chosen, game, folder, **options)
            try:
                if start:
                    recording.start()
                async with AsyncExitStack() as stack:
                    yield RecordingSession(stack, joiner.server, chosen, game, recording)
            finally:
                await recording.close()


async def frames(guest, count):
    for _ in range(count):
        await guest.wait_for(events.Frame, timeout=30)
    await asyncio.sleep(0)


def state(guest):
    """All that a screen shows of a guest, rounded as a core rounds it."""
    world = guest.look()
    return {
        "who": (guest.id, guest.name, guest.team, guest.playing, guest.entered),
        "panel": guest.panel,
        "stat": (guest.stat.rows, guest.stat.heads, guest.stat.accolades),
        "map": guest.map.map,
        "ids": {
            key: world.table(key).ids
            for key, block in world.schema.items()
            if block.kind != "list16"
        },
    }
