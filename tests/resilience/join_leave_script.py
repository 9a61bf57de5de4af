"""Joins and leaves over both kinds of link, and prints what is held after each batch of joins."""

import asyncio
import ctypes
import gc
import json
import sys

import psutil

from tests.resilience.script_runner import left_behind
from tests.shared_helpers import practice_room
from vimp_tui.guest import Guest, Joiner

AT_ONCE = 10
BATCHES = 7


async def visits(url, count):
    async with Joiner.open(url) as joiner:
        room = await joiner.pick_room()
        game = await joiner.load_game(room)
        turns = iter(range(count))

        async def visitor():
            for turn in turns:
                async with joiner.connection(guest := Guest(game, f"Guest{turn}"), room):
                    await guest.until(lambda: guest.frame, timeout=60)
                    guest.look()

        await asyncio.gather(*(visitor() for _ in range(AT_ONCE // 2)))


async def held_after(room, joins):
    await asyncio.gather(visits(room.url, joins // 2), visits(room.ws_url, joins // 2))
    await left_behind()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)  # glibc keeps freed memory, which would look like a leak
    process, objects = psutil.Process(), gc.get_objects()
    return {
        "mib": round(process.memory_info().rss / 2**20, 1),
        "descriptors": process.num_fds(),
        "objects": len(objects),
        "guests": sum(type(each) is Guest for each in objects),
    }


async def main(joins):
    async with practice_room(opponents=0, size=200) as room:
        held = [await held_after(room, joins // BATCHES) for _ in range(BATCHES)]
        return {"held": held, "left": await left_behind()}


if __name__ == "__main__":
    print(json.dumps(asyncio.run(main(int(sys.argv[1])))))
