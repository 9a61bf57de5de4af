"""Plays a scenario in a local match, with our checks, and past any change of the map."""

import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from vimp_tui.capture import BaseRecorder
from vimp_tui.checks import CheckResult, UserCheck, finding_id
from vimp_tui.errors import CoreError, ProtocolError, UsageError
from vimp_tui.local.crash import HostCrash
from vimp_tui.local.game import LocalGame
from vimp_tui.local.host import UnseededCall
from vimp_tui.local.settings import RoomSettings
from vimp_tui.protocol.form import Form
from vimp_tui.protocol.messages import GuestPort, HostPort, decode, encode, parse, port_of
from vimp_tui.protocol.votes import TEAM_VOTE
from vimp_tui.scenario.checked_match import CheckedMatch, Seat, answers_of
from vimp_tui.scenario.faults import Fault, FaultKind, Place, fault_of_crash, place_of
from vimp_tui.scenario.format import (
    ALSO_CHECK,
    Op,
    Scenario,
    played,
    section,
    tick_of,
    ticks_of,
    whole,
)
from vimp_tui.text import sanitize

# A leak is shrunk only as far as it is this much above the limit, so that it always shows again.
LEAK_MARGIN = 1.5
DEFAULT_SEED = 1  # that of `vimp-sim`

MakeRecorder = Callable[[Callable[[], float]], BaseRecorder]  # from the match's clock


class NotPlayable(UsageError):
    """The error for a scenario that `vimp-sim` may take, but no guest could have played."""


class LocalRun(NamedTuple):
    """The outcome of one scenario."""

    faults: list[Fault]
    checks: list[CheckResult]


class _Message(NamedTuple):
    """A message that a run has sent, for comparing two runs. A frame has only its checksum."""

    step: int
    guest: int
    content: str | int


class LocalRunner:
    """A player of scenarios for one game. `runs` counts them."""

    def __init__(self, game: LocalGame, user_checks: Sequence[UserCheck] = ()) -> None:
        self.game = game
        self.guest_game = game.for_guests()
        self.user_checks = user_checks
        self.runs = 0

    def run(self, scenario: Scenario, make_recorder: MakeRecorder | None = None) -> LocalRun:
        """With all the checks. Raises `NotPlayable`, or `UsageError` for a broken check."""
        self.runs += 1
        try:
            match = self._start(scenario, with_guests=True, all_frames=True)
        except HostCrash as crash:
            return LocalRun([fault_of_crash(crash, 0)], [])
        recorder = make_recorder(match.match.now_ms) if make_recorder else None
        try:
            checks = _Playback(match, scenario, recorder).play()
            if scenario.get(ALSO_CHECK) == "nondeterminism" and not match.match.crash:
                match.match.close()  # which frees its process for the comparison
                match.faults += self.differences(scenario)
            if recorder:
                for fault in match.faults:
                    recorder.mark(fault.id, fault.message)
        finally:
            if recorder:
                recorder.stop()
            match.close()
        return LocalRun(match.faults, checks)

    def find(
        self, scenario: Scenario, kind: FaultKind, wanted: Callable[[Fault], bool]
    ) -> Fault | None:
        """The first wanted fault, at the least cost that one of that kind can be seen at."""
        self.runs += 1
        try:
            if kind == "nondeterminism":
                return next(filter(wanted, self.differences(scenario)), None)
            match = self._start(scenario, with_guests=kind == "check")
            if kind == "leak":
                match.watch_heap(LEAK_MARGIN)
            try:
                _Playback(match, scenario).play(until=lambda: any(map(wanted, match.faults)))
            finally:
                match.close()
        except HostCrash as crash:
            return next(filter(wanted, [fault_of_crash(crash, 0)]), None)
        except NotPlayable:
            return None
        return next(filter(wanted, match.faults), None)

    def differences(self, scenario: Scenario) -> list[Fault]:
        """A fault if two runs of the scenario send different messages."""
        try:
            first, calls = self._messages(scenario, varied=False)
            second, _ = self._messages(scenario, varied=True)
        except HostCrash as crash:
            return [fault_of_crash(crash, 0)]
        pairs = zip([*first, None], [*second, None], strict=False)
        if (pair := next((pair for pair in pairs if pair[0] != pair[1]), None)) is None:
            return []
        return [_nondeterminism([each for each in pair if each], calls)]

    def _messages(
        self, scenario: Scenario, varied: bool
    ) -> tuple[list[_Message], list[UnseededCall]]:
        match, messages = self._start(scenario, with_guests=False, varied=varied), []

        def keep(seat: Seat, data: str | bytes) -> None:
            content = data if isinstance(data, str) else zlib.crc32(data)
            messages.append(_Message(match.match.delivered_step, seat.link.id, content))

        match.listeners.append(keep)
        try:
            _Playback(match, scenario).play()
        finally:
            match.close()
        return messages, match.match.unseeded

    def _start(
        self,
        scenario: Scenario,
        *,
        with_guests: bool,
        all_frames: bool = False,
        varied: bool = False,
    ) -> CheckedMatch:
        settings = replace(settings_of(scenario), varied=varied)
        guest_game = self.guest_game if with_guests else None
        checks = self.user_checks if with_guests else ()
        try:
            match = CheckedMatch(self.game, settings, guest_game, checks, all_frames=all_frames)
        except UsageError as error:  # such as for a map that the game has lost
            raise NotPlayable(str(error)) from error
        if scenario.get(ALSO_CHECK) == "leak":
            match.watch_heap()
        return match


def settings_of(scenario: Scenario) -> RoomSettings:
    seed, map = scenario.get("seed"), scenario.get("map")
    room, config = section(scenario, "room"), section(scenario, "config")
    if not isinstance(config.get("maps", {}), dict):
        raise NotPlayable("$.config.maps is not an object")
    settings = RoomSettings(0, map if isinstance(map, str) else None, room, config)
    return settings.with_seed(int(seed) if isinstance(seed, int | float) else DEFAULT_SEED)


class _Playback:
    """One pass through a scenario's timeline."""

    def __init__(
        self, match: CheckedMatch, scenario: Scenario, recorder: BaseRecorder | None = None
    ) -> None:
        self._match, self._scenario, self._recorder = match, whole(scenario), recorder
        self._participants = {each.get("id"): each for each in scenario["participants"]}
        self._seats: dict[object, Seat] = {}
        self._input_seqs: dict[object, int] = {}  # they go on after a leave, as in `vimp-sim`
        self._form = Form()
        match.listeners.append(self._note_form)
        if recorder:
            recorder.start()
            match.on_second = recorder.end_batch

    def play(self, until: Callable[[], bool] = bool) -> list[CheckResult]:
        def run_to(step: int) -> bool:
            match = self._match.match
            while match.steps < step and match.is_running and not until():
                self._match.advance(step - match.steps)
            return match.is_running and not until()

        for _, op in played(self._scenario):
            if not run_to(int(tick_of(op)) - 1):
                break
            self._apply(op)
        run_to(ticks_of(self._scenario))
        return self._match.finish()

    def _apply(self, op: Op) -> None:
        who = op.get("who")
        if op["op"] == "join":
            self._join(who, op.get("team"))
        elif op["op"] not in ("leave", "key", "aim", "chat", "vote"):
            raise NotPlayable(f"a local match has no op {op['op']!r}")
        elif (seat := self._seats.get(who)) is None:
            if op["op"] != "leave":
                raise NotPlayable(f"{who!r} acts without having joined")
        elif op["op"] == "leave":
            self._match.match.run()  # the guest gets all that came before
            self._input_seqs[who] = seat.link.input_seq
            self._match.remove_seat(self._seats.pop(who))
        else:
            seat.link.play({key: value for key, value in op.items() if key not in ("tick", "who")})

    def _join(self, who: object, team: object) -> None:
        match, answers = self._match.match, answers_of(self._participants.get(who, {}))
        name = str(answers.get("name"))
        match.run()
        if not match.is_running:
            return
        seat = self._seats[who] = self._match.add_seat(name, passive=True)
        if seat.guest and self._recorder:
            self._recorder.watch(seat.guest)
        seat.link.input_seq = self._input_seqs.get(who, 0)
        seat.link.start(seat)
        seat.link.send(encode(GuestPort.CONFIG_READY), "meta")
        match.run()
        given = {key: value for key, value in answers.items() if value is not None}
        form = encode(GuestPort.FORM, self._form.fill(name, {}) | given)
        if seat.guest and not seat.guest.closed:
            seat.guest.replay(form)
        seat.link.send(form, "meta")
        match.run()
        if seat.link.who is None and match.is_running:
            raise NotPlayable(
                f"the host refuses {name!r}: the room is full, or the form is not valid"
            )
        if seat.guest and isinstance(seat.guest.error, CoreError) and match.is_running:
            raise NotPlayable(str(seat.guest.error))  # the checks would see nothing, and pass
        if team:
            seat.link.play({"op": "vote", "data": [TEAM_VOTE, team]})

    def _note_form(self, seat: Seat, data: str | bytes) -> None:
        if seat.link.who is None and not self._form.params and port_of(data) == HostPort.FORM:
            try:
                self._form = parse(decode(str(data))[1], Form, "form")
            except ProtocolError as error:
                raise NotPlayable(str(error)) from error


def _nondeterminism(differing: list[_Message], calls: list[UnseededCall]) -> Fault:
    step = min(each.step for each in differing)
    port = (
        port_of(differing[0].content) if isinstance(differing[0].content, str) else HostPort.FRAME
    )
    what = next((each.name.lower().replace("_", " ") for each in HostPort if each == port), "text")
    message = f"two runs of one seed send different {what} messages"
    details = [sanitize(each.content, 160) for each in differing if isinstance(each.content, str)]
    if not (earlier := [call for call in calls if call.step <= step]):
        return Fault(
            finding_id("nondeterminism", what),
            "nondeterminism",
            message,
            step,
            None,
            Place(),
            details,
        )
    name, caller = earlier[-1].name, earlier[-1].caller
    id = finding_id("nondeterminism", name, caller.scope, caller.words)
    details = [str(caller), f"    {sanitize(caller.code, 160)}", *details]
    message = f"{message}, after a call of {name}"
    return Fault(id, "nondeterminism", message, step, None, place_of(caller), details)
