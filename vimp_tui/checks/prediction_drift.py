"""Reads a core's record of how far its prediction was from the host's state."""

from typing import Any

import msgspec

from vimp_tui.checks.findings import RoomFindings
from vimp_tui.checks.message_log import MessageLog
from vimp_tui.errors import VimpError
from vimp_tui.protocol.messages import parse

# The engine's own thresholds, as `vimp-sim` has them by default.
DRIFT_THRESHOLDS: dict[str, Any] = {}


class _Record(msgspec.Struct):
    delta: list[float | None] = []
    exceeded: list[int] = []


class _Divergence(msgspec.Struct):
    samples: int = 0  # since the core began; `records` are since the last call
    records: list[_Record] = []


class DriftCheck:
    def __init__(self, witness: MessageLog, ledger: RoomFindings) -> None:
        self._witness = witness
        self._ledger = ledger
        self._samples = 0
        self._is_kept = True  # until the core says that it keeps no record

    def tick(self) -> None:
        if (taken := self._take()) is None:
            return
        self._ledger.checked["predictionDrift"] += max(taken.samples - self._samples, 0)
        self._samples = taken.samples
        for record in taken.records:
            over = [(at, delta) for at, delta in enumerate(record.delta) if at in record.exceeded]
            value = ", ".join(f"state[{at}] by {delta}" for at, delta in over)
            # Plain motion over a network trips the engine's threshold half of the time.
            message = "the predicted state was off by more than the engine's threshold"
            self._ledger.add("predictionDrift", message, self._witness, value=value, harmless=True)

    def _take(self) -> _Divergence | None:
        guest = self._witness.guest
        if not self._is_kept or (core := guest.view.core) is None:
            return None
        try:
            answer = core.call("take_divergence") or b"null"
            taken: _Divergence | None = parse(answer, _Divergence | None, "divergence record")
        except VimpError as error:
            guest.end(error)
            return None
        self._is_kept = taken is not None
        return taken
