"""Plays one match of the search from its recipe."""

import heapq
import itertools
import time
from collections.abc import Callable
from functools import partial
from random import Random
from typing import NamedTuple

from vimp_tui.bot import BotDriver, close_drivers, load_bot
from vimp_tui.bot.loader import BotFactory
from vimp_tui.fuzz import coverage, kinds
from vimp_tui.fuzz.chat_lines import ChatLines
from vimp_tui.fuzz.coverage import Coverage, area_of, open_parts, part_at
from vimp_tui.fuzz.explorer import Explorer
from vimp_tui.fuzz.game_facts import GameFacts
from vimp_tui.fuzz.players import FuzzPlayer, Players
from vimp_tui.fuzz.recipes import Recipe
from vimp_tui.guest import Guest
from vimp_tui.guest.form_refusals import explain
from vimp_tui.local.exact_scenario import scenario_of
from vimp_tui.protocol import events
from vimp_tui.protocol.messages import HostPort
from vimp_tui.protocol.votes import TEAM_VOTE
from vimp_tui.scenario.checked_match import CheckedMatch
from vimp_tui.scenario.format import Scenario, whole
from vimp_tui.scenario.local_run import LocalRunner
from vimp_tui.world.ray_casting import Point
from vimp_tui.world.terrain import Terrain

BOT_STEPS = 8  # from one tick of the bots to the next
FIRST_ACTION_STEPS = 2  # from one of a recipe's `first_actions` to the next
# An action for an edge comes at once more often than not, or else this many steps later.
EDGE_DELAYS = (0, 0, 0, 0, 1, 2, 4)
MAX_EDGES_IN_A_STEP = 8
# Kills are rare, so many of them are followed by an action of the victim, after this many steps.
DEATH_ACTION_CHANCE = 0.5
DEATH_DELAYS = (0, 1, 4, 30, 60, 120)

_EDGE_EVENTS = (events.KeysetChanged, events.Announced, events.Entered)
_BOT_OPTIONS = {"answers_votes": False, "stays_awake": False}


class SearchTools(NamedTuple):
    """What one worker uses for all its matches. `reached` grows with each of them."""

    runner: LocalRunner
    facts: GameFacts
    chat: ChatLines
    reached: Coverage
    bots: dict[str, BotFactory]

    @classmethod
    def of(cls, runner: LocalRunner, facts: GameFacts) -> "SearchTools":
        bots = {name: load_bot(name, _BOT_OPTIONS) for name in ("forager", "idle")}
        bots["hunter"] = load_bot("hunter", _BOT_OPTIONS | {"rate": 15})
        bots["explorer"] = load_bot(Explorer)
        chat = ChatLines(runner.game.host_code(), facts.commands)
        return cls(runner, facts, chat, Coverage(), bots)


class SearchMatch:
    """One match of the search. Making it may raise `HostCrash`. Close it after `play`."""

    def __init__(self, tools: SearchTools, recipe: Recipe, fatal_labels: frozenset[str]) -> None:
        runner = tools.runner
        settings = runner.game.settings(recipe.seed, recipe.map, recipe.settings)
        self.checked = CheckedMatch(runner.game, settings, runner.guest_game, runner.user_checks)
        self.match = self.checked.match
        self._tools, self._recipe = tools, recipe
        self._rng = Random(f"{recipe.seed} timing")
        self._players = Players(
            self.checked, recipe, tools.facts, tools.chat, tools.reached, fatal_labels, self._watch
        )
        self._agenda: list[tuple[int, int, Callable[[], object]]] = []  # a heap, by step
        self._order = itertools.count()
        self._drivers: list[BotDriver] = []
        self._guests: list[Guest] = []  # also those that have left, or never got in
        self._edges_at = (0, 0)  # a step, and how many actions it has had for edges
        self._vote_at = -1  # the step at which the last vote was offered
        self._host_ms = 0.0
        self._terrain: Terrain | None = None
        self.match.on_steps = self._add_host_time
        self.checked.on_second = self._note_world
        if recipe.edge_chance or recipe.death_actions:
            self.match.stop_ports += HostPort.KEYSET, HostPort.GAME_INFORM
        if recipe.watches_heap:
            self.checked.watch_heap()

    def play(self, seconds_left: float) -> None:
        """Ends with the recipe, at a crash, or when the search has no real time left."""
        recipe, match, agenda = self._recipe, self.match, self._agenda
        last = round((recipe.seconds + recipe.quiet_seconds) * self.checked.steps_per_second)
        cpu_limit, deadline = (
            time.process_time() + recipe.cpu_seconds,
            time.monotonic() + seconds_left,
        )
        for _ in range(recipe.players):
            self._players.join()
        for index, kind in enumerate(recipe.first_actions):
            self._later(index * FIRST_ACTION_STEPS, partial(self._players.act, kind))
        start = len(recipe.first_actions) * FIRST_ACTION_STEPS
        for kind in recipe.rates:
            self._later(start, partial(self._plan_action, kind))
        if recipe.bots:
            self._tick_bots()
        while match.is_running and match.steps < last:
            if agenda and agenda[0][0] <= match.steps:
                heapq.heappop(agenda)[2]()
                match.run()
                continue
            if (
                time.process_time() + self._host_ms / 1000 > cpu_limit
                or time.monotonic() > deadline
            ):
                break
            self.checked.advance(min(agenda[0][0] if agenda else last, last) - match.steps)
        self.checked.finish()

    def scenario(self) -> Scenario:
        """The whole match, with its ops labelled."""
        scenario, labels = whole(scenario_of(self.match)), self._players.leave_labels
        timeline = [
            op | {kinds.LABEL: labels[op["who"]]}
            if op["op"] == "leave" and op["who"] in labels
            else op
            for op in scenario["timeline"]
        ]
        return scenario | {"timeline": timeline}

    @property
    def was_seen(self) -> bool:
        """Whether a player has got in, and could read the match."""
        return any(guest.frame and not guest.error for guest in self._guests)

    @property
    def guest_error(self) -> str | None:
        """The first error that kept a player out, or ended it."""
        return next((str(guest.error) for guest in self._guests if guest.error), None)

    def close(self) -> None:
        close_drivers(self._drivers)
        self.checked.close()

    def _later(self, steps: float, action: Callable[[], object]) -> None:
        heapq.heappush(self._agenda, (self.match.steps + round(steps), next(self._order), action))

    def _plan_action(self, kind: str) -> None:
        def act() -> None:
            self._players.act(kind)
            self._plan_action(kind)

        recipe, per_second = self._recipe, self.checked.steps_per_second
        steps = self._rng.expovariate(recipe.rates[kind]) * per_second
        if self.match.steps + steps < recipe.seconds * per_second:
            self._later(steps, act)

    def _tick_bots(self) -> None:
        now = self.match.now_ms()
        for player in self._players.present:
            if player.driver:
                player.driver.tick(now)
        self._later(BOT_STEPS, self._tick_bots)

    def _watch(self, player: FuzzPlayer) -> None:
        guest, recipe, reached = player.guest, self._recipe, self._tools.reached
        self._guests.append(guest)
        guest.on(events.FormRefused, lambda event: guest.end(explain(event.refusals[0], guest)))
        guest.on(events.VoteOffered, partial(self._vote_offered, player))
        guest.on(events.KeySent, lambda event: reached.reach(coverage.KEYS, event.action))
        if recipe.edge_chance and recipe.rates:
            for kind in _EDGE_EVENTS:
                guest.on(kind, lambda _: self._edge(player, self._rng.choice(EDGE_DELAYS)))
        if recipe.death_actions:
            guest.on(events.KeysetChanged, partial(self._keyset_changed, player))
        if recipe.bots:
            index = len(self._drivers)
            factory = self._tools.bots[recipe.bots[index % len(recipe.bots)]]
            player.driver = BotDriver(factory, seed=recipe.seed, index=index, timed=False)
            player.driver.attach(guest)
            player.seat.takes_frames = True
            self._drivers.append(player.driver)
            if isinstance(player.driver.bot, Explorer):
                player.driver.bot.is_new = self._is_new

    def _edge(self, player: FuzzPlayer, steps: float) -> None:
        """Perhaps acts at a moment when the host is changing something."""
        rng, (step, count) = self._rng, self._edges_at
        count = count if step == self.match.steps else 0
        if count < MAX_EDGES_IN_A_STEP and rng.random() < self._recipe.edge_chance:
            self._edges_at = self.match.steps, count + 1
            kind = rng.choice([*self._recipe.rates])
            self._later(
                steps, partial(self._players.act, kind, player if rng.random() < 0.7 else None)
            )

    def _keyset_changed(self, player: FuzzPlayer, event: events.KeysetChanged) -> None:
        """Perhaps a player who has lost its actor acts. One that leaves is replaced."""
        has_died, player.was_playing = player.was_playing and not event.playing, event.playing
        if has_died and self._rng.random() < DEATH_ACTION_CHANCE:
            kind = self._rng.choice(self._recipe.death_actions)
            self._later(self._rng.choice(DEATH_DELAYS), partial(self._players.act, kind, player))
            if kind in (kinds.LEAVE, kinds.HASTY_LEAVE):
                self._later(max(DEATH_DELAYS) + 1, self._players.join)

    def _vote_offered(self, player: FuzzPlayer, vote: events.VoteOffered) -> None:
        self._tools.reached.reach(coverage.VOTES, vote.name)
        if vote.name == TEAM_VOTE:
            return  # the guest answers with its `wanted_team`
        steps = (vote.duration or 10_000) / self.match.host.info.step_ms
        if self._recipe.answers != "none" and self._rng.random() < 0.9:
            self._later(
                steps * self._rng.random() ** 3, partial(self._players.answer, player, vote)
            )
        if self._recipe.rates:  # the offer came with a frame, up to four steps after the start
            self._edge(player, steps - self._rng.randint(0, 5))
        if self._vote_at != self.match.steps:  # all the voters get it at once
            self._vote_at = self.match.steps
            self._disturb_vote(self._players.vote_began(vote), steps)

    def _disturb_vote(self, named: list[FuzzPlayer], steps: float) -> None:
        """A vote's result is often handled as if those whom it names were still as they were."""
        rng, rates = self._rng, self._recipe.rates
        if named and rates and rng.random() < 0.7:
            kind = (
                kinds.LEAVE if kinds.LEAVE in rates and rng.random() < 0.6 else rng.choice([*rates])
            )
            self._later(steps * rng.random(), partial(self._players.act, kind, rng.choice(named)))

    def _add_host_time(self, costs: list[float]) -> None:
        self._host_ms += sum(costs)

    def _is_new(self, point: Point) -> bool:
        seen = self._tools.reached.reached.get(area_of(self.match.map), ())
        return self._terrain is None or part_at(self._terrain, *point) not in seen

    def _note_world(self) -> None:
        if not self._players.present or not (guest := self._players.present[0].guest).entered:
            return
        world, reached, map = guest.look(), self._tools.reached, self.match.map
        if coverage.KEYS not in reached.existing:
            votes = guest.config.modules.vote.params
            reached.declare(coverage.KEYS, itertools.chain(*guest.config.actions))
            reached.declare(coverage.VOTES, [*votes.templates, *guest.vote_menu])
            reached.declare(coverage.SNAPSHOT_KEYS, world.schema)
        for key in reached.missing(coverage.SNAPSHOT_KEYS):
            if key in world.schema and world.table(key).ids:
                reached.reach(coverage.SNAPSHOT_KEYS, key)
        if terrain := world.terrain:
            self._terrain = terrain
            reached.reach(coverage.MAPS, map)
            if area_of(map) not in reached.existing:
                reached.declare(area_of(map), open_parts(terrain))
            if self._recipe.bots or kinds.KEY in self._recipe.rates:
                for x, y in zip(world.actors.x.tolist(), world.actors.y.tolist(), strict=True):
                    reached.reach(area_of(map), part_at(terrain, x, y))
