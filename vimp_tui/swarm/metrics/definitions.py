"""Every metric of a swarm, declared once with the places that show it.

Thresholds, the JSON and Prometheus use a metric's name. Its `series` are its lines over time, and
each says where the HTML report, the dashboard and the progress lines show it. They list the series
in the order of this file.
"""

from enum import Enum
from typing import Literal, NamedTuple

# The prefix of the names under which impaired bots are measured.
IMPAIRED = "impaired_"
# The prefix of the metrics that bots make with `act.emit`. Each is a counter and a histogram.
EMITTED = "emit_"
# Our own timers may be this late before we distrust a measurement.
SPOILING_LAG_MS = 50
# Only a pause this long overflows our sockets, or suggests that the whole machine stood still.
LONG_PAUSE_MS = 300


class Chart(Enum):
    """A chart of the HTML report. Its axis reaches at least `min_top`, so noise looks flat."""

    BOTS = "Bots in a room", "A step down is a leave, kick or drop.", 1
    WHO_IS_SLOW = "Who is slow", "Delay that our own lag does not explain is the link's.", 100
    FRAME_RATE = (
        "Frame rate",
        "If both fall, the host is at fault; if only one, frames are lost or held up.",
        30,
    )
    HOST_STEP = "The host's steps", "A host falls behind if its mean step is over 8.3 ms.", 1
    INPUT_ACK = "Input to acknowledgement", "How long a key takes to show in a frame.", 50
    FRAME_GAP = "Gap between frames", "A player sees a gap over 100 ms as a stutter.", 100
    TRAFFIC = "Traffic", "Frames to all bots together.", 1
    CPU = "CPU", "100% is one CPU.", 10
    SERVER_MEMORY = "The server's memory", "Resident size, or a local host's collected heap.", 1
    OWN_MEMORY = "Our own memory", "Resident size.", 1

    def __init__(self, title: str, hint: str, min_top: float) -> None:
        self.title, self.hint, self.min_top = title, hint, min_top


# The first three are the colors of the parties that a slowdown can be blamed on.
LineColor = Literal["server", "link", "generator", "main", "secondary", "bad"]
# A histogram's statistic, its `kilo_rate` (its sum a second, in thousands), or a counter's `rate`.
SeriesStatistic = Literal["mean", "p50", "p95", "max", "kilo_rate", "rate"]


class ChartLine(NamedTuple):
    """The line of a series in a chart of the HTML report."""

    chart: Chart
    label: str
    color: LineColor = "main"


class DashboardRow(NamedTuple):
    """The row of a series in the dashboard. Its bars are scaled to at least `min_top`."""

    label: str
    min_top: float
    short_unit: str | None = None  # if the series' own unit is too long


class Series(NamedTuple):
    """One line of the timeline, with a value for each second."""

    name: str
    text: str
    unit: str
    statistic: SeriesStatistic | None = None  # of its metric, if it has one
    chart_line: ChartLine | None = None
    dashboard: DashboardRow | None = None
    progress: str | None = None  # its part of a progress line, with `{}` for the value

    @property
    def keeps_peak(self) -> bool:
        """Whether several seconds that become one point keep their worst value, not their mean."""
        return self.statistic in ("p95", "max")


class Metric(NamedTuple):
    """Something that a swarm measures, as a histogram of samples or as a counter."""

    kind: Literal["histogram", "counter"]
    text: str
    unit: Literal["ms", "frames/s", "bytes", "%", "MiB"] | None = None
    series: tuple[Series, ...] = ()
    # A counter's `percent` is its share of the sum of these counters.
    percent_of: tuple[str, ...] = ()
    # From how much lag of our own the metric may be wrong. None if lag cannot change it.
    spoiled_by_lag_ms: float | None = SPOILING_LAG_MS
    # Whether it counts while the bots join and during the warm-up too.
    from_start: bool = False
    # Whether impaired bots have it under a name of their own, and so have limits of their own.
    per_link: bool = False
    in_summary: bool = True
    # Whether it measures the game, so that a change in it is neither better nor worse.
    of_gameplay: bool = False


def _join_step(text: str) -> Metric:
    return Metric("histogram", f"joining: {text}", "ms", from_start=True, in_summary=False)


def _wait(text: str) -> Metric:
    return Metric("histogram", text, "ms", from_start=True, per_link=True)


def _incidents(text: str, percent_of: tuple[str, ...] = ()) -> Metric:
    return Metric("counter", text, percent_of=percent_of, spoiled_by_lag_ms=None, from_start=True)


def _gameplay(kind: Literal["histogram", "counter"], text: str) -> Metric:
    unit: Literal["ms"] | None = "ms" if kind == "histogram" else None
    return Metric(kind, text, unit, spoiled_by_lag_ms=None, from_start=True, of_gameplay=True)


_DECLARED = {
    "join_ms": _wait("from the first request to the first frame"),
    "map_load_ms": _wait("without frames, for a map change"),
    "resume_ms": _wait("without frames, for a resume or a change of host"),
    "join_signaling_ms": _join_step("until the lobby's welcome"),
    "join_link_ms": _join_step("from there until the link is open"),
    "join_config_ms": _join_step("from there until the game's configuration"),
    "join_admitted_ms": _join_step("from there until the form is accepted"),
    "join_map_ms": _join_step("from there until the map"),
    "join_entered_ms": _join_step("from there until the first shot"),
    "join_frame_ms": _join_step("from there until the first frame"),
    "host_rate": Metric(
        "histogram",
        "frames that the host made in a second of its own clock",
        "frames/s",
        spoiled_by_lag_ms=LONG_PAUSE_MS,
        series=(
            Series(
                "host_rate",
                "frames the host made",
                "frames/s",
                "mean",
                ChartLine(Chart.FRAME_RATE, "made by the host", "server"),
            ),
        ),
    ),
    "frame_rate": Metric(
        "histogram",
        "frames that a bot received in a second",
        "frames/s",
        per_link=True,
        series=(
            Series(
                "frame_rate",
                "frames a bot received",
                "frames/s",
                "mean",
                ChartLine(Chart.FRAME_RATE, "received by a bot"),
                DashboardRow("frame rate", 30, short_unit="/s"),
                progress="{} frames/s",
            ),
        ),
    ),
    "frame_gap_ms": Metric(
        "histogram",
        "between two frames' arrivals",
        "ms",
        per_link=True,
        series=(
            Series(
                "frame_gap_p50",
                "frame gap, median",
                "ms",
                "p50",
                ChartLine(Chart.FRAME_GAP, "median"),
            ),
            Series(
                "frame_gap_max",
                "frame gap, longest",
                "ms",
                "max",
                ChartLine(Chart.FRAME_GAP, "longest", "secondary"),
                DashboardRow("longest gap", 200),
                progress="gap max {} ms",
            ),
        ),
    ),
    "input_ack_ms": Metric(
        "histogram",
        "from an input to the frame that acknowledges it",
        "ms",
        per_link=True,
        series=(
            Series(
                "input_ack_p50",
                "input to acknowledgement, median",
                "ms",
                "p50",
                ChartLine(Chart.INPUT_ACK, "median"),
            ),
            Series(
                "input_ack_p95",
                "input to acknowledgement, p95",
                "ms",
                "p95",
                ChartLine(Chart.INPUT_ACK, "p95", "secondary"),
                DashboardRow("input ack, p95", 100),
                progress="ack p95 {} ms",
            ),
        ),
    ),
    "host_lag_ms": Metric(
        "histogram",
        "time that the host lost between two frames",
        "ms",
        from_start=True,
        series=(
            Series(
                "host_lag_max",
                "time the host lost",
                "ms",
                "max",
                ChartLine(Chart.WHO_IS_SLOW, "time the server lost", "server"),
                DashboardRow("server's lag", 100),
            ),
        ),
    ),
    "host_step_ms": Metric(
        "histogram",
        "CPU time of one step of a host that we run",
        "ms",
        spoiled_by_lag_ms=None,
        series=(
            Series(
                "host_step_mean",
                "CPU time of a step, mean",
                "ms",
                "mean",
                ChartLine(Chart.HOST_STEP, "mean", "server"),
                DashboardRow("host's step", 8),
                progress="step {} ms",
            ),
            Series(
                "host_step_max",
                "CPU time of a step, longest",
                "ms",
                "max",
                ChartLine(Chart.HOST_STEP, "longest", "secondary"),
            ),
        ),
    ),
    "frame_delay_ms": Metric(
        "histogram",
        "how much longer a frame took than the fastest",
        "ms",
        per_link=True,
        series=(
            Series(
                "frame_delay_max",
                "frame delay",
                "ms",
                "max",
                ChartLine(Chart.WHO_IS_SLOW, "frame delay", "link"),
                DashboardRow("frame delay", 100),
            ),
        ),
    ),
    "own_lag_ms": Metric(
        "histogram",
        "how late our own timers fired",
        "ms",
        spoiled_by_lag_ms=None,
        series=(
            Series(
                "own_lag_max",
                "our own lag",
                "ms",
                "max",
                ChartLine(Chart.WHO_IS_SLOW, "our own lag", "generator"),
                DashboardRow("our own lag", 100),
            ),
        ),
    ),
    "server_cpu": Metric(
        "histogram",
        "the server's use of one CPU in a second",
        "%",
        spoiled_by_lag_ms=None,
        series=(
            Series(
                "server_cpu",
                "the server's CPU",
                "%",
                "mean",
                ChartLine(Chart.CPU, "server", "server"),
                DashboardRow("server's CPU", 100),
            ),
        ),
    ),
    "server_memory": Metric(
        "histogram",
        "the server's resident memory, or a local host's collected heap",
        "MiB",
        spoiled_by_lag_ms=None,
        series=(
            Series(
                "server_memory",
                "the server's memory",
                "MiB",
                "mean",
                ChartLine(Chart.SERVER_MEMORY, "server", "server"),
                DashboardRow("server's memory", 1),
            ),
        ),
    ),
    "frames": Metric("counter", "frames received", spoiled_by_lag_ms=None, per_link=True),
    "frames_lost": Metric(
        "counter",
        "frames that never came",
        percent_of=("frames", "frames_lost"),
        spoiled_by_lag_ms=LONG_PAUSE_MS,
        per_link=True,
        series=(
            Series(
                "frames_lost",
                "frames lost",
                "frames/s",
                "rate",
                ChartLine(Chart.FRAME_RATE, "lost, by all bots", "bad"),
                DashboardRow("lost", 5, short_unit="/s"),
            ),
        ),
    ),
    "frames_late": Metric(
        "counter", "frames delayed by more than 100 ms", percent_of=("frames",), per_link=True
    ),
    "frame_bytes": Metric(
        "histogram",
        "a frame's size",
        "bytes",
        spoiled_by_lag_ms=None,
        series=(
            Series(
                "traffic",
                "frames received",
                "kB/s",
                "kilo_rate",
                ChartLine(Chart.TRAFFIC, "received"),
                DashboardRow("traffic", 1),
                progress="{} kB/s",
            ),
        ),
    ),
    "inputs": Metric("counter", "keys and aims sent", spoiled_by_lag_ms=None),
    "joins": _incidents("entries into a room"),
    "join_failures": _incidents("failed attempts", percent_of=("joins", "join_failures")),
    "drops": _incidents("bots that were kicked or lost their link", percent_of=("joins",)),
    "interruptions": _incidents("times a bot had to resume its place"),
    "bot_errors": _incidents("exceptions raised by bots"),
    "round_ms": _gameplay("histogram", "the length of a round"),
    "alive_ms": _gameplay("histogram", "how long a bot was alive after a spawn"),
    "rounds": _gameplay("counter", "rounds that were played to their end"),
    "kills": _gameplay("counter", "kills by bots"),
    "deaths": _gameplay("counter", "deaths of bots"),
    IMPAIRED + "frames_lost_upstream": Metric(
        "counter",
        "impaired bots: frames that were lost before they reached the impairment",
        percent_of=(IMPAIRED + "frames", IMPAIRED + "frames_lost"),
        spoiled_by_lag_ms=LONG_PAUSE_MS,
    ),
}


def _for_impaired_bots(metric: Metric) -> Metric:
    return metric._replace(
        text=f"impaired bots: {metric.text}",
        percent_of=tuple(IMPAIRED + name for name in metric.percent_of),
        series=(),
        per_link=False,
    )


class _Metrics(dict[str, Metric]):
    """The declared metrics by name. Looking up one that a bot may emit gives its definition too."""

    def __missing__(self, name: str) -> Metric:
        if not name.startswith(EMITTED):
            raise KeyError(name)
        return _gameplay("histogram", "emitted by bots")._replace(unit=None)


METRICS = _Metrics(_DECLARED)
METRICS.update(
    (IMPAIRED + name, _for_impaired_bots(metric))
    for name, metric in _DECLARED.items()
    if metric.per_link
)

# These series have no metric: `ResultBuilder` reads their values once a second.
BOTS = Series(
    "bots",
    "bots in a room",
    "bots",
    chart_line=ChartLine(Chart.BOTS, "bots"),
    dashboard=DashboardRow("bots", 1, short_unit=""),
)
OWN_CPU = Series(
    "own_cpu",
    "our CPU",
    "%",
    chart_line=ChartLine(Chart.CPU, "ourselves", "generator"),
    dashboard=DashboardRow("our CPU", 100),
)
OWN_MEMORY = Series(
    "own_memory",
    "our memory",
    "MiB",
    chart_line=ChartLine(Chart.OWN_MEMORY, "ourselves", "generator"),
    dashboard=DashboardRow("our memory", 1),
)

_OF_METRICS = [series for metric in METRICS.values() for series in metric.series]
SERIES = {series.name: series for series in (BOTS, *_OF_METRICS, OWN_CPU, OWN_MEMORY)}
