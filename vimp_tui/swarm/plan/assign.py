"""Finds a swarm's rooms, and assigns each bot its room, kind and token before any shard starts."""

import random
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from vimp_tui.errors import JoinError, UsageError
from vimp_tui.lobby.client import Room, ServerClient, open_server
from vimp_tui.lobby.token_choice import TokenChooser, environment_token
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.swarm.workers.shard import BotSpec, RoomSpec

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


async def with_tokens(plan: Plan, bots: list[BotSpec], rooms: Sequence[RoomSpec]) -> list[BotSpec]:
    """Gives bots that have no token the one for their lobby, so that no worker looks for it."""
    if plan.dev_login or all(bot.token for bot in bots):
        return bots  # a development token is fetched at each join, since it expires
    if environment_token():
        _refuse_several_lobbies(rooms)
    lobbies = {room.origin: room.target for room in rooms if not room.dedicated}
    tokens = {}
    for origin, target in lobbies.items():
        async with open_server(target, ca=plan.ca, insecure=plan.insecure) as server:
            tokens[origin] = await TokenChooser(server).choose(plan.name)
    origins = {room.name: room.origin for room in rooms if not room.dedicated}
    return [replace(bot, token=tokens.get(origins.get(bot.room, ""))) for bot in bots]


def _refuse_several_lobbies(rooms: Sequence[RoomSpec]) -> None:
    if len({room.origin for room in rooms if not room.dedicated}) > 1:
        raise UsageError(
            "a token is for one lobby, and the targets have several; "
            "run `vimp-tui login` for each, or use --dev-login"
        )


def free_places(spec: RoomSpec) -> float:
    return float("inf") if spec.room.size is None else max(spec.room.size - spec.room.players, 0)


def assign_bots(
    plan: Plan, rooms: Sequence[RoomSpec], tokens: Sequence[str | None]
) -> list[BotSpec]:
    """The first so many bots are always the plan's mix, spread evenly over rooms and teams."""
    if any(tokens):
        _refuse_several_lobbies(rooms)
    count = plan.most_bots
    impaired = _impaired(plan)
    weights = [mix.weight for mix in plan.bots]
    made = [0] * len(weights)
    seated: Counter[tuple[str, int]] = Counter()
    vacant: list[RoomSpec] = []
    rounds = 0
    bots = []
    for index in range(count):
        kind = min(range(len(weights)), key=lambda each: (made[each] + 0.5) / weights[each])
        made[kind] += 1
        if not vacant:  # each round seats one more bot in every room that has a place for it
            vacant = [room for room in rooms if free_places(room) > rounds] or list(rooms)
            rounds += 1
        room = min(vacant, key=lambda each: seated[each.name, kind])
        vacant.remove(room)
        turn = seated[room.name, kind] + kind
        seated[room.name, kind] += 1
        name = f"{plan.name}{index + 1}"
        bots.append(BotSpec(index, name, kind, room.name, turn, index in impaired, tokens[index]))
    return bots


def _impaired(plan: Plan) -> set[int]:
    if not plan.impair or not plan.impair.share:
        return set()
    count = max(round(plan.impair.share * plan.most_bots), 1)
    return set(random.Random(plan.seed).sample(range(plan.most_bots), count))
