"""Assigns each bot of a swarm its room, kind and token, before any shard starts."""

import random
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from vimp_tui.errors import UsageError
from vimp_tui.lobby.client import open_server
from vimp_tui.lobby.token_choice import TokenChooser, environment_token
from vimp_tui.swarm.plan.find_rooms import free_places
from vimp_tui.swarm.plan.format import Plan
from vimp_tui.swarm.plan.room_and_bot_specs import BotSpec, RoomSpec


def assign_bots(
    plan: Plan, rooms: Sequence[RoomSpec], tokens: Sequence[str | None]
) -> list[BotSpec]:
    """The bots in order. However many of them run, they are in the plan's proportions.

    Each kind is spread evenly over the rooms and, by its `turn`, over the teams.
    """
    if any(tokens):
        _refuse_several_lobbies(rooms)
    count = plan.most_bots
    impaired = _impaired_indexes(plan)
    weights = [entry.weight for entry in plan.bots]
    of_kind = [0] * len(weights)
    placed: Counter[tuple[str, int]] = Counter()  # by room and kind
    vacant: list[RoomSpec] = []
    rounds = 0
    bots = []
    for index in range(count):
        kind = min(range(len(weights)), key=lambda each: (of_kind[each] + 0.5) / weights[each])
        of_kind[kind] += 1
        if not vacant:  # each round adds one bot to every room that has a place for it
            vacant = [room for room in rooms if free_places(room) > rounds] or list(rooms)
            rounds += 1
        room = min(vacant, key=lambda each: placed[each.name, kind])
        vacant.remove(room)
        turn = placed[room.name, kind] + kind
        placed[room.name, kind] += 1
        name = f"{plan.name}{index + 1}"
        bots.append(BotSpec(index, name, kind, room.name, turn, index in impaired, tokens[index]))
    return bots


def _impaired_indexes(plan: Plan) -> set[int]:
    if not plan.impair or not plan.impair.share:
        return set()
    count = max(round(plan.impair.share * plan.most_bots), 1)
    return set(random.Random(plan.seed).sample(range(plan.most_bots), count))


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
