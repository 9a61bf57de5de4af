"""Makes sure that every room is still alive after the last stage.

Without it, a server that dies in a run's last seconds, or while its room is empty, would pass.
"""

import asyncio
from collections.abc import Awaitable, Callable

from vimp_tui.errors import JoinError
from vimp_tui.swarm.plan.find_rooms import probe_room
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.swarm.plan.room_and_bot_specs import RoomSpec
from vimp_tui.swarm.result_builder import ResultBuilder
from vimp_tui.util.monotonic_time import monotonic

# Longer than a guest bears a silent link, so that a link's own end is what gets reported.
LAST_FRAME_S = 12
POLL_S = 0.1


async def confirm_rooms_alive(
    plan: Plan, builder: ResultBuilder, sample: Callable[[], Awaitable[None]]
) -> None:
    """Each room must send one more frame or, if no bot is in it, be listed by its server.

    `sample` brings `builder` up to date. A room that fails is added to `builder` as dead.
    """
    deadline = monotonic() + LAST_FRAME_S
    frames_before, unconfirmed = builder.frames_by_room(), builder.rooms
    while unconfirmed:
        occupied = {bot.room for bot in builder.bots if bot.is_in_room}
        empty = [room for room in unconfirmed if room.name not in occupied]
        await asyncio.gather(*(_confirm_listed(plan, builder, room) for room in empty))
        silent = [room for room in unconfirmed if room.name in occupied]
        if not silent:
            return
        if monotonic() > deadline:
            reason = f"the host sent no frame in the {LAST_FRAME_S} s after the last stage"
            for room in silent:
                builder.add_dead_room(room.name, reason)
            return
        await asyncio.sleep(POLL_S)
        await sample()
        frames = builder.frames_by_room()
        unconfirmed = [room for room in silent if frames[room.name] == frames_before[room.name]]


async def _confirm_listed(plan: Plan, builder: ResultBuilder, room: RoomSpec) -> None:
    if not any(bot.joins for bot in builder.bots if bot.room == room.name):
        return  # it was never seen alive, and the failed joins say why
    try:
        await probe_room(plan, room)
    except JoinError as error:
        builder.add_dead_room(room.name, f"the room is gone at the run's end: {error}")
