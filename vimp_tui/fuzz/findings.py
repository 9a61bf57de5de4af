"""Turns occurrences of faults into findings: one for each cause, with its best scenario so far."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from vimp_tui.fuzz import kinds
from vimp_tui.fuzz.jobs import Occurrence, Reduction, labels_of
from vimp_tui.fuzz.recipes import Steering
from vimp_tui.fuzz.result import FuzzFinding
from vimp_tui.fuzz.saved_findings import FindingsFolder, SavedFinding, capture_beside
from vimp_tui.scenario.faults import Fault
from vimp_tui.scenario.format import section
from vimp_tui.scenario.in_words import steps_in_words

# A fault gets this many tries to be confirmed, or to come out shorter than `SHORT_OPS`.
MAX_REDUCTIONS = 3
SHORT_OPS = 8
# A command that crashes with no more sorts of arguments than this is still typed with the others.
MAX_FATAL_LABELS = 4


@dataclass(eq=False)
class _Entry:
    """All that is known of one fault. `waiting` is an occurrence that is yet to be shrunk."""

    best: Occurrence
    found_after: float
    needs: list[str] = field(default_factory=list)
    count: int = 0
    reductions: int = 0
    is_confirmed: bool = False
    is_refuted: bool = False
    is_being_reduced: bool = False
    waiting: Occurrence | None = None
    path: Path | None = None
    capture: Path | None = None
    last_labels: dict[str, None] = field(default_factory=dict)  # of commands that it followed

    @property
    def is_hostile(self) -> bool:
        return any(kind in kinds.HOSTILE for kind in self.needs)

    @property
    def fatal_labels(self) -> list[str]:
        """If shrinking leaves no command or several, the last one alone is harmless."""
        lines = sum(op["op"] == "chat" for op in self.best.scenario["timeline"])
        return [] if self.is_confirmed and lines != 1 else [*self.last_labels]

    @property
    def rank(self) -> tuple[bool, int]:
        return _rank(self.needs, self.best)


class FindingsList:
    """The findings of one search. Each is on disk from the moment when it is first seen."""

    def __init__(self, folder: FindingsFolder, known: Collection[str], room_size: int) -> None:
        self._folder, self._known, self._room_size = folder, known, room_size
        self._entries: dict[str, _Entry] = {}
        self._was_saved: set[Path] = set()  # by an earlier search

    @property
    def steering(self) -> Steering:
        """Only a crash or a hang ends a match, and so hides what would have come after it."""
        fatal = [e for e in self._entries.values() if e.best.fault.kind in ("crash", "hang")]
        return Steering(
            [each.needs for each in fatal if not 0 < len(each.fatal_labels) <= MAX_FATAL_LABELS],
            [label for each in fatal for label in each.fatal_labels],
        )

    @property
    def refuted(self) -> list[Fault]:
        """The faults that were seen, but did not come again in a new process."""
        return [each.best.fault for each in self._entries.values() if each.is_refuted]

    def add_saved(self, saved: SavedFinding, fault: Fault, at: float) -> FuzzFinding:
        """Takes a finding of an earlier search that is still there. It may have several files."""
        if other := self._entries.get(fault.id):
            if other.is_confirmed and other.capture:
                other.count += 1
                return self._finding(other)
            self._discard_file(other)
        entry = _Entry(Occurrence(fault, saved.scenario), at, saved.needs, 1, is_confirmed=True)
        capture = capture_beside(saved.path)
        entry.path, entry.capture = saved.path, capture if capture.is_file() else None
        if entry.capture is None:  # its search was interrupted, or only its scenario was kept
            entry.waiting = entry.best
        self._entries[fault.id] = entry
        self._was_saved.add(saved.path)
        return self._finding(entry)

    def add(self, occurrence: Occurrence, at: float) -> bool:
        """Gives whether its fault is a new one."""
        last_label = _label_at_end(occurrence)
        if is_new := occurrence.fault.id not in self._entries:
            entry = self._entries[occurrence.fault.id] = _Entry(occurrence, at)
            entry.needs = [kinds.kind_of(last_label)] if last_label else []
            entry.path = self._folder.write(occurrence, self._needs(occurrence))
        entry = self._entries[occurrence.fault.id]
        entry.count += 1
        if last_label and kinds.is_command(last_label):
            entry.last_labels[last_label] = None
        may_improve = not entry.is_confirmed or entry.rank[1] > SHORT_OPS
        if entry.is_hostile and not _rank(self._needs(occurrence), occurrence)[0]:
            entry.waiting, entry.reductions = occurrence, 0
        elif may_improve and (not entry.waiting or _size(occurrence) < _size(entry.waiting)):
            entry.waiting = occurrence
        return is_new

    def next_to_reduce(self, only_unconfirmed: bool) -> Occurrence | None:
        """The first tries come before any second ones. Answer with `add_reduction`."""
        entries = [
            each
            for each in self._entries.values()
            if each.waiting and not each.is_being_reduced and each.reductions < MAX_REDUCTIONS
            if not (only_unconfirmed and each.is_confirmed)
        ]
        if not (entry := min(entries, key=lambda each: each.reductions, default=None)):
            return None
        occurrence, entry.waiting = entry.waiting, None
        entry.is_being_reduced, entry.reductions = True, entry.reductions + 1
        return occurrence

    def add_reduction(self, id: str, reduction: Reduction | None) -> FuzzFinding | None:
        """Gives the finding if this has confirmed it."""
        entry = self._entries[id]
        was_confirmed, entry.is_being_reduced = entry.is_confirmed, False
        if reduction is None:
            if not was_confirmed:
                self._discard_file(entry)
            entry.is_refuted = not was_confirmed
            return None
        needs = self._needs(reduction.occurrence)
        if entry.path in self._was_saved and not labels_of(reduction.occurrence.scenario):
            needs = entry.needs  # a saved scenario has no labels
        if (
            not was_confirmed
            or not entry.capture
            or _rank(needs, reduction.occurrence) < entry.rank
        ):
            entry.best, entry.needs = reduction.occurrence, needs
            if path := self._folder.write(entry.best, needs, entry.path):
                entry.path = path
                entry.capture = self._folder.write_capture(path, reduction.capture)
        if not reduction.is_finished and entry.rank[1] > SHORT_OPS:
            entry.waiting = min(entry.best, entry.waiting or entry.best, key=_size)
        entry.is_confirmed, entry.is_refuted = True, False
        return None if was_confirmed else self._finding(entry)

    def all(self) -> list[FuzzFinding]:
        return [self._finding(each) for each in self._entries.values() if not each.is_refuted]

    def _discard_file(self, entry: _Entry) -> None:
        if entry.path and entry.path not in self._was_saved:
            self._folder.remove(entry.path)
            entry.path = None

    def _needs(self, occurrence: Occurrence) -> list[str]:
        """The kinds of action, and the other circumstances, in a scenario."""
        scenario = occurrence.scenario
        needs = [kinds.kind_of(label) for label in labels_of(scenario)]
        if len(scenario["participants"]) >= self._room_size > 2:
            needs.append(kinds.FULL_ROOM)
        if "roundTime" in section(scenario, "room"):
            needs.append(kinds.SHORT_ROUNDS)
        if scenario.get("map"):
            needs.append(kinds.on_map(scenario["map"]))
        return [*dict.fromkeys(needs)]

    def _finding(self, entry: _Entry) -> FuzzFinding:
        fault, scenario = entry.best.fault, entry.best.scenario
        return FuzzFinding(
            id=fault.id,
            kind=fault.kind,
            check=fault.check,
            message=fault.message,
            where=fault.where,
            details=fault.details,
            scenario=str(entry.path) if entry.path else None,
            capture=str(entry.capture) if entry.capture else None,
            ops=len(scenario["timeline"]),
            steps=steps_in_words(scenario),
            count=entry.count,
            hostile=entry.is_hostile,
            known=fault.is_among(self._known),
            confirmed=entry.is_confirmed,
            found_after=round(entry.found_after, 1),
        )


def _label_at_end(occurrence: Occurrence) -> str | None:
    """The label of the op that a crash or a hang followed at once."""
    fault, timeline = occurrence.fault, occurrence.scenario["timeline"]
    if fault.kind not in ("crash", "hang") or not timeline or timeline[-1]["tick"] < fault.tick - 1:
        return None
    return str(timeline[-1].get(kinds.LABEL, "")) or None


def _size(occurrence: Occurrence) -> int:
    """About the time that one run of it takes."""
    return int(occurrence.scenario["ticks"] + 4 * len(occurrence.scenario["timeline"]))


def _rank(needs: list[str], occurrence: Occurrence) -> tuple[bool, int]:
    """Lower is better: what a stock browser can do comes first, then the fewest ops."""
    return any(kind in kinds.HOSTILE for kind in needs), len(occurrence.scenario["timeline"])
