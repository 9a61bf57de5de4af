"""A local match that the checks watch, and that lists the faults which it shows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from vimp_tui.checks import Check, CheckResult, Checks, Finding, UserCheck, finding_id
from vimp_tui.errors import UsageError, VimpError
from vimp_tui.guest import Guest
from vimp_tui.local.crash import HostCrash
from vimp_tui.local.game import LocalGame
from vimp_tui.local.leaks import COLLECTED_HEAP, MemorySample, find_leak
from vimp_tui.local.link import LocalLink
from vimp_tui.local.match import LocalMatch
from vimp_tui.local.settings import RoomSettings
from vimp_tui.protocol.link_interface import Channel
from vimp_tui.scenario.faults import (
    PLACEMENT_CHECKS,
    Fault,
    fault_of_crash,
    fault_of_finding,
)
from vimp_tui.world.loaded_game import Game
from vimp_tui.world.view_shared_by_bots import SharedView

# These judge a network and a swarm's plan, and a local match with its own ops has neither.
_NOT_APPLICABLE = frozenset(
    check.name
    for check in (
        *(Check.linkAlive, Check.botsPlaying, Check.serverAlive, Check.roomSize),
        *(Check.botAssertions, Check.botErrors, Check.predictionDrift, Check.determinism),
    )
)

SAMPLE_GROWTH = 1.15

Listener = Callable[["Seat", str | bytes], object]


class Seat:
    """One entry into a `CheckedMatch`: its link, and its guest unless nobody looks at the match.

    Reading frames is most of a guest's cost, so it gets them only while it `takes_frames`.
    """

    def __init__(self, link: LocalLink, guest: Guest | None, listeners: list[Listener]) -> None:
        self.link, self.guest = link, guest
        self.takes_frames = True
        self._listeners = listeners

    def receive(self, data: str | bytes, channel: Channel) -> None:
        for listener in self._listeners:
            listener(self, data)
        if self.guest and (self.takes_frames or type(data) is str):
            self.guest.receive(data, channel)

    def link_closed(self, code: int | None) -> None:
        if self.guest:
            self.guest.end()


class CheckedMatch:
    """A match that is moved step by step, with no event loop. Making it may raise `HostCrash`.

    With no `guest_game` its seats have no guests, which is enough to see a crash and much faster.
    With `all_frames`, every guest gets every frame; else only one does, besides those that ask.
    """

    def __init__(
        self,
        game: LocalGame,
        settings: RoomSettings,
        guest_game: Game | None,
        user_checks: Sequence[UserCheck] = (),
        *,
        all_frames: bool = False,
    ) -> None:
        self.match = LocalMatch(game, settings)
        self.match.on_crash = self._crashed
        self.faults: list[Fault] = []
        self.seats: list[Seat] = []  # those that are in the room
        self.listeners: list[Listener] = []  # they get every message of every seat
        self.on_second: Callable[[], object] = lambda: None
        self.steps_per_second = round(1 / self.match.step_s)
        self._samples: list[MemorySample] = []
        self._leak_margin: float | None = None
        self._guest_game = guest_game
        self._view = SharedView(guest_game) if guest_game else None
        self._all_frames = all_frames or bool(user_checks)
        self._checks = Checks(on_finding=self._found, user_checks=user_checks)
        self._room_checks = self._checks.room("local")
        self._broken_check: Finding | None = None
        self._failed_groups: set[object] = set()

    def watch_heap(self, margin: float = 1) -> None:
        """Makes a leak a fault, if it is `margin` times the least that counts. This is dear."""
        self._leak_margin = margin

    def add_seat(self, name: str, **guest_options: Any) -> Seat:
        """A seat whose link has not started yet. `guest_options` are those of `Guest`."""
        guest = None
        if self._guest_game and self._view:
            view, clock = self._view.new_viewpoint(), self.match.now_ms
            guest = Guest(self._guest_game, name, view=view, clock=clock, **guest_options)
            self._room_checks.watch(guest)
        seat = Seat(self.match.connect(), guest, self.listeners)
        seat.takes_frames = self._all_frames or not self.seats
        self.seats.append(seat)
        return seat

    def remove_seat(self, seat: Seat) -> None:
        self.seats.remove(seat)
        seat.link.disconnect()
        if seat.guest:
            seat.guest.end()
            _raise_own_fault(seat.guest)
        if self.seats:
            self.seats[0].takes_frames = True

    def advance(self, steps: int) -> None:
        """Takes at least one of that many steps. It stops early where `stop_ports` say so."""
        match, second = self.match, self.steps_per_second
        match.run()
        before = match.steps
        match.step_ahead(min(steps, second - before % second))
        match.run()
        if match.steps > before and match.steps % second == 0:
            self._checks.tick()
            self.on_second()
        if self._leak_margin and match.is_running:
            self._sample_heap_if_due()

    def finish(self) -> list[CheckResult]:
        """Judges what can be judged only at the end. Raises `UsageError` for a broken check."""
        self.match.run()
        self._checks.tick()
        results = [each for each in self._checks.finish() if each.name not in _NOT_APPLICABLE]
        if self._leak_margin and self.match.is_running:
            self._judge_heap(self._leak_margin)
        for seat in self.seats:
            if seat.guest:
                _raise_own_fault(seat.guest)
        if broken := self._broken_check:
            error = UsageError(f"the check {broken.check} is broken: {broken.message}")
            error.details = broken.messages
            raise error
        return results

    def close(self) -> None:
        for seat in self.seats:
            if seat.guest:
                seat.guest.end()
        self.match.close()

    def _sample_heap_if_due(self) -> None:
        """After each join and round at first, and later after every so many more of them."""
        match, last = self.match, self._samples[-1] if self._samples else None
        so_far = len(match.ops.participants) + match.rounds
        if last is None or so_far > (last.joins + last.rounds) * SAMPLE_GROWTH:
            try:
                self._samples.append(match.sample_memory())
            except HostCrash as crash:
                match.fail(crash)

    def _judge_heap(self, margin: float) -> None:
        rules = {
            per: each._replace(bytes=round(each.bytes * margin))
            for per, each in COLLECTED_HEAP.items()
        }
        if leak := find_leak(self._samples, rules):
            id = finding_id("leak", leak.cause)
            self.faults.append(Fault(id, "leak", str(leak), self.match.steps))

    def _crashed(self, crash: HostCrash) -> None:
        self.faults.append(fault_of_crash(crash, max(self.match.steps, self.match.ops.last_tick)))

    def _found(self, finding: Finding) -> None:
        """Of related checks only the first finding counts, since the others follow from it."""
        group = PLACEMENT_CHECKS if finding.check in PLACEMENT_CHECKS else finding.check
        if finding.check_is_broken:
            self._broken_check = self._broken_check or finding
        elif finding.fails and finding.check not in _NOT_APPLICABLE:
            if group not in self._failed_groups:
                self.faults.append(fault_of_finding(finding, self.match.map, self.match.steps))
            self._failed_groups.add(group)


def answers_of(participant: Mapping[str, Any]) -> dict[str, Any]:
    """A scenario's participant as answers to the entry form."""
    skipped = ("id", "socketId")
    return {key: value for key, value in participant.items() if key not in skipped}


def _raise_own_fault(guest: Guest) -> None:
    if guest.error and not isinstance(guest.error, VimpError):
        raise guest.error
