"""The rules for when a run in which nothing failed has seen enough to pass."""

from vimp_tui.swarm.metrics.room_occupancy import RoomOccupancy
from vimp_tui.swarm.result_builder import ResultBuilder

MIN_MEASURED_S = 0.9


def missing_evidence(
    builder: ResultBuilder, occupancy: RoomOccupancy, *, sampled_until: float, warm_up_s: float
) -> str | None:
    """Why the run has too little evidence for a pass, or None if it has enough."""
    if reason := occupancy.missing_evidence():
        return reason
    if not builder.needs_measuring:
        return None
    if builder.measured_from is None or sampled_until - builder.measured_from < MIN_MEASURED_S:
        least = f"{warm_up_s + MIN_MEASURED_S + 1:.0f}s"
        return f"nothing was measured after {warm_up_s} s of warm-up; use --for {least} or more"
    if rooms := builder.unmeasured_rooms():
        return f"no frame came from {rooms[0]} after the warm-up; keep bots in it for longer"
    return None
