"""The answer of a game core's `take_divergence`: how far its prediction was from the host."""

import msgspec


class DivergenceRecord(msgspec.Struct):
    """One comparison of the predicted player state with the state in a frame."""

    delta: list[float | None] = []  # for each slot of the state; None where it is not finite
    exceeded: list[int] = []  # the slots that were over their threshold


class Divergence(msgspec.Struct):
    """The comparisons since the last call that were over a threshold."""

    samples: int = 0  # all comparisons since the core began
    records: list[DivergenceRecord] = []
