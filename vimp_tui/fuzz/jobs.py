"""The jobs that one worker of the fuzzer does: searching, replaying, and shrinking."""

import logging
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random

from msgspec import Struct

from vimp_tui.capture import BaseRecorder, Recorder
from vimp_tui.checks import load_checks
from vimp_tui.fuzz import coverage, kinds
from vimp_tui.fuzz.coverage import Coverage
from vimp_tui.fuzz.game_facts import GameFacts, learn_facts
from vimp_tui.fuzz.recipes import Recipe, Steering, make_recipe
from vimp_tui.fuzz.search_match import SearchMatch, SearchTools
from vimp_tui.local.crash import HostCrash, StackFrame
from vimp_tui.local.game import HANG_S, HostFunction, LocalGame
from vimp_tui.local.open_game import open_game
from vimp_tui.scenario.faults import Fault, fault_of_crash
from vimp_tui.scenario.format import ALSO_CHECK, ALSO_CHECKED, DEFAULT_SEND_RATE, Scenario
from vimp_tui.scenario.local_run import LocalRunner, NotPlayable
from vimp_tui.scenario.shrink import Shrinker

log = logging.getLogger(__name__)

# The search gives up on a call sooner than a finding's confirmation does.
SEARCH_HANG_S = 1
# Comparing two runs doubles a match's cost, so it is done for a share of the short ones. A place
# that asks for chance has its first matches compared, and then a larger share.
COMPARED_SHARE, SUSPECT_SHARE, FIRST_COMPARISONS = 0.03, 0.1, 4
MAX_COMPARED_S = 60
# A bundle holds the browser's bindings to the game core, in whose place Node has its own.
_BINDING = re.compile("__wbg|__wbindgen|WebAssembly")
BINDING_CHARACTERS = 200


class FuzzSpec(Struct, frozen=True):
    """What a worker needs. `game` is None for the practice game, and `checks` are files."""

    game: str | None
    checks: list[str] = []
    hostile: bool = False


class Occurrence(Struct):
    """A fault, with a scenario that has shown it. Its ops may have labels."""

    fault: Fault
    scenario: Scenario


class MatchReport(Struct):
    """What one match of the search found. `coverage` is that of all the worker's matches."""

    occurrences: list[Occurrence]
    game_seconds: float
    coverage: Coverage
    was_seen: bool = False  # by a player
    guest_error: str | None = None


class Reduction(Struct):
    """A confirmed fault with its smallest scenario, and a capture if its match could start."""

    occurrence: Occurrence
    is_finished: bool
    capture: bytes


class FuzzWorker:
    """The receiver of a worker's calls. Each blocks until its job is done."""

    def __init__(self, spec: FuzzSpec, game: LocalGame | None = None) -> None:
        self._spec = spec
        self._game = game or open_game(spec.game)
        self._game.hang_s, self._game.tracks_coverage = SEARCH_HANG_S, True
        self._runner = LocalRunner(self._game, load_checks(spec.checks))
        self._code = self._game.host_code()
        self._comparisons: Counter[str] = Counter()  # by the place that asked for chance

    async def open(self) -> GameFacts:
        """Raises `HostCrash` if the game cannot even start."""
        facts = self.facts = learn_facts(self._game)
        self._tools = SearchTools.of(self._runner, facts)
        self._tools.reached.declare(coverage.COMMANDS, facts.commands)
        self._tools.reached.declare(coverage.MAPS, facts.maps)
        return facts

    async def search(
        self, style: str, turn: int, seed: int, steering: Steering, seconds_left: float
    ) -> MatchReport:
        steering.vote_commands = [*self._tools.chat.vote_starters]  # each worker learns its own
        recipe = make_recipe(self.facts, style, turn, seed, steering, self._spec.hostile)
        return self.play(recipe, steering, seconds_left)

    def play(self, recipe: Recipe, steering: Steering, seconds_left: float) -> MatchReport:
        log.debug("playing %s", recipe)
        deadline = time.monotonic() + seconds_left
        try:
            search = SearchMatch(self._tools, recipe, frozenset(steering.fatal_labels))
        except HostCrash as crash:  # such as on a map that cannot be loaded
            occurrence = Occurrence(fault_of_crash(crash, 0), self._empty_match(recipe))
            return MatchReport([occurrence], 0, self._tools.reached)
        try:
            search.play(seconds_left)
            scenario, match, faults = search.scenario(), search.match, search.checked.faults
            was_seen, guest_error = search.was_seen, search.guest_error
        finally:
            search.close()
        self._note_functions()
        seconds = match.steps * match.step_s
        places = {f"{call.caller.scope} {call.caller.words}" for call in match.unseeded}
        may_compare = not match.crash and time.monotonic() < deadline
        if may_compare and self._should_compare(recipe.seed, places, seconds):
            try:
                faults = [*faults, *self._runner.differences(scenario)]
            except NotPlayable as error:  # the host lets players in by chance
                log.debug("two runs could not be compared: %s", error)
        occurrences = [Occurrence(fault, _ending_with(scenario, fault)) for fault in faults]
        return MatchReport(occurrences, seconds, self._tools.reached, was_seen, guest_error)

    async def replay(self, scenario: Scenario) -> list[Fault] | None:
        """A saved scenario's faults, as `scenario sim` sees them. None if it cannot be played."""
        self._game.hang_s = HANG_S
        try:
            return self._runner.run(scenario).faults
        except NotPlayable:
            return None
        finally:
            self._game.hang_s = SEARCH_HANG_S

    async def reduce(self, occurrence: Occurrence, seconds: float) -> Reduction | None:
        """Shrinks it, and confirms the result in a new process. None if it does not replay."""
        fault, deadline = occurrence.fault, time.monotonic() + seconds

        def fails(scenario: Scenario) -> bool:
            return bool(self._runner.find(scenario, fault.kind, lambda each: each.id == fault.id))

        if seconds <= 0 or not fails(occurrence.scenario):  # or only just, as a small leak does
            return self._confirmed(fault, occurrence.scenario, False)
        shrinker = Shrinker(occurrence.scenario, fails)
        unshrunk = shrinker.best
        shrinker.run(deadline - time.monotonic())
        reduction = self._confirmed(fault, shrinker.best, shrinker.is_finished)
        if reduction or shrinker.best is unshrunk:
            return reduction
        return self._confirmed(fault, occurrence.scenario, False)

    async def locate(self, functions: list[str]) -> list[StackFrame] | None:
        """The places of functions, which are named as in the coverage. None if the host dies."""
        parts = (name.partition(" ") for name in functions)
        try:
            return self._game.locate([HostFunction(int(at), name, False) for at, _, name in parts])
        except HostCrash as crash:
            log.info("the functions were not located, since %s", crash)
            return None

    async def close(self) -> None:
        self._game.close()

    def _confirmed(self, fault: Fault, scenario: Scenario, is_finished: bool) -> Reduction | None:
        self._game.start_afresh()
        self._game.hang_s = HANG_S
        with tempfile.TemporaryDirectory(prefix="vimp-tui-") as folder:

            def make_recorder(clock: Callable[[], float]) -> BaseRecorder:
                game = self._runner.guest_game
                return Recorder(Path(folder), game, room="fuzz", clock=clock, has_timer=False)

            try:
                faults = self._runner.run(scenario, make_recorder).faults
            except NotPlayable as error:
                log.debug("%s could not be played again: %s", fault.id, error)
                return None
            finally:
                self._game.hang_s = SEARCH_HANG_S
            capture = b"".join(path.read_bytes() for path in Path(folder).iterdir())
        again = next((each for each in faults if each.id == fault.id), None)
        return Reduction(Occurrence(again, scenario), is_finished, capture) if again else None

    def _should_compare(self, seed: int, places: set[str], seconds: float) -> bool:
        chance = Random(f"{seed} compare").random()
        if any(self._comparisons[place] < FIRST_COMPARISONS for place in places):
            self._comparisons.update(places)
            return True
        return seconds <= MAX_COMPARED_S and chance < (SUSPECT_SHARE if places else COMPARED_SHARE)

    def _note_functions(self) -> None:
        reached = self._tools.reached
        for function in self._game.take_coverage():
            if _BINDING.search(self._code, function.offset, function.offset + BINDING_CHARACTERS):
                continue
            name = f"{function.offset} {function.name}"
            reached.declare(coverage.FUNCTIONS, [name])
            if function.was_called:
                reached.reach(coverage.FUNCTIONS, name)

    def _empty_match(self, recipe: Recipe) -> Scenario:
        settings = self._game.settings(recipe.seed, recipe.map, recipe.settings)
        return {
            "version": 1,
            "seed": settings.seed,
            "map": recipe.map,
            "room": settings.room,
            "ticks": DEFAULT_SEND_RATE,
            "participants": [{"id": "p1", "name": "Ann"}],
            "timeline": [{"tick": 0, "who": "p1", "op": "join"}],
        }


def _ending_with(scenario: Scenario, fault: Fault) -> Scenario:
    """A check may name a frame a second before it tells of it."""
    if fault.kind in ALSO_CHECKED:
        scenario = scenario | {ALSO_CHECK: fault.kind}
    ticks = min(
        max(fault.tick + DEFAULT_SEND_RATE, DEFAULT_SEND_RATE),
        max(scenario["ticks"], DEFAULT_SEND_RATE),
    )
    timeline = [op for op in scenario["timeline"] if op["tick"] <= ticks]
    return scenario | {"ticks": ticks, "timeline": timeline}


def labels_of(scenario: Scenario) -> list[str]:
    return [op[kinds.LABEL] for op in scenario["timeline"] if kinds.LABEL in op]
