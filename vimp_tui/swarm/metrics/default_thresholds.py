"""The default thresholds, whose limits follow the host's frame rate and the impairment asked for.

They are loose enough for a healthy server on a busy machine, and for a distant one. In a short run
a high percentile is a single hiccup, so it gets a stall's limit.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from vimp_tui.swarm.impairment import BadNetwork
from vimp_tui.swarm.metrics.definitions import IMPAIRED
from vimp_tui.swarm.metrics.host_rate_and_clock import USUAL_FRAME_MS

STALL_MS = 1000
# A host takes 120 steps a second, and falls behind if they need more CPU than this.
STEP_BUDGET_MS = 8.33
# A host is starved below this share of the frames that it means to make.
STARVED_SHARE = 2 / 3
# A capacity search asks for more: a host that keeps up makes nearly all of them.
KEEPING_UP_SHARE = 0.95
JOIN_ROUND_TRIPS, LOAD_ROUND_TRIPS = 7, 3


class DefaultThreshold(NamedTuple):
    """A threshold whose limit is a function of the time between the host's frames.

    `template` is its expression, with `{}` for the limit.
    """

    template: str
    limit: Callable[[float], float]

    def text(self, frame_ms: float = USUAL_FRAME_MS) -> str:
        return self.template.format(f"{self.limit(frame_ms):.10g}")


def starved_rate(frame_ms: float) -> float:
    return round(1000 / frame_ms * STARVED_SHARE, 1)


def _keeping_up_rate(frame_ms: float) -> float:
    return round(1000 / frame_ms * KEEPING_UP_SHARE, 1)


def defaults(
    plain_bots: bool = True,
    network: BadNetwork | None = None,
    is_local: bool = False,
    for_capacity: bool = False,
) -> list[DefaultThreshold]:
    """The defaults for the host, for bots that are not impaired, and for those on a `network`."""
    chosen = [
        DefaultThreshold(
            "host_rate.mean>={} every 10s", _keeping_up_rate if for_capacity else starved_rate
        ),
        DefaultThreshold("host_lag_ms.max<{}", lambda _: STALL_MS),
    ]
    if is_local:
        chosen += [
            DefaultThreshold("host_step_ms.mean<{} every 10s", lambda _: STEP_BUDGET_MS),
            DefaultThreshold("host_step_ms.max<{}", lambda _: STALL_MS),
        ]
    if plain_bots:
        chosen += [
            DefaultThreshold("frames_lost.percent<{}", lambda _: 5),
            *_time_limits("", BadNetwork()),
        ]
    if network:
        upstream = DefaultThreshold(IMPAIRED + "frames_lost_upstream.percent<{}", lambda _: 5)
        chosen += [upstream, *_time_limits(IMPAIRED, network)]
    none = (
        DefaultThreshold(name + ".count=={}", lambda _: 0) for name in ("join_failures", "drops")
    )
    return [*chosen, *none]


def _time_limits(prefix: str, network: BadNetwork) -> list[DefaultThreshold]:
    def default(name: str, base: float, added: float, chance: float) -> DefaultThreshold:
        """`chance` is how often the frames that we lose in a row may exceed those allowed for."""

        def limit(frame_ms: float) -> float:
            # A limit with room for a stall has room for a slower frame rate too.
            slower = max(frame_ms - USUAL_FRAME_MS, 0) if base < STALL_MS else 0
            return math.ceil(round(base + added + slower + network.lost_run(chance) * frame_ms, 3))

        return DefaultThreshold(f"{prefix}{name}<{{}}", limit)

    trip, spread = network.longest_round_trip_ms, network.spread_ms
    return [
        default("frame_gap_ms.p95", 200, spread, 1e-3),
        default("frame_gap_ms.max", STALL_MS, spread, 1e-9),
        default("input_ack_ms.p50", 250, trip, 0.05),
        default("input_ack_ms.p95", STALL_MS, trip, 1e-4),
        default("join_ms.p95", 5000, JOIN_ROUND_TRIPS * trip, 1e-4),
        default("map_load_ms.max", 3000, LOAD_ROUND_TRIPS * trip, 1e-9),
    ]
