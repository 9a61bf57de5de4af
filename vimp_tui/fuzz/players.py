"""The players of one match of the search, and the actions that they can take."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from vimp_tui.bot import BotDriver
from vimp_tui.fuzz import coverage, kinds
from vimp_tui.fuzz.chat_lines import SWEPT_SORTS, ChatLines, CommandLine, RoomWords
from vimp_tui.fuzz.coverage import Coverage
from vimp_tui.fuzz.game_facts import GameFacts
from vimp_tui.fuzz.hostile import hostile_op
from vimp_tui.fuzz.recipes import Recipe
from vimp_tui.guest import Guest
from vimp_tui.guest.safe_leave import SETTLE_FRAMES
from vimp_tui.guest.teams import playing_teams
from vimp_tui.protocol import events
from vimp_tui.protocol.form import Answer, Form
from vimp_tui.protocol.votes import MAP_VOTE, TEAM_VOTE
from vimp_tui.scenario.checked_match import CheckedMatch, Seat
from vimp_tui.scenario.format import DEFAULT_SEND_RATE, Op
from vimp_tui.scenario.in_words import NAMES

# All are names that the entry form takes.
ODD_NAMES = (
    *("Ann", "ann", "Ann#1", "Ann Lee", "Al", "Abcdefghijklmno", "Bot0", "team1"),
    *("constructor", "toString", "valueOf", "length", "NaN", "null", "undefined"),
)
# For a field of the form that must be filled in. The first that its rules take is used.
FIELD_TEXTS = ("abc", "ABC", "Abc123", "1", "1234")
# How far from its actor a pointer can be on a screen, in the world's units.
AIM_REACH = 500


@dataclass(eq=False)
class FuzzPlayer:
    """One player that is in the room. `spawned_at` is the step of its last spawn or death."""

    seat: Seat
    guest: Guest
    driver: BotDriver | None = None
    spawned_at: int = 0
    was_playing: bool = False


class Players:
    """The players of one match. `on_join` gets each new one before it connects."""

    def __init__(
        self,
        match: CheckedMatch,
        recipe: Recipe,
        facts: GameFacts,
        chat: ChatLines,
        reached: Coverage,
        fatal_labels: frozenset[str],
        on_join: Callable[[FuzzPlayer], None],
    ) -> None:
        self.present: list[FuzzPlayer] = []
        self.leave_labels: dict[str | None, str] = {}  # by `who`, since a leave is no op of ours
        self._match, self._recipe, self._facts, self._chat = match, recipe, facts, chat
        self._reached, self._fatal_labels, self._on_join = reached, fatal_labels, on_join
        self._rng = Random(f"{recipe.seed} players")
        self._names = _names()
        self._joins = 0
        self._sweep = itertools.cycle(Random(recipe.seed).sample(SWEPT_SORTS, len(SWEPT_SORTS)))
        self._last_commands: deque[tuple[int, CommandLine]] = deque(maxlen=8)  # with their steps
        self._seen_names: dict[str, None] = {}

    def act(self, kind: str, player: FuzzPlayer | None = None) -> None:
        """Takes one action of that kind if it is possible now, by that player or by any."""
        if kind == kinds.JOIN:
            return self.join()
        self._match.match.run()
        if not (able := [each for each in self.present if self._may(kind, each)]):
            return None
        if player is None or player not in able:
            player = self._rng.choice(able)
        if kind in (kinds.LEAVE, kinds.HASTY_LEAVE):
            self._leave(player, kind)
        elif kind == kinds.KEY:
            self._key(player.guest)
        elif kind == kinds.AIM:
            self._aim(player.guest)
        elif made := self._op(kind, player):
            op, label = made
            player.seat.link.play(op | {kinds.LABEL: label})
        return None

    def join(self) -> None:
        rng, recipe, match = self._rng, self._recipe, self._match.match
        match.run()
        if len(self.present) >= recipe.most_players or not match.is_running:
            return
        is_odd = recipe.odd_names and rng.random() < 0.5
        name = rng.choice(ODD_NAMES) if is_odd else next(self._names)
        seat = self._match.add_seat(name, answers=None)
        assert seat.guest
        player, guest = FuzzPlayer(seat, seat.guest, spawned_at=match.steps), seat.guest
        guest.on(events.FormOffered, lambda event: guest.submit(self._answers(event.form)))
        guest.on(events.KeysetChanged, lambda _: setattr(player, "spawned_at", match.steps))
        self._on_join(player)
        guest.link = seat.link
        seat.link.start(seat)
        match.run()
        if not guest.entered:
            self._match.remove_seat(seat)
            return
        self.present.append(player)
        teams = playing_teams(guest, tuple(self._facts.teams))
        turn, self._joins = (
            self._joins if recipe.one_team is None else recipe.one_team,
            self._joins + 1,
        )
        if teams and _can_change_team(guest) and rng.random() >= recipe.spectator_share:
            guest.wanted_team = teams[turn % len(teams)]
            seat.link.play({"op": "vote", "data": [TEAM_VOTE, guest.wanted_team]})

    def answer(self, player: FuzzPlayer, vote: events.VoteOffered) -> None:
        if (
            player in self.present
            and vote.options
            and vote.options == player.guest.offered(vote.name)
        ):
            index = {"first": 0, "last": -1}.get(self._recipe.answers)
            option = self._rng.choice(vote.options) if index is None else vote.options[index]
            player.guest.vote(vote.name, option)

    def vote_began(self, vote: events.VoteOffered) -> list[FuzzPlayer]:
        """Learns what may have started it, and gives the players that its title names."""
        for step, line in self._last_commands:
            if self._match.match.steps - step <= DEFAULT_SEND_RATE:
                self._chat.note_vote_after(line)
        return [each for each in self.present if each.guest.name in vote.title]

    def _answers(self, form: Form) -> dict[str, Answer]:
        choices = {field.name: [*field.choices] for field in form.params if field.has_choices}
        choices |= {
            field.name: ["true", "false"] for field in form.params if field.kind == "checkbox"
        }
        chosen = {name: self._rng.choice(values) for name, values in choices.items() if values}
        return {**dict(_required_texts(form)), **chosen}

    def _may(self, kind: str, player: FuzzPlayer) -> bool:
        """The two kinds of leave are kept apart, so that a fault in one does not hide the other."""
        is_at_edge = self._match.match.steps - player.spawned_at < SETTLE_FRAMES * DEFAULT_SEND_RATE
        return kind != (kinds.LEAVE if is_at_edge else kinds.HASTY_LEAVE)

    def _leave(self, player: FuzzPlayer, kind: str) -> None:
        self._note_names(player.guest)
        self.leave_labels[player.seat.link.who] = kind
        self.present.remove(player)
        self._match.remove_seat(player.seat)

    def _key(self, guest: Guest) -> None:
        if guest.actions:
            action = self._rng.choice(guest.actions)
            if action in guest.held:
                guest.release(action)
            else:
                guest.press(action)

    def _aim(self, guest: Guest) -> None:
        if not guest.entered or not guest.config.takes_aim(guest.playing):
            return
        rng = self._rng
        actors = guest.look().actors
        x, y = next(((each.x, each.y) for each in actors if each.id == guest.id), (0, 0))
        reach = rng.choice((0, 1, AIM_REACH, AIM_REACH))
        x, y = x + rng.uniform(-reach, reach), y + rng.uniform(-reach, reach)
        guest.aim(x, y, pressed=rng.random() < 0.8, double=rng.random() < 0.2)

    def _op(self, kind: str, player: FuzzPlayer) -> tuple[Op, str] | None:
        """An op with its label."""
        rng, guest = self._rng, player.guest
        if kind in kinds.HOSTILE:
            votes = [*guest.config.modules.vote.params.templates]
            return hostile_op(rng, kind, [*itertools.chain(*guest.config.actions)], votes), kind
        if kind == kinds.SAY:
            return {"op": "chat", "text": self._chat.remark(rng, self._words(guest))}, kind
        if kind in (kinds.TEAM, kinds.MAP_VOTE, kinds.MENU_VOTE):
            if not (ballots := self._ballots(kind, guest)):
                return None
            name, option = rng.choice(ballots)
            self._reached.reach(coverage.VOTES, name)
            guest.wanted_team = option if name == TEAM_VOTE else guest.wanted_team
            return {"op": "vote", "data": [name, option]}, kind
        if self._recipe.sweeps_arguments:
            line = self._chat.line(rng, kind, next(self._sweep), self._words(guest))
        else:
            line = self._chat.command(rng, kind, self._recipe.argument_sorts, self._words(guest))
        if line.label in self._fatal_labels:
            return None
        self._reached.reach(coverage.COMMANDS, kind)
        self._last_commands.append((self._match.match.steps, line))
        return {"op": "chat", "text": line.text}, line.label

    def _ballots(self, kind: str, guest: Guest) -> list[tuple[str, str]]:
        """What the vote menu of a stock browser could send now."""
        maps = [name for name in self._facts.maps if name != self._match.match.map]
        lists = {"teams": self._facts.teams, "maps": maps}
        own_kinds = {TEAM_VOTE: kinds.TEAM, MAP_VOTE: kinds.MAP_VOTE}
        return [
            (name, option)
            for name, template in guest.config.modules.vote.params.menu
            if own_kinds.get(name, kinds.MENU_VOTE) == kind
            for option in (
                lists.get(template.options, ())
                if isinstance(template.options, str)
                else template.options or ()
            )
        ]

    def _words(self, guest: Guest) -> RoomWords:
        players = self._note_names(guest)
        gone = [name for name in self._seen_names if name not in players.values()]
        return RoomWords(guest.name, players, gone, self._facts.teams, self._facts.maps)

    def _note_names(self, guest: Guest) -> dict[str, str]:
        players = {id: row.name for id, row in guest.stat.participants.items()}
        players = players or {str(at): each.guest.name for at, each in enumerate(self.present)}
        self._seen_names |= dict.fromkeys(players.values())
        return players


def _names() -> Iterator[str]:
    yield from NAMES
    for number in itertools.count(2):
        yield from (f"{name}{number}" for name in NAMES)


def _required_texts(form: Form) -> Iterator[tuple[str, str]]:
    for field in form.params:
        needs_text = field.kind == "text" and not field.is_name and field.check(field.default)
        if needs_text and (texts := [each for each in FIELD_TEXTS if not field.check(each)]):
            yield field.name, texts[0]


def _can_change_team(guest: Guest) -> bool:
    return TEAM_VOTE in guest.vote_menu or TEAM_VOTE in guest.config.modules.vote.params.templates
