"""`Match`, a local match whose clock moves only when a test or a program says so."""

import logging
import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self, TypeVar

from vimp_tui.bot import Bot, BotDriver, BotFactory, LeaveRequest, load_bot
from vimp_tui.core import CoreModule
from vimp_tui.errors import Disconnected, JoinError, UsageError, unknown_name
from vimp_tui.guest import Guest
from vimp_tui.guest.connect_api import TEAM_WAIT_S
from vimp_tui.guest.emitter import describe_function
from vimp_tui.harness.player import Entry, Player
from vimp_tui.harness.recording import MatchRecording, SavedMatch
from vimp_tui.local.game import LocalGame
from vimp_tui.local.match import LocalMatch
from vimp_tui.local.open_game import open_game
from vimp_tui.protocol.form import Answer
from vimp_tui.scenario.save_match import DEFAULT_FOLDER
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.profile import read_profile
from vimp_tui.world.state import World
from vimp_tui.world.view_shared_by_bots import SharedView

log = logging.getLogger(__name__)

__tracebackhide__ = True  # pytest then shows the test's own line, and `--pdb` stops there

T = TypeVar("T")
BotSource = str | Path | type[Bot] | BotFactory
SpawnPoints = Mapping[str, Sequence[Sequence[float]]]

# Bots, listeners and conditions get their turn this often, which is as often as frames come.
TURNS_PER_S = 30

_compiled = lru_cache(maxsize=4)(CoreModule)


class Match:
    """A match of a game's folder or, with none, of the practice game. Use it in a `with` block.

    Game time passes only inside `join`, `leave`, `run` and `until`. They raise a host's crash, and
    the errors of bots and listeners. The keywords are those of `configure`. With `record`, the
    match is saved to that folder; without it, to `recordings` if an exception ends the block.
    """

    def __init__(
        self,
        game: str | Path | LocalGame | None = None,
        *,
        record: str | Path | None = None,
        **choices: Any,
    ) -> None:
        self._record = None if record is None else Path(record)
        self._players: list[Player] = []
        self._errors: deque[BaseException] = deque()
        self._bots_made = 0
        self._is_closed = self._is_playing = self._has_raised_crash = False
        self._choices: dict[str, Any] = {"seed": 0, "settings": {}}
        with ExitStack() as stack:
            if not isinstance(game, LocalGame):
                game = stack.enter_context(open_game(game))
            self._game = game
            self.configure(**choices)
            self._stack = stack.pop_all()

    def __repr__(self) -> str:
        names = ", ".join(guest.name for guest in self.guests) or "nobody"
        return f"<Match of {self._game.id} at {self.time:.2f} s, with {names}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, raised: BaseException | None, trace: object) -> None:
        with closing(self):
            if raised:
                self._save_after(raised)
                return
            try:
                self.finish()
            except BaseException as error:
                self._save_after(error)
                raise
            if self._record:
                self.save(self._record)

    def configure(
        self,
        *,
        seed: int | None = None,
        map: str | None = None,
        settings: Mapping[str, Any] | None = None,
        spawn_points: SpawnPoints | None = None,
        profile: str | Path | None = None,
    ) -> None:
        """Changes what is given, before anyone joins. A spawn point is x, y and maybe degrees."""
        if self._has_begun:
            raise UsageError("the match has begun; call `configure` before the first `join`")
        given = {"seed": seed, "map": map, "spawn_points": spawn_points, "profile": profile}
        choices = self._choices.copy()
        choices.update((key, value) for key, value in given.items() if value is not None)
        choices["settings"] = {**choices["settings"], **(settings or {})}
        if not isinstance(choices["seed"], int):
            raise UsageError(f"a seed is a whole number, not {seed!r}")
        checked = self._game.settings(choices["seed"], choices.get("map"), choices["settings"])
        if "spawn_points" in choices:
            checked = self._game.with_spawn_points(checked, choices["spawn_points"])
        self._profile = read_profile(Path(choices["profile"])) if "profile" in choices else None
        self._choices, self._settings = choices, checked

    # What there is to see

    @property
    def time(self) -> float:
        """The game's seconds since the match began."""
        return self._local.now_ms() / 1000 if self._has_begun else 0

    @property
    def guests(self) -> list[Guest]:
        """Those that are in the room, in the order in which they first joined."""
        return [player.guest for player in self._players if not player.guest.closed]

    @property
    def world(self) -> World:
        """The newest frame, with no smoothing or prediction. It has no shots or blasts."""
        views = (player.view for player in self._players if player.guest.entered)
        if (view := next(views, None)) is None:
            raise UsageError("the host shows the world only to guests; `join` one first")
        return World(self.time * 1000, view.schema, view.profile, view.terrain, rows=view.rows())

    def bot(self, guest: Guest) -> Bot:
        """The bot that plays this guest."""
        if (driver := self._player(guest).driver) is None:
            raise UsageError(f"{guest.name} has no bot; give it one with `attach`")
        return driver.bot

    # Players

    def join(
        self,
        name: str = "Guest",
        *,
        team: str | None = None,
        bot: BotSource | None = None,
        options: Mapping[str, Any] | None = None,
        answers: Mapping[str, Answer] | None = None,
    ) -> Guest:
        """Runs until a new guest is on `team`, or on the smallest. `options` are its bot's."""
        self._raise_failure()
        if team is not None and team not in self._local.host.info.teams:
            raise UsageError(unknown_name("team", team, self._local.host.info.teams))
        driver = self._new_driver(bot, options)
        recorder, entry = self._recording.recorder, Entry(name, team, answers or {})
        player = Player(entry, self._local, self._loaded, recorder, self._errors, self._bots_view)
        self._players.append(player)
        player.enter(driver)
        guest = player.guest
        if isinstance(refusal := guest.error, Disconnected) and refusal.cause == "room_full":
            self._errors.remove(refusal)
            size = self._local.host.info.size
            raise JoinError(f"{name} cannot join: the room is full, at {size}", refusal.cause)
        player.choose_team()
        if not self._play(TEAM_WAIT_S, lambda: player.is_settled or guest.closed):
            self.leave(guest)
            wanted = player.asked_team or "a team"
            raise JoinError(
                f"the host did not put {name} on {wanted} within {TEAM_WAIT_S} s; "
                "a team takes only as many players as it has spawn points",
                "team",
            )
        return guest

    def attach(
        self, guest: Guest, bot: BotSource | None, options: Mapping[str, Any] | None = None
    ) -> None:
        """Lets a bot play the guest from now on, in place of any other. None only ends that one."""
        player = self._player(guest)
        driver = self._new_driver(bot, options)
        player.end_bot()
        if driver:
            player.attach(driver)
        self._raise_failure()

    def leave(self, guest: Guest, *, abrupt: bool = False) -> None:
        """Runs until the guest can leave without harming the host, unless it is `abrupt`."""
        player = self._player(guest)
        player.end_bot()
        player.begin_leaving(LeaveRequest(None, abrupt))
        self._play(math.inf, lambda: player.guest.closed)

    # Time

    def run(self, seconds: float) -> None:
        """Plays that many seconds of game time, to the nearest step of the host."""
        self._play(_checked_seconds(seconds), lambda: False)

    def until(self, condition: Callable[[], T], *, timeout: float = 10) -> T:
        """Plays until `condition` gives something true, and returns that. It is tried each frame.

        Raises `TimeoutError` after `timeout` seconds of game time.
        """
        if not callable(condition):
            raise UsageError(f"`until` takes a function, not {condition!r}; put `lambda:` first")
        if outcome := self._play(_checked_seconds(timeout), condition):
            return outcome
        raise TimeoutError(
            f"{describe_function(condition)} did not hold within {timeout:g} s of game time"
        )

    # The end

    def save(self, folder: str | Path, name: str = "match") -> SavedMatch | None:
        """Ends the match, and writes its capture and its scenario. None if nobody had joined."""
        if self._is_closed or not self._players:
            return None
        self._is_closed = True
        self._end_bots()
        return self._recording.save(Path(folder), name)

    def finish(self) -> None:
        """Ends the bots. Raises what their `shutdown` or the guests' last commands have caused."""
        if self._players and not self._is_closed:
            self._end_bots()
            self._local.run()
            if self._errors or not self._has_raised_crash:
                self._raise_failure()

    def close(self) -> None:
        """Frees the host and the guests. The end of a `with` block calls `finish`, then this."""
        self._is_closed = True
        self._stack.close()

    def _save_after(self, raised: BaseException) -> None:
        if self._record or not isinstance(raised, KeyboardInterrupt | SystemExit | GeneratorExit):
            try:
                if saved := self.save(self._record or DEFAULT_FOLDER):
                    raised.add_note(f"The match is in {saved.capture} and {saved.scenario}.")
            except UsageError as error:
                raised.add_note(f"The match was not saved: {error}")

    @property
    def _has_begun(self) -> bool:
        return "_local" in vars(self)

    @cached_property
    def _local(self) -> LocalMatch:
        local = LocalMatch(self._game, self._settings)
        self._stack.callback(local.close)
        self._stack.callback(self._end_guests)
        return local

    @cached_property
    def _loaded(self) -> Game:
        game = self._game.for_guests(self._profile)
        game.module = _compiled(game.wasm)
        return game

    @cached_property
    def _bots_view(self) -> SharedView:
        return SharedView(self._loaded)

    @cached_property
    def _recording(self) -> MatchRecording:
        recording = MatchRecording(self._local, self._loaded)
        self._stack.callback(recording.close)
        return recording

    def _player(self, guest: Guest) -> Player:
        for player in self._players:
            if player.guest is guest:
                return player
        raise UsageError(f"{guest!r} is not a guest of this match; use what `join` returned")

    def _new_driver(
        self, bot: BotSource | None, options: Mapping[str, Any] | None
    ) -> BotDriver | None:
        if bot is None:
            if options:
                raise UsageError("`options` are a bot's; give a `bot` too")
            return None
        factory = bot if isinstance(bot, BotFactory) else load_bot(bot, options)
        self._bots_made += 1
        return BotDriver(factory, seed=self._settings.seed, index=self._bots_made - 1, timed=False)

    def _play(self, seconds: float, condition: Callable[[], T]) -> T:
        """Turns fall on fixed steps, so a match is the same however its time is split up."""
        self._raise_failure()
        local = self._local
        last = local.steps + seconds / local.step_s - 0.5
        turn = max(round(1 / (TURNS_PER_S * local.step_s)), 1)
        local.run()
        while True:
            self._raise_failure()
            if (outcome := condition()) or local.steps >= last:
                return outcome
            self._is_playing = True
            try:
                local.run(math.ceil(min(turn - local.steps % turn, last - local.steps)))
                if local.is_running and not local.steps % turn:
                    self._take_turn()
            finally:
                self._is_playing = False

    def _take_turn(self) -> None:
        for player in self._players:
            player.update()
        self._local.run()
        self._recording.end_batch_if_due()

    def _raise_failure(self) -> None:
        """Each error is raised once. A crash is raised by every call after it."""
        if self._is_closed:
            raise UsageError("the match has ended; make a new one")
        if self._is_playing:
            raise UsageError("a listener or a bot cannot run the match, which is running it")
        if self._errors:
            raise self._errors.popleft()
        if crash := self._local.crash:
            self._has_raised_crash = True
            raise crash.with_traceback(None)

    def _end_bots(self) -> None:
        for player in self._players:
            player.end_bot()

    def _end_guests(self) -> None:
        self._end_bots()
        for guest in self.guests:
            guest.end()


def _checked_seconds(seconds: object) -> float:
    if not isinstance(seconds, int | float) or not 0 <= seconds < math.inf:
        raise UsageError(f"give a number of seconds from 0 up, not {seconds!r}")
    return seconds
