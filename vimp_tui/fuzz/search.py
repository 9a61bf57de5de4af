"""Runs a search: gives the workers their jobs, and gathers what they find."""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Coroutine
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from vimp_tui.errors import VimpError
from vimp_tui.fuzz import coverage
from vimp_tui.fuzz.coverage import Coverage
from vimp_tui.fuzz.findings import FindingsList
from vimp_tui.fuzz.game_facts import GameFacts
from vimp_tui.fuzz.jobs import FuzzSpec, MatchReport, Occurrence, Reduction
from vimp_tui.fuzz.recipes import STYLES
from vimp_tui.fuzz.result import FixedFinding, FuzzFinding, FuzzResult, Reach
from vimp_tui.fuzz.saved_findings import FindingsFolder, SavedFinding
from vimp_tui.fuzz.workers import RemoteFuzzWorker
from vimp_tui.local.crash import StackFrame
from vimp_tui.scenario.faults import Fault
from vimp_tui.text import sanitize

log = logging.getLogger(__name__)

# If no player has got into this many matches, none will get into a later one.
MAX_UNSEEN_MATCHES = 20
# The time for shrinking one occurrence, and for all that are left when the search is over.
SHRINK_S = 15
LAST_SHRINKS_S = 15
# While shrinking has had more of the time than this, first tries wait, and so do later tries.
FIRST_SHRINKS_SHARE, LATER_SHRINKS_SHARE = 0.5, 0.2
MAX_LOCATED_FUNCTIONS = 2000
BINDINGS = (
    "pkg-web"  # the folder of the browser's bindings to the game core, which Node never calls
)

SearchEvent = FuzzFinding | FixedFinding | Fault | str  # a `Fault` is not confirmed yet


class SearchOptions(NamedTuple):
    """What a user has asked of a search. `check_names` are those of all checks that it runs."""

    spec: FuzzSpec
    game_id: str
    seconds: float
    seed: int
    folder: Path
    known: Collection[str]
    check_names: Collection[str]


class Search:
    """One search. `on_event` gets findings as they come, and notes as text."""

    def __init__(self, options: SearchOptions, on_event: Callable[[SearchEvent], object]) -> None:
        self.matches = 0
        self.game_seconds = 0.0
        self._options, self._on_event = options, on_event
        self._began = time.monotonic()
        self._rng = Random(options.seed)
        self._notes: list[str] = []
        self._folder = FindingsFolder(options.folder, options.game_id, self._note)
        self._folder.check_writable()
        self._findings = FindingsList(self._folder, options.known, 0)
        self._saved = deque(self._folder.saved())
        self._fixed: list[FixedFinding] = []
        self._coverage = Coverage()
        self._uncalled: list[str] | None = None
        self._turns: Counter[str] = Counter()  # by style
        self._spent = dict.fromkeys(STYLES, 0.0)
        self._searching_s = self._reducing_s = 0.0
        self._was_seen = False  # whether a player has got into any match
        self._guest_error: str | None = None
        self._error: str | None = None
        self._interrupted = asyncio.Event()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    @property
    def findings(self) -> list[FuzzFinding]:
        return self._findings.all()

    def interrupt(self) -> None:
        self._interrupted.set()

    async def run(self, workers: list[RemoteFuzzWorker]) -> FuzzResult:
        self._began = time.monotonic()  # joining a cluster is no part of the search's time
        work = asyncio.create_task(self._run(workers))
        interrupted = asyncio.create_task(self._interrupted.wait())
        await asyncio.wait((work, interrupted), return_when=asyncio.FIRST_COMPLETED)
        is_cut_short = not work.done()
        work.cancel()
        interrupted.cancel()
        await asyncio.wait((work, interrupted))
        if not is_cut_short:
            work.result()
        return self._result(is_cut_short)

    async def _run(self, workers: list[RemoteFuzzWorker]) -> None:
        try:
            facts, *_ = await _all(*(worker.open(GameFacts) for worker in workers))
        except ConnectionError as error:
            raise VimpError(f"a worker could not start: {error}") from error
        self._findings = FindingsList(self._folder, self._options.known, facts.size)
        survived = await _all(*map(self._keep_busy, workers))
        if not (alive := [worker for worker, ok in zip(workers, survived, strict=True) if ok]):
            self._error = "every worker was lost before the search could end; see -v"
            return
        if not self._was_seen:
            reason = f": {self._guest_error}" if self._guest_error else ""
            self._error = f"no player got into any match{reason}"
        await self._locate_uncalled(alive[0])

    async def _locate_uncalled(self, worker: RemoteFuzzWorker) -> None:
        uncalled = sorted(self._coverage.missing(coverage.FUNCTIONS), key=_offset)
        try:
            frames = await worker.call(
                "locate", list[StackFrame] | None, uncalled[:MAX_LOCATED_FUNCTIONS]
            )
        except ConnectionError as error:
            self._note(f"a worker was lost: {error}")
            return
        if frames is not None:
            self._uncalled = [_function_text(each) for each in frames if BINDINGS not in each.file]

    @property
    def _goes_on(self) -> bool:
        if not self._was_seen:
            return self.matches < MAX_UNSEEN_MATCHES
        return self.elapsed < self._options.seconds

    async def _keep_busy(self, worker: RemoteFuzzWorker) -> bool:
        """False if the worker was lost."""
        try:
            while self._saved:
                await self._retry(worker, self._saved.popleft())
            while self._goes_on:
                left = self._options.seconds - self.elapsed
                if occurrence := self._next_to_reduce():
                    await self._reduce(worker, occurrence, min(SHRINK_S, left + LAST_SHRINKS_S / 2))
                else:
                    await self._search(worker, max(left, 1))
            while occurrence := self._findings.next_to_reduce(only_unconfirmed=True):
                left = self._options.seconds + LAST_SHRINKS_S - self.elapsed
                await self._reduce(worker, occurrence, max(left / 2, 0))
        except ConnectionError as error:
            self._note(f"a worker was lost: {error}")
            return False
        return True

    def _next_to_reduce(self) -> Occurrence | None:
        """Shrinking gets only a share of the time, so that many findings end no search."""
        share = self._reducing_s / max(self._reducing_s + self._searching_s, 1)
        if share > FIRST_SHRINKS_SHARE:
            return None
        return self._findings.next_to_reduce(only_unconfirmed=share > LATER_SHRINKS_SHARE)

    async def _retry(self, worker: RemoteFuzzWorker, saved: SavedFinding) -> None:
        if saved.check and saved.check not in self._options.check_names:
            return self._note(f"{saved.path} was not tried, since it needs its file in --check")
        try:
            faults = await worker.call("replay", list[Fault] | None, saved.scenario)
        except ConnectionError:
            self._error = f"{saved.path} was not tried, since its worker was lost"
            raise
        if faults is None:
            return self._note(f"{saved.path} was not tried, since this game cannot play it")
        for fault in faults:
            if fault.id == saved.id:
                self._on_event(self._findings.add_saved(saved, fault, self.elapsed))
            else:
                self._add(Occurrence(fault, saved.scenario))
        if not faults:
            self._fixed.append(FixedFinding(saved.id, saved.message, str(saved.path)))
            self._on_event(self._fixed[-1])
        elif all(fault.id != saved.id for fault in faults):
            self._note(f"{saved.path} now fails with {faults[0].id}")
        return None

    async def _search(self, worker: RemoteFuzzWorker, seconds_left: float) -> None:
        """Plays the style that is furthest behind its share of the time."""
        style = min(STYLES, key=lambda name: self._spent[name] / STYLES[name].share)
        turn, seed, began = self._turns[style], self._rng.getrandbits(32), time.monotonic()
        self._turns[style] += 1
        self._spent[style] += 1  # until it is known, so that the next worker takes another
        report: MatchReport = await worker.call(
            "search", MatchReport, style, turn, seed, self._findings.steering, seconds_left
        )
        took = time.monotonic() - began
        log.info("%s, seed %d: %.0f s of play in %.2f s", style, seed, report.game_seconds, took)
        self._spent[style] += took - 1
        self._searching_s += took
        self.matches += 1
        self.game_seconds += report.game_seconds
        self._coverage.merge(report.coverage)
        self._was_seen |= report.was_seen
        self._guest_error = self._guest_error or report.guest_error
        for occurrence in report.occurrences:
            self._add(occurrence)

    async def _reduce(self, worker: RemoteFuzzWorker, found: Occurrence, seconds: float) -> None:
        began = time.monotonic()
        self._reducing_s += seconds  # until it is known
        reduction = await worker.call("reduce", Reduction | None, found, seconds)
        self._reducing_s += (took := time.monotonic() - began) - seconds
        log.info(
            "%s was %s in %.1f s", found.fault.id, "shrunk" if reduction else "not seen again", took
        )
        if finding := self._findings.add_reduction(found.fault.id, reduction):
            self._on_event(finding)

    def _add(self, occurrence: Occurrence) -> None:
        if self._findings.add(occurrence, self.elapsed):
            self._on_event(occurrence.fault)

    def _note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.append(text)
            self._on_event(text)

    def _result(self, is_interrupted: bool) -> FuzzResult:
        options, findings = self._options, self.findings
        unsure = [
            f"seen once, and not again in a new process: {fault.message}"
            for fault in self._findings.refuted
        ]
        return FuzzResult(
            passed=not (is_interrupted or self._error) and all(each.known for each in findings),
            interrupted=is_interrupted,
            error=self._error and sanitize(self._error, 500),
            game=options.game_id,
            seed=options.seed,
            hostile=options.spec.hostile,
            seconds=round(self.elapsed, 1),
            matches=self.matches,
            game_seconds=round(self.game_seconds, 1),
            coverage={subject: self._reach(subject) for subject in self._coverage.subjects()},
            findings=findings,
            fixed=[each for each in self._fixed if all(each.id != f.id for f in findings)],
            notes=[*self._notes, *unsure],
        )

    def _reach(self, subject: str) -> Reach:
        """A function is given by its place, unless the search ended before that was asked for."""
        missing = self._coverage.missing(subject)
        reached, names = len(self._coverage.existing[subject]) - len(missing), sorted(missing)
        if subject == coverage.FUNCTIONS:
            unplaced = [
                name.partition(" ")[2] or "(unnamed)" for name in sorted(missing, key=_offset)
            ]
            names = unplaced if self._uncalled is None else self._uncalled
        return Reach(reached, reached + len(names), [sanitize(name, 200) for name in names])


def _function_text(frame: StackFrame) -> str:
    """A minifier's short names mean nothing to the author."""
    return sanitize(f"{frame.function} ({frame.place})") if frame.scope else frame.place


def _offset(function: str) -> int:
    return int(function.partition(" ")[0])


async def _all(*jobs: Coroutine[Any, Any, Any]) -> list[Any]:
    """Like `asyncio.gather`, but the first error cancels the other jobs."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
