"""Asks a plan's targets for the rooms that its bots are to join."""

import math
from pathlib import Path

from vimp_tui.errors import JoinError, UsageError, unknown_name
from vimp_tui.lobby.client import Room, ServerClient, open_server
from vimp_tui.lobby.target import parse_target
from vimp_tui.local.open_game import open_game
from vimp_tui.local.server import local_origin, local_room
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.swarm.plan.room_and_bot_specs import RoomSpec

ALL_ROOMS = "all"
MAX_LOCAL_ROOMS = 100


async def find_rooms(plan: Plan) -> list[RoomSpec]:
    if plan.is_local:
        return _local_rooms(plan)
    if plan.fast or plan.map or plan.settings:
        parse_target(plan.targets[0])  # a mistyped folder is told as such
        raise UsageError("--fast, --map and --set are for a game's folder, not for a server")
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
    if spec.settings:
        return  # its shard has reported any crash
    async with open_server(spec.target, ca=plan.ca, insecure=plan.insecure) as server:
        await server.room(spec.room.id)


def _local_rooms(plan: Plan) -> list[RoomSpec]:
    """As many as the bots need, each with the next seed, unless the plan names some of them."""
    if len(plan.targets) > 1:
        raise UsageError("a game's folder must be the only target")
    target = str(Path(plan.targets[0]).resolve()) if plan.targets else ""
    # The dead wait for the next round, so only a lone bot gets an opponent.
    opponents = {"opponents": 1} if not target and plan.most_bots == 1 else {}
    with open_game(target or None) as game:
        settings = game.settings(plan.seed, plan.map, opponents | plan.settings)
    size = settings.room.get("maxPlayers", plan.most_bots)
    count = 1 if plan.find_capacity else math.ceil(plan.most_bots / size)
    if count > MAX_LOCAL_ROOMS:
        raise UsageError(
            f"{plan.most_bots} bots need {count} rooms of {size}; the limit is {MAX_LOCAL_ROOMS}"
        )
    rooms = {}
    for index in range(count):
        name, own = f"room{index + 1}", settings.with_seed(plan.seed + index)
        room = local_room(game, name, own)
        rooms[name] = RoomSpec(name, target, str(local_origin(game)), room, True, own)
    if not plan.room_ids or ALL_ROOMS in plan.room_ids:
        return list(rooms.values())
    for id in plan.room_ids:
        if id not in rooms:
            raise UsageError(unknown_name("room", id, rooms))
    return [room for name, room in rooms.items() if name in plan.room_ids]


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
