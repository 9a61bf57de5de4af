"""What a swarm does for a room that it hosts itself: it measures the host, and saves the match."""

from collections.abc import Callable
from pathlib import Path

from vimp_tui.capture import BaseRecorder
from vimp_tui.checks import RoomChecks
from vimp_tui.errors import UsageError
from vimp_tui.local.crash import HostCrash
from vimp_tui.local.exact_scenario import end_match
from vimp_tui.local.pacing import VirtualPacer
from vimp_tui.local.server import LocalServer
from vimp_tui.scenario.save_match import DEFAULT_FOLDER, save_match
from vimp_tui.swarm.metrics.guest_metrics import RoomSamples
from vimp_tui.swarm.workers.shard import ShardSpec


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
        self._pacer = server.pacers[name]
        # An impaired link sends at any moment, and the bots only at their ticks.
        self._runs_ahead = not any(bot.impaired for bot in shard.bots if bot.room == name)

        def crashed(crash: HostCrash) -> None:
            checks.died(str(crash), crash.details)

        self.match.on_crash = crashed
        self.match.on_steps = lambda costs: samples.values["host_step_ms"].extend(costs)

    def next_tick_is_at(self, seconds: float) -> None:
        if self._runs_ahead and isinstance(self._pacer, VirtualPacer):
            self._pacer.horizon = seconds

    def end(self) -> None:
        end_match(self.match)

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
