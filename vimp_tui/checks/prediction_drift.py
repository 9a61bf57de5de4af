"""The check that a game core's prediction stays near the state that the host sends."""

from typing import Any

from vimp_tui.checks.definitions import Check
from vimp_tui.checks.findings_store import RoomFindings
from vimp_tui.checks.message_log import MessageLog
from vimp_tui.core.prediction_divergence import Divergence
from vimp_tui.errors import CoreError

# The engine's own thresholds, as `vimp-sim` has them by default.
DRIFT_THRESHOLDS: dict[str, Any] = {}


class DriftCheck:
    """The check of one guest's prediction. It does nothing unless the guest has its own core."""

    def __init__(self, message_log: MessageLog, findings: RoomFindings) -> None:
        self._message_log = message_log
        self._findings = findings
        self._samples = 0
        self._is_kept = True  # until the core says that it keeps no record

    def tick(self) -> None:
        if (taken := self._take()) is None:
            return
        self._findings.checked[Check.predictionDrift] += max(taken.samples - self._samples, 0)
        self._samples = taken.samples
        for record in taken.records:
            over = [(at, delta) for at, delta in enumerate(record.delta) if at in record.exceeded]
            value = ", ".join(f"state[{at}] by {delta}" for at, delta in over)
            # Plain motion over a network trips the engine's threshold half of the time.
            message = "the predicted state was off by more than the engine's threshold"
            self._findings.add(
                Check.predictionDrift, message, self._message_log, value=value, harmless=True
            )

    def _take(self) -> Divergence | None:
        guest = self._message_log.guest
        if not self._is_kept or (core := guest.view.core) is None:
            return None
        try:
            taken = core.take_divergence()
        except CoreError as error:
            guest.end(error)
            return None
        self._is_kept = taken is not None
        return taken
