"""What a swarm does for a room that it hosts itself: it measures the host, and saves the match."""

from collections.abc import Callable
from pathlib import Path

from vimp_tui.capture import BaseRecorder
from vimp_tui.checks import RoomChecks
from vimp_tui.errors import UsageError
from vimp_tui.local.crash import HostCrash
from vimp_tui.local.exact_scenario import end_match
from vimp_tui.local.leak_probe import probe_for_leak
from vimp_tui.local.leaks import MemorySample, could_show_leak, find_leak
from vimp_tui.local.pacing import VirtualPacer
from vimp_tui.local.server import FIRST_ROOM, LocalServer
from vimp_tui.scenario.save_match import DEFAULT_FOLDER, save_match
from vimp_tui.swarm.metrics.guest_metrics import RoomSamples
from vimp_tui.swarm.workers.shard import ShardSpec
from vimp_tui.util.monotonic_time import clocks_stopped

# A sample of the heap costs a full collection, so a long match is sampled ever more rarely.
FIRST_SAMPLE_S, MIN_SAMPLE_GAP_S, SAMPLE_GAP_SHARE = 2, 5, 1 / 10
# The host's CPU is a share of at least this much game time.
MIN_CPU_SAMPLE_S = 0.5


class LocalRoom:
    """The local match of one of a shard's rooms."""

    def __init__(
        self,
        shard: ShardSpec,
        server: LocalServer,
        name: str,
        checks: RoomChecks,
        samples: RoomSamples,
    ) -> None:
        self.match = server.matches[name]
        self._name, self._recording = name, shard.recording
        self._checks, self._samples = checks, samples
        self._heap: list[MemorySample] = []
        self._heap_due_s: float = FIRST_SAMPLE_S
        self._cpu_ms, self._cpu_steps = 0.0, 0  # since the last sample of `server_cpu`
        # One probe speaks for all the rooms of a game. The practice game is not under test.
        self._may_probe = name == FIRST_ROOM and bool(shard.plan.targets)
        self._pacer = server.pacers[name]
        # An impaired link sends at any moment, and the bots only at their ticks.
        self._runs_ahead = not any(bot.impaired for bot in shard.bots if bot.room == name)

        def crashed(crash: HostCrash) -> None:
            checks.died(str(crash), crash.details)

        self.match.on_crash = crashed
        self.match.on_steps = self._add_steps

    def next_tick_is_at(self, seconds: float) -> None:
        if self._runs_ahead and isinstance(self._pacer, VirtualPacer):
            self._pacer.horizon = seconds

    def collect(self) -> None:
        """Adds the host's CPU and memory to the room's samples. Call it once a second."""
        values, step_s = self._samples.values, self.match.step_s
        if self.match.steps * step_s >= self._heap_due_s:
            self._sample_heap()
        if (seconds := self._cpu_steps * step_s) > MIN_CPU_SAMPLE_S:
            values["server_cpu"].append(100 * self._cpu_ms / 1000 / seconds)
            values["server_memory"] += [each.bytes / 2**20 for each in self._heap[-1:]]
            self._cpu_ms, self._cpu_steps = 0.0, 0

    def end(self) -> None:
        if self._heap:
            self._sample_heap()
        end_match(self.match)

    def check_for_leak(self, probe: bool) -> None:
        """Call it after `end`, once the bots have left, since a probe takes a second or so."""
        match, heap = self.match, self._heap
        if match.crash or not match.ops.participants:
            return
        if leak := find_leak(heap):
            self._checks.leaked(str(leak), leak.cause)
            return
        self._checks.memory_is_level(len(heap) if could_show_leak(heap) else 0)
        if probe and self._may_probe:
            form = {key: value for key, value in match.ops.participants[0].items() if key != "id"}
            with clocks_stopped():
                leak, judged = probe_for_leak(match.game, match.settings, form)
            self._checks.memory_is_level(judged)
            if leak:
                self._checks.leaked(f"{leak} of an extra match that looks for leaks", leak.cause)

    def save_scenario(
        self, recorder: BaseRecorder | None, notify: Callable[[str], None]
    ) -> Path | None:
        """Writes it beside the room's last capture. A crash is saved even with no capture."""
        recording = None if self._recording and self._recording.temporary else self._recording
        capture = recorder.paths[-1] if recording and recorder and recorder.paths else None
        if not self.match.ops.participants or not (capture or self.match.crash):
            return None
        folder = Path(recording.folder) if recording else DEFAULT_FOLDER
        try:
            return save_match(self.match, capture or folder, self._name)
        except UsageError as error:
            notify(f"no scenario was saved: {error}")
            return None

    def _add_steps(self, costs: list[float]) -> None:
        self._samples.values["host_step_ms"] += costs
        self._cpu_ms += sum(costs)
        self._cpu_steps += len(costs)

    def _sample_heap(self) -> None:
        if not self.match.is_running:
            return
        try:
            with clocks_stopped():
                sample = self.match.sample_memory()
        except HostCrash as crash:
            self.match.fail(crash)
            return
        self._heap.append(sample)
        self._heap_due_s = sample.seconds + max(MIN_SAMPLE_GAP_S, sample.seconds * SAMPLE_GAP_SHARE)
