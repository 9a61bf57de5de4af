"""The recipe of one match, which follows from a seed and from what is known of the game.

Each match has only some kinds of action. That finds more than having all of them in every match,
since a fault that needs a sequence is not drowned in other actions.
"""

from collections.abc import Callable
from random import Random
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from vimp_tui.fuzz import kinds
from vimp_tui.fuzz.chat_lines import SORTS, SWEPT_SORTS, USUAL_SORTS
from vimp_tui.fuzz.game_facts import GameFacts

# How often a match does without something that a known fault needs. The others look for more there.
AVOIDED_SHARE = 0.85
# How many of those who join stay spectators. A rule may count on somebody playing.
SPECTATOR_SHARES = (0, 0, 0.3, 0.7)

Answers = Literal["first", "last", "any", "none"]


class Steering(Struct):
    """What the matches so far have taught. Each of `triggers` is all that one fault needs."""

    triggers: list[list[str]] = []
    fatal_labels: list[str] = []  # commands with such arguments have ended a match at once
    vote_commands: list[str] = []


class Recipe(Struct):
    """All that decides a match of the search. `rates` are actions a second, by their kind."""

    seed: int
    map: str
    players: int  # at the start
    most_players: int
    seconds: float
    quiet_seconds: float = 0  # after those, with no actions, for the timers that they have set
    cpu_seconds: float = 3  # it ends after this much, however slow the game has become
    settings: dict[str, Any] = {}
    rates: dict[str, float] = {}
    first_actions: list[str] = []  # these come before any others, each in a step of its own
    argument_sorts: list[str] = []
    sweeps_arguments: bool = False  # goes through `SWEPT_SORTS`, and ignores `argument_sorts`
    edge_chance: float = 0  # of an action at the very step of a spawn, a death or the like
    death_actions: list[str] = []  # a player who has been killed may take one of these
    answers: Answers = "any"
    bots: list[str] = []  # the first players get these, in turn
    one_team: int | None = None  # the number of the team that all join; else they are dealt out
    spectator_share: float = 0
    odd_names: bool = False
    watches_heap: bool = False


class _Draw(NamedTuple):
    """The inputs of one style. `turn` counts the matches of that style before this one."""

    rng: Random
    facts: GameFacts
    turn: int
    actions: list[str]  # the kinds that this match may have
    vote_commands: list[str]  # the commands that have started a vote

    def some(self, choices: list[str], fewest: int, most: int) -> list[str]:
        count = min(self.rng.randint(fewest, most), len(choices))
        return self.rng.sample(choices, count)

    def rates(self, chosen: list[str], low: float, high: float) -> dict[str, float]:
        """Each is as likely to be in one power of ten as in another."""
        allowed = (kind for kind in chosen if kind in self.actions)
        return {kind: low * (high / low) ** self.rng.random() for kind in allowed}

    @property
    def commands(self) -> list[str]:
        return [each for each in self.facts.commands if each in self.actions]

    @property
    def next_command(self) -> list[str]:
        """Each in turn, if there is any. After a crash, only the same arguments are avoided."""
        commands = self.facts.commands
        return [commands[self.turn % len(commands)]] if commands else []

    @property
    def others(self) -> list[str]:
        return [each for each in self.actions if each not in self.facts.commands]


def _commands(recipe: Recipe, draw: _Draw) -> None:
    """A few players type a few commands, again and again."""
    rng, commands = draw.rng, draw.commands
    recipe.players, recipe.seconds = rng.choice((1, 2, 2, 3, 3, 4)), rng.choice((2, 3, 3, 6, 12))
    recipe.quiet_seconds = rng.choice((0, 0, 0, 6, 12, 32))
    chosen = commands if rng.random() < 0.3 else draw.some(commands, 1, 4)
    recipe.rates = draw.rates(chosen, 2, 12) | draw.rates(draw.some(draw.others, 0, 3), 0.2, 2)
    recipe.spectator_share = rng.choice(SPECTATOR_SHARES)
    recipe.edge_chance = rng.choice((0, 0.2))


def _arguments(recipe: Recipe, draw: _Draw) -> None:
    """Each command in turn gets every sort of argument, from a lone player and then in company."""
    round_ = draw.turn // max(len(draw.facts.commands), 1)
    recipe.players, recipe.seconds, recipe.sweeps_arguments = (1, 3)[round_ % 2], 3, True
    recipe.first_actions = draw.next_command * len(SWEPT_SORTS)


def _late_joins(recipe: Recipe, draw: _Draw) -> None:
    """A lone player's commands need no vote. Others then join a room that those have changed."""
    rng = draw.rng
    recipe.players, recipe.seconds = 1, rng.choice((1, 1, 2))
    recipe.argument_sorts = ["number", *USUAL_SORTS]
    recipe.first_actions = draw.next_command * rng.randint(3, 10)
    recipe.rates = draw.rates([kinds.JOIN], 3, 12)
    recipe.rates |= draw.rates(draw.some([kinds.LEAVE, kinds.TEAM], 0, 2), 1, 4)
    recipe.one_team = rng.choice((None, None, 0, 1))


def _votes(recipe: Recipe, draw: _Draw) -> None:
    """Votes and commands run their course while players come and go."""
    rng = draw.rng
    recipe.players, recipe.seconds = rng.randint(3, 6), rng.choice((3, 8, 14, 40))
    recipe.quiet_seconds = rng.choice((13, 23))
    recipe.rates = (
        draw.rates([kinds.MAP_VOTE, kinds.MENU_VOTE], 0.1, 2) if rng.random() < 0.5 else {}
    )
    recipe.rates |= draw.rates(draw.some(draw.commands, 1, 5), 1, 5)
    recipe.rates |= draw.rates(draw.some(draw.vote_commands, 1, 2), 1, 5)
    recipe.rates |= draw.rates([kinds.LEAVE], 0.05, 0.4)
    recipe.rates |= draw.rates(draw.some([kinds.JOIN, kinds.TEAM], 0, 2), 0.03, 0.5)
    recipe.answers = rng.choice(("first", "first", "last", "last", "any", "none"))
    recipe.settings["mapTime"] = rng.choice((10_000, 600_000, 600_000))


def _mixed(recipe: Recipe, draw: _Draw) -> None:
    """Any half of all the actions, many of them at the edges."""
    rng = draw.rng
    recipe.players = rng.randint(1, min(draw.facts.size, 8))
    recipe.seconds = rng.choice((6, 15, 30))
    recipe.rates = draw.rates([each for each in draw.others if rng.random() < 0.6], 0.2, 3)
    recipe.rates |= draw.rates(draw.some(draw.commands, 0, 3), 0.2, 3)
    recipe.rates |= draw.rates(
        [kind for kind in (kinds.KEY, kinds.AIM) if rng.random() < 0.7], 3, 40
    )
    recipe.edge_chance = rng.choice((0.1, 0.4))
    recipe.spectator_share = rng.choice(SPECTATOR_SHARES)
    recipe.settings |= {
        "roundTime": rng.choice((10_000, 60_000)),
        "mapTime": rng.choice((10_000, 600_000)),
    }


def _roster(recipe: Recipe, draw: _Draw) -> None:
    """A few players join, leave and change teams quickly, so that the teams take every shape."""
    rng = draw.rng
    recipe.players, recipe.most_players = rng.randint(1, 4), min(recipe.most_players, 5)
    recipe.seconds, recipe.quiet_seconds = rng.choice((3, 6, 14)), rng.choice((0, 0, 12))
    recipe.rates = draw.rates([kinds.JOIN, kinds.LEAVE], 1, 3)
    recipe.rates |= draw.rates(draw.some([kinds.TEAM], 0, 1), 0.5, 5)
    recipe.rates |= draw.rates(draw.some(draw.commands, 0, 3), 0.5, 3)
    recipe.spectator_share = rng.choice(SPECTATOR_SHARES)
    recipe.one_team = rng.choice((None, None, 0, 1))
    recipe.settings["roundTime"] = 10_000


def _full_room(recipe: Recipe, draw: _Draw) -> None:
    """Every seat is taken, on each map in turn, by each team in turn and by all of them."""
    maps, rng = draw.facts.maps, draw.rng
    recipe.players, recipe.seconds, recipe.cpu_seconds = recipe.most_players, 3, 5
    teams = max(len(draw.facts.teams) - 1, 1)
    round_, team = divmod(draw.turn // len(maps), teams + 1)
    recipe.one_team = team if team < teams else None
    if round_:
        recipe.seconds = rng.choice((3, 12))
        recipe.settings["roundTime"] = 10_000
        recipe.rates = draw.rates(draw.some(draw.actions, 1, 5), 0.5, 5)
        recipe.rates |= draw.rates([kinds.JOIN], 2, 5)


def _fight(recipe: Recipe, draw: _Draw) -> None:
    """Bots that really play, so that there are kills, wins and late rounds."""
    rng = draw.rng
    recipe.players = rng.choice((2, 2, 3, 4, 6))
    recipe.seconds, recipe.cpu_seconds = rng.choice(((30, 3), (30, 3), (60, 5), (200, 12)))
    recipe.bots = rng.choice((["hunter"], ["hunter"], ["hunter", "idle"], ["hunter", "forager"]))
    recipe.settings["roundTime"] = rng.choice((20_000, 40_000))
    if draw.turn % 4:
        actions = [each for each in draw.actions if each not in (kinds.MAP_VOTE, kinds.KEY)]
        recipe.rates = draw.rates(draw.some(actions, 1, 5), 0.02, 0.5)
        recipe.rates |= draw.rates([kinds.KEY], 0.5, 10)
        recipe.edge_chance = rng.choice((0, 0.1, 0.3))
        chosen = draw.some([kinds.TEAM, kinds.TEAM, kinds.LEAVE, kinds.HASTY_LEAVE], 1, 2)
        chosen += draw.some(draw.commands, 0, 2)
        recipe.death_actions = [each for each in chosen if each in draw.actions]


def _rounds(recipe: Recipe, draw: _Draw) -> None:
    """Many short rounds, with the heap watched."""
    recipe.players, recipe.cpu_seconds, recipe.watches_heap = 2, 15, True
    recipe.seconds = 1100 if draw.turn % 4 == 3 else 320
    recipe.map = recipe.map if draw.turn else draw.facts.maps[0]
    recipe.settings |= {"roundTime": 10_000, "mapTime": 3_600_000}
    if draw.turn:
        recipe.rates = draw.rates([kinds.KEY, kinds.AIM], 0.2, 2)
        recipe.rates |= draw.rates(_may_leak(draw), 0.05, 0.2)


def _churn(recipe: Recipe, draw: _Draw) -> None:
    """Many joins and leaves, with the heap watched."""
    recipe.players, recipe.most_players = 3, min(recipe.most_players, 5)
    recipe.seconds, recipe.cpu_seconds, recipe.watches_heap = 4, 8, True
    recipe.map = recipe.map if draw.turn else draw.facts.maps[0]
    recipe.rates = draw.rates([kinds.JOIN], 20, 20) | draw.rates([kinds.LEAVE], 12, 12)
    if draw.turn:
        recipe.rates |= draw.rates(_may_leak(draw), 3, 8)


def _may_leak(draw: _Draw) -> list[str]:
    """Few matches watch the heap, and one leak hides no other, so each has many kinds of action."""
    commands = draw.commands if draw.turn % 2 else draw.some(draw.commands, 0, 3)
    return [kinds.SAY, kinds.TEAM, kinds.MENU_VOTE, *commands]


def _explore(recipe: Recipe, draw: _Draw) -> None:
    """Bots that go where nobody has been, on each map in turn."""
    recipe.players, recipe.bots = 4, ["explorer"]
    recipe.seconds, recipe.cpu_seconds = 60, 5
    recipe.settings["roundTime"] = 600_000
    if draw.turn >= len(draw.facts.maps) + 2 * len(draw.facts.open_maps):
        recipe.rates = draw.rates(draw.some([kinds.KEY, kinds.AIM], 0, 2), 0.2, 2)


class Style(NamedTuple):
    """A sort of match, and its share of the search's time."""

    fill_in: Callable[[Recipe, _Draw], None]
    share: float


STYLES = {
    "arguments": Style(_arguments, 7),
    "commands": Style(_commands, 12),
    "late joins": Style(_late_joins, 5),
    "full room": Style(_full_room, 8),
    "mixed": Style(_mixed, 14),
    "votes": Style(_votes, 16),
    "roster": Style(_roster, 6),
    "churn": Style(_churn, 4),
    "rounds": Style(_rounds, 7),
    "fight": Style(_fight, 19),
    "explore": Style(_explore, 8),
}
# These go through the maps in order. The others take the first map half of the time.
_ON_EACH_MAP = ("full room", "explore")


def make_recipe(
    facts: GameFacts, style: str, turn: int, seed: int, steering: Steering, hostile: bool
) -> Recipe:
    rng = Random(seed)
    # One draw for each, so that what several faults need is still tried as often.
    needed = dict.fromkeys(rng.choice(trigger) for trigger in steering.triggers if trigger)
    avoided = {each for each in needed if rng.random() < AVOIDED_SHARE}
    actions = [*kinds.PLAIN, *facts.commands]
    if hostile and rng.random() < 0.6:
        actions += kinds.HOSTILE
    maps = [name for name in facts.maps if kinds.on_map(name) not in avoided] or facts.maps
    if style == "explore":
        maps = [name for name in facts.open_maps if name in maps] * 2 + maps
    if style in _ON_EACH_MAP:
        map = maps[turn % len(maps)]
    else:
        map = maps[0] if rng.random() < 0.5 else rng.choice(maps)
    most = max(facts.size - (kinds.FULL_ROOM in avoided), 1)
    recipe = Recipe(seed, map, 1, most, 0, answers=rng.choice(("first", "last", "any", "none")))
    recipe.odd_names = rng.random() < 0.2
    recipe.argument_sorts = [each for each in SORTS if rng.random() < 0.5] or [*SORTS]
    recipe.argument_sorts += USUAL_SORTS * rng.choice((0, 1, 3))
    recipe.settings["friendlyFire"] = rng.random() < 0.3
    allowed = [kind for kind in actions if kind not in avoided]
    STYLES[style].fill_in(recipe, _Draw(rng, facts, turn, allowed, steering.vote_commands))
    if style in ("mixed", "votes") and rng.random() < 0.15:
        recipe.settings["maxPlayers"] = recipe.most_players = rng.randint(1, min(most, 4))
    if kinds.SHORT_ROUNDS in avoided:
        recipe.settings.pop("roundTime", None)
    recipe.players = min(recipe.players, recipe.most_players)
    recipe.settings = {k: value for k, value in recipe.settings.items() if k in facts.settings}
    return recipe
