"""Asks a plan's targets for the rooms that its bots are to join."""

from vimp_tui.errors import JoinError, UsageError
from vimp_tui.lobby.client import Room, ServerClient, open_server
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.swarm.plan.room_and_bot_specs import RoomSpec

ALL_ROOMS = "all"


async def find_rooms(plan: Plan) -> list[RoomSpec]:
    ids = plan.room_ids
    if len(plan.targets) > 1 and ids not in ([], [ALL_ROOMS]):
        raise UsageError("with several targets, give each room as a link, or ask for all rooms")
    found: dict[str, RoomSpec] = {}
    for target in plan.targets:
        async with open_server(target, ca=plan.ca, insecure=plan.insecure) as server:
            address = f"{server.origin.host_subcomponent}:{server.origin.port}"
            for room in await _rooms_of(server, ids):
                name = f"{address}/{room.id}" if len(plan.targets) > 1 else room.id
                name = address if server.dedicated else name
                found[name] = RoomSpec(name, target, str(server.origin), room, server.dedicated)
    return list(found.values())


async def probe_room(plan: Plan, spec: RoomSpec) -> None:
    """Raises `JoinError` unless the server still answers, and still lists the room."""
    async with open_server(spec.target, ca=plan.ca, insecure=plan.insecure) as server:
        await server.room(spec.room.id)


async def _rooms_of(server: ServerClient, ids: list[str]) -> list[Room]:
    if ALL_ROOMS not in ids:
        return [await server.room(id) for id in ids] or [await server.room()]
    game = server.target.game
    rooms = [room for room in await server.rooms() if game in (None, room.game.lower())]
    if not rooms:
        raise JoinError(f"{server.origin} has no room; host one in a browser", "no_room")
    return rooms


def free_places(spec: RoomSpec) -> float:
    return float("inf") if spec.room.size is None else max(spec.room.size - spec.room.players, 0)
