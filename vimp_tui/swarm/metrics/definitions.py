"""The names of what a swarm measures. Thresholds, the JSON and the reports all use them."""

from typing import Literal, NamedTuple

IMPAIRED = "impaired_"


class Metric(NamedTuple):
    """`timing` ones can be spoiled by our own lag. A counter's `percent` is of those in `of`.

    `from_start` ones count while the bots join and during the warm-up too. A healthy run may
    have no samples of an `occasional` one.
    """

    kind: Literal["histogram", "counter"]
    text: str
    timing: bool = True
    of: tuple[str, ...] = ()
    from_start: bool = False
    occasional: bool = False


def _join_step(text: str) -> Metric:
    return Metric("histogram", f"joining: {text}", from_start=True)


def _pause(text: str) -> Metric:
    return Metric("histogram", f"without frames, for {text}", from_start=True, occasional=True)


def _incidents(text: str, *of: str) -> Metric:
    return Metric("counter", text, timing=False, of=of, from_start=True)


# Impaired bots have these under their own names, so that they are held to their own limits.
_OVER_THE_LINK = {
    "join_ms": Metric("histogram", "from the first request to the first frame", from_start=True),
    "map_load_ms": _pause("a map change"),
    "resume_ms": _pause("a resume or a change of host"),
    "input_ack_ms": Metric("histogram", "from an input to the frame that acknowledges it"),
    "frame_rate": Metric("histogram", "frames that a bot received in a second"),
    "frame_gap_ms": Metric("histogram", "between two frames' arrivals"),
    "frame_delay_ms": Metric("histogram", "how much longer a frame took than the fastest"),
    "frames": Metric("counter", "frames received", timing=False),
    "frames_lost": Metric("counter", "frames that never came", of=("frames", "frames_lost")),
    "frames_late": Metric("counter", "frames delayed by more than 100 ms", of=("frames",)),
}

METRICS = {
    **_OVER_THE_LINK,
    "join_signaling_ms": _join_step("until the lobby's welcome"),
    "join_link_ms": _join_step("from there until the link is open"),
    "join_config_ms": _join_step("from there until the game's configuration"),
    "join_admitted_ms": _join_step("from there until the form is accepted"),
    "join_map_ms": _join_step("from there until the map"),
    "join_entered_ms": _join_step("from there until the first shot"),
    "join_frame_ms": _join_step("from there until the first frame"),
    "host_rate": Metric("histogram", "frames that the host made in a second of its own clock"),
    "host_lag_ms": Metric(
        "histogram", "time that the host lost between two frames", from_start=True
    ),
    "own_lag_ms": Metric("histogram", "how late our own timers fired", timing=False),
    "frame_bytes": Metric("histogram", "a frame's size", timing=False),
    "inputs": Metric("counter", "keys and aims sent", timing=False),
    "joins": _incidents("entries into a room"),
    "join_failures": _incidents("failed attempts", "joins", "join_failures"),
    "drops": _incidents("bots that were kicked or lost their link", "joins"),
    "interruptions": _incidents("times a bot had to resume its place"),
    "bot_errors": _incidents("exceptions raised by bots"),
    **{
        IMPAIRED + name: metric._replace(
            text=f"impaired bots: {metric.text}", of=tuple(IMPAIRED + each for each in metric.of)
        )
        for name, metric in _OVER_THE_LINK.items()
    },
    IMPAIRED + "frames_lost_upstream": Metric(
        "counter",
        "impaired bots: frames that were lost before they reached the impairment",
        of=(IMPAIRED + "frames", IMPAIRED + "frames_lost"),
    ),
}


class Series(NamedTuple):
    """A line of the timeline. Where several seconds become one point, a `peak` keeps the worst."""

    text: str
    unit: str
    peak: bool = False


SERIES = {
    "bots": Series("bots in a room", "bots"),
    "frame_rate": Series("frames a bot received", "frames/s"),
    "host_rate": Series("frames the host made", "frames/s"),
    "frame_gap_p50": Series("frame gap, median", "ms"),
    "frame_gap_max": Series("frame gap, longest", "ms", peak=True),
    "input_ack_p50": Series("input to acknowledgement, median", "ms"),
    "input_ack_p95": Series("input to acknowledgement, p95", "ms", peak=True),
    "host_lag_max": Series("time the host lost", "ms", peak=True),
    "frame_delay_max": Series("frame delay", "ms", peak=True),
    "own_lag_max": Series("our own lag", "ms", peak=True),
    "frames_lost": Series("frames lost", "frames/s"),
    "traffic": Series("frames received", "kB/s"),
    "own_cpu": Series("our CPU", "%"),
    "own_memory": Series("our memory", "MiB"),
    "server_cpu": Series("the server's CPU", "%"),
    "server_memory": Series("the server's memory", "MiB"),
}
