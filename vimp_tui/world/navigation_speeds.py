"""How quickly each node of a grid is crossed, for a search that weighs surfaces and barrels.

A flood has no costs, so slow ground holds it back instead. Of every `PERIOD` waves, a node lets in
only as many as its speed deserves: all at the map's best speed, and about half at half of that.
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vimp_tui.world.surfaces import MapSurface

PERIOD = 11  # odd, since only every other wave takes corners
DIRECTIONS = (1, 0), (-1, 0), (0, 1), (0, -1)
# A barrel is worth going round at this share of the speed: a detour as long as the way past it.
NEAR_EXPLOSIVE = 0.5
# A plate's boost soon fades, so only this share of it counts.
LASTING_BOOST = 0.5
LEAST_SPEED, MOST_SPEED = 0.15, 1.5

Factors = NDArray[np.float32]  # indexed by one of DIRECTIONS, level, row and column


class Speeds:
    """The speed out of each node in each direction, as a share of the speed on plain ground."""

    def __init__(self, factors: Factors) -> None:
        self.factors = factors

    @cached_property
    def gates(self) -> list[list[int]]:
        """For each wave of a period and each direction, the bits of the nodes that it may enter."""
        turns = np.rint(self.factors * (PERIOD / self.factors.max())).clip(1).astype(np.uint8)
        by_direction = [
            {count: bits_of(each == count) for count in np.flatnonzero(np.bincount(each.ravel()))}
            for each in turns
        ]
        return [
            [
                sum(bits for count, bits in nodes.items() if wave * count % PERIOD < count)
                for nodes in by_direction
            ]
            for wave in range(PERIOD)
        ]

    def paces(
        self, nodes: tuple[NDArray[np.intp], ...], dx: NDArray[np.float64], dy: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """How many times longer than on plain ground it takes to leave each node that way."""
        across = self.factors[(dx < 0).astype(np.intp), *nodes]
        down = self.factors[(dy < 0) + 2, *nodes]
        paces: NDArray[np.float64] = (dx * dx / across + dy * dy / down) / (dx * dx + dy * dy)
        return paces


def speed_on(surface: MapSurface, direction: tuple[int, int], top_speed: float) -> float:
    """Ground with no grip counts as half as quick, since it is hard to steer and to stop on."""
    along = surface.direction[0] * direction[0] + surface.direction[1] * direction[1]
    help = (surface.push + LASTING_BOOST * surface.boost) / top_speed
    # Across its direction, a belt or a plate has to be steered against.
    drift = 0 if along else help * math.hypot(*surface.direction) / 2
    speed = surface.speed * (1 + surface.grip) / 2 + along * help - drift
    return min(max(speed, LEAST_SPEED), MOST_SPEED)


def bits_of(mask: NDArray[np.bool_]) -> int:
    """One integer with a bit for each node."""
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")
