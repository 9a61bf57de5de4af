"""A match that we host: it connects guests to a `Host`, moves its clock, and records its ops.

A scenario replays exactly only if the host sees what `vimp-sim` would show it. So the match, and
not the guest, answers the host's pings and the steps of a map load, with the clock stopped. A
guest's own answers to those are dropped.
"""

import logging
from collections import Counter, deque
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from vimp_tui.local.crash import HostCrash
from vimp_tui.local.game import LocalGame
from vimp_tui.local.host import CLOSE, HostCommand, Output, UnseededCall
from vimp_tui.local.leaks import MemorySample
from vimp_tui.local.link import LocalLink, Request
from vimp_tui.local.ops import Op, OpLog, to_message, to_op
from vimp_tui.local.settings import RoomSettings
from vimp_tui.protocol.close_reasons import LOADING
from vimp_tui.protocol.messages import GuestPort, HostPort, decode, encode, parse

log = logging.getLogger(__name__)

_ROUND_START = 1  # the code of that announcement
_ANSWERED = frozenset(
    (
        *(HostPort.FORM_RESULT, HostPort.TECH_INFORM, HostPort.MAP),
        *(HostPort.FIRST_SHOT, HostPort.PING, CLOSE),
    )
)


class LocalMatch:
    """One match of a local game. Making it blocks, and raises `UsageError` or `HostCrash`.

    It has no timer: its owner calls `run`, or gives it to a pacer. The host may be ahead of the
    guests, who have then been given the messages up to `delivered_step`.
    """

    def __init__(self, game: LocalGame, settings: RoomSettings) -> None:
        self.game, self.settings = game, game.completed(settings)
        self.host = game.start(self.settings)
        self.step_s = self.host.info.step_ms / 1000
        self.ops = OpLog()
        self.steps = self.delivered_step = 0
        self.rounds = 0  # those whose start a guest was told of
        self.map_changed_at: int | None = None  # the tick at which guests first got another map
        self.map = self.host.info.map
        self.maps_played = {self.map}
        self.unseeded: list[UnseededCall] = []  # the first ones, each with its step in the match
        # `step_ahead` returns after a step that sends on one of these. Its owner may add more.
        self.stop_ports = [HostPort.PING, HostPort.TECH_INFORM]
        self.crash: HostCrash | None = None
        self.is_stopped = False
        self.on_request: Callable[[], object] | None = None
        self.on_steps: Callable[[list[float]], object] | None = None  # their CPU milliseconds
        self.on_crash: Callable[[HostCrash], object] | None = None
        self.links: dict[int, LocalLink] = {}
        self._last_id = 0
        self._requests: deque[tuple[LocalLink, Request]] = deque()
        self._inputs: list[HostCommand] = []  # they wait for the next exchange
        self._due: deque[tuple[int, list[tuple[LocalLink, Output]]]] = deque()
        self._is_closed = False

    @property
    def is_running(self) -> bool:
        return not (self.crash or self.is_stopped)

    @property
    def next_delivery(self) -> int | None:
        """The step of the oldest message that waits for its guest."""
        return self._due[0][0] if self._due else None

    def now_ms(self) -> float:
        """The game's time, as a clock for the guests of a match that has no pacer."""
        return self.delivered_step * self.host.info.step_ms

    def sample_memory(self) -> MemorySample:
        """For `find_leak`. It costs a garbage collection, and may raise `HostCrash`."""
        joins, seconds = len(self.ops.participants), self.steps * self.step_s
        size, maps = self.host.heap_bytes(), len(self.maps_played)
        return MemorySample(joins, self.rounds, seconds, len(self.links), size, maps)

    def connect(self) -> LocalLink:
        self._last_id += 1
        return LocalLink(self._last_id, self._submit)

    def run(self, steps: int = 0) -> None:
        """Takes that many steps, and returns when neither the host nor a guest has more to say."""
        last = self.steps + steps
        while True:
            self.apply_requests()
            if self._due:
                self.deliver(self.steps)
            elif self.steps < last and self.is_running:
                self.step_ahead(last - self.steps)
            else:
                self.delivered_step = self.steps
                return

    def step_ahead(self, steps: int) -> None:
        """Takes at most that many steps, and keeps their messages for `deliver`."""
        self._exchange([], steps)

    def deliver(self, last_step: int) -> None:
        while self._due and self._due[0][0] <= last_step:
            self.delivered_step, outputs = self._due.popleft()
            for link, output in outputs:
                link.hand_over(output)

    def apply_requests(self) -> None:
        """Gives the host what the guests have sent. It takes effect before the next step."""
        while self._requests:
            link, request = self._requests.popleft()
            if request == "connect":
                self.links[link.id] = link
                self._exchange([HostCommand("connect", link.id)])
            elif link.id not in self.links:
                continue
            elif isinstance(request, str):
                self._exchange([self._disconnect(link)])
            elif link.who is None:
                self._enter(link, request)
            elif op := request if isinstance(request, dict) else to_op(*request):
                self._play(link, link.who, op)

    def stop(self) -> None:
        """Stops the host for good. What guests send from now on is dropped."""
        self.is_stopped = True
        self._requests.clear()

    def close(self) -> None:
        """Ends the host, and drops the ops."""
        if not self._is_closed:
            self._is_closed = True
            self.stop()
            self._due.clear()
            self.host.close()
            self.ops.close()

    def fail(self, crash: HostCrash) -> None:
        """Ends the match with this crash, and closes every link."""
        if not self.crash:
            log.info("after %d steps, %s", self.steps, crash)
            self.crash = crash
            if self.on_crash:
                self.on_crash(crash)
        if self.links:
            closes = [(each, Output(0, each.id, CLOSE, None)) for each in self.links.values()]
            self._due.append((self.steps, closes))
            self.links.clear()

    # From guests to the host

    @property
    def next_tick(self) -> int:
        """`vimp-sim` applies the ops of tick N before its step N."""
        return self.steps + 1

    def _submit(self, link: LocalLink, request: Request) -> None:
        if not self.is_stopped:
            self._requests.append((link, request))
            if self.on_request:
                self.on_request()

    def _enter(self, link: LocalLink, request: Request) -> None:
        match request:
            case GuestPort.CONFIG_READY, _:
                self._exchange([_message(link, GuestPort.CONFIG_READY)])
            case GuestPort.FORM, dict(answers):
                link.answers = answers
                self._exchange([_message(link, GuestPort.FORM, answers)])
                if self.crash and link.who is None:  # so that the scenario shows the crash too
                    self.ops.join(self.next_tick, answers)

    def _play(self, link: LocalLink, who: str, op: Op) -> None:
        self.ops.add(self.next_tick, who, op)
        if op["op"] in ("key", "aim"):
            link.input_seq += 1  # frames echo it, and the runner counts from 1 without a gap
            self._inputs.append(_message(link, *to_message(op, link.input_seq)))
        else:  # it may begin a map load, which must be over before the next op
            self._exchange([_message(link, *to_message(op, 0))])

    def _disconnect(self, link: LocalLink) -> HostCommand:
        del self.links[link.id]
        if link.who:
            self.ops.add(self.next_tick, link.who, {"op": "leave"})
        return HostCommand("disconnect", link.id)

    # From the host to guests

    def _exchange(self, commands: list[HostCommand], steps: int = 0) -> None:
        """Goes on until the host is owed no answer."""
        commands, self._inputs = [*self._inputs, *commands], []
        crash = self.crash
        while (commands or steps) and not crash:
            reply = self.host.exchange(commands, steps, self.stop_ports)
            first, self.steps, crash = self.steps, self.steps + len(reply.costs), reply.crash
            if reply.map:
                self.map = reply.map
                self.maps_played.add(reply.map)
            self.unseeded += (replace(each, step=first + each.step) for each in reply.unseeded)
            if reply.costs and self.on_steps:
                self.on_steps(reply.costs)
            commands, steps = self._route(reply.outputs, first), 0
        if crash:
            self.fail(crash)

    def _route(self, outputs: list[Output], first_step: int) -> list[HostCommand]:
        """Queues each output for its step, and gives the answers that they need."""
        answers: list[HostCommand] = []
        round_starts: Counter[int] = Counter()  # by guest
        step, batch = -1, list[tuple[LocalLink, Output]]()
        for output in outputs:
            if link := self.links.get(output.guest):
                if output.step != step:
                    step, batch = output.step, []
                    self._due.append((first_step + step, batch))
                batch.append((link, output))
                if output.port in _ANSWERED and (answer := self._answer(link, output)):
                    answers.append(answer)
                elif output.port == HostPort.GAME_INFORM and _is_round_start(output.data):
                    round_starts[link.id] += 1
        self.rounds += max(round_starts.values(), default=0)
        return answers

    def _answer(self, link: LocalLink, output: Output) -> HostCommand | None:
        if output.port == CLOSE:
            return self._disconnect(link)
        if output.port == HostPort.MAP:
            return _message(link, GuestPort.MAP_READY) if link.is_loading else None
        if output.port == HostPort.FIRST_SHOT:
            was_loading, link.is_loading, link.has_entered = link.is_loading, False, True
            return _message(link, GuestPort.FIRST_SHOT_READY) if was_loading else None
        payload: Any = parse(decode(output.data)[1], Any, "message")
        if output.port == HostPort.PING:
            return _message(link, GuestPort.PONG, payload)
        if output.port == HostPort.FORM_RESULT and not payload and link.who is None:
            link.who = self.ops.join(self.next_tick, link.answers)
            return _message(link, GuestPort.MODULES_READY)
        if output.port == HostPort.TECH_INFORM and _has_code(payload, LOADING):
            link.is_loading = True
            if link.has_entered and self.map_changed_at is None:
                self.map_changed_at = self.steps if output.step else self.next_tick
        return None


def _message(link: LocalLink, port: GuestPort, payload: object = None) -> HostCommand:
    return HostCommand("message", link.id, encode(port, payload))


def _is_round_start(message: str) -> bool:
    return _has_code(parse(decode(message)[1], Any, "message"), _ROUND_START)


def _has_code(payload: object, code: int) -> bool:
    return isinstance(payload, list) and payload[:1] == [code]
