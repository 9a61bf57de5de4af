"""Which room, team and kind each bot gets."""

from collections import Counter

from vimp_tui.lobby.client import Room
from vimp_tui.swarm.plan.assign_bots import assign_bots
from vimp_tui.swarm.plan.format import BotEntry, Impairment, Plan, Stage
from vimp_tui.swarm.plan.room_and_bot_specs import RoomSpec


def room(name, size=None, players=0):
    return RoomSpec(name, "", "", Room(name, "game", players=players, size=size), False)


def test_every_room_and_team_gets_the_mix():
    plan = Plan(
        bots=[BotEntry("a", 3), BotEntry("b")], stages=[Stage(32)], impair=Impairment(share=0.25)
    )
    bots = assign_bots(plan, [room("x"), room("y")], [None] * 32)
    assert [bot.name for bot in bots[:2]] == ["Bot1", "Bot2"]
    assert Counter(bot.kind for bot in bots[:8]) == {0: 6, 1: 2}
    counts = Counter((bot.room, bot.turn % 2, bot.kind) for bot in bots)
    assert counts == {(r, team, k): (6, 2)[k] for r in "xy" for team in (0, 1) for k in (0, 1)}
    assert sum(bot.impaired for bot in bots) == 8


def test_bots_go_where_there_is_a_place():
    bots = assign_bots(Plan(stages=[Stage(8)]), [room("x", 8, 7), room("y", 8, 1)], [None] * 8)
    assert Counter(bot.room for bot in bots) == {"x": 1, "y": 7}
