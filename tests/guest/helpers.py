"""What the tests of a connected guest share."""

WAIT = 60


async def spawned(guest):
    await guest.until(lambda: guest.me(guest.look()), timeout=WAIT)
    return guest.me(guest.look())
