"""The HTML report's charts, as Plotly figures.

Plotly obeys tags in a figure's text, so nothing that a host or a player wrote goes into one.
"""

from datetime import datetime
from typing import Any, NamedTuple

from vimp_tui.report.format import failed_checks
from vimp_tui.swarm.metrics.definitions import SERIES
from vimp_tui.swarm.result import Result

BLUE, PURPLE, GREY = "#2f7ed8", "#9467bd", "#8a919c"
RED = "#d64545"
PARTY_COLORS = {"server": "#e8833a", "link": "#17a2a8", "generator": PURPLE}

Figure = dict[str, Any]


class Chart(NamedTuple):
    """`lines` has each series' label and colour. The axis reaches `least`, so noise looks flat."""

    title: str
    hint: str
    least: float
    lines: dict[str, tuple[str, str]]


CHARTS = (
    Chart("Bots in a room", "A step down is a leave, kick or drop.", 1, {"bots": ("bots", BLUE)}),
    Chart(
        "Who is slow",
        "Delay that our own lag does not explain is the link's.",
        100,
        {
            "host_lag_max": ("time the server lost", PARTY_COLORS["server"]),
            "frame_delay_max": ("frame delay", PARTY_COLORS["link"]),
            "own_lag_max": ("our own lag", PARTY_COLORS["generator"]),
        },
    ),
    Chart(
        "Frame rate",
        "If both fall, the host is at fault; if only one, frames are lost or held up.",
        30,
        {
            "host_rate": ("made by the host", PARTY_COLORS["server"]),
            "frame_rate": ("received by a bot", BLUE),
            "frames_lost": ("lost, by all bots", RED),
        },
    ),
    Chart(
        "Input to acknowledgement",
        "How long a key takes to show in a frame.",
        50,
        {"input_ack_p50": ("median", BLUE), "input_ack_p95": ("p95", GREY)},
    ),
    Chart(
        "Gap between frames",
        "A player sees a gap over 100 ms as a stutter.",
        100,
        {"frame_gap_p50": ("median", BLUE), "frame_gap_max": ("longest", GREY)},
    ),
    Chart("Traffic", "Frames to all bots together.", 1, {"traffic": ("received", BLUE)}),
    Chart(
        "CPU",
        "100% is one core.",
        10,
        {"server_cpu": ("server", PARTY_COLORS["server"]), "own_cpu": ("ourselves", PURPLE)},
    ),
    Chart(
        "Memory",
        "Resident size.",
        1,
        {"server_memory": ("server", PARTY_COLORS["server"]), "own_memory": ("ourselves", PURPLE)},
    ),
)


def figures(result: Result) -> list[tuple[Chart, Figure]]:
    """The charts for which the run has data."""
    series = result.timeline.series
    return [(chart, _figure(chart, result)) for chart in CHARTS if series.keys() & chart.lines]


def _figure(chart: Chart, result: Result) -> Figure:
    timeline = result.timeline
    names = [name for name in chart.lines if name in timeline.series]
    unit = SERIES[names[0]].unit
    peak = max((value or 0 for name in names for value in timeline.series[name]), default=0)
    seconds = max([result.seconds, *timeline.at])
    traces = [
        {
            # As dates, so that the axis reads in minutes and seconds at any zoom.
            "x": [round(at * 1000) for at in timeline.at],
            "y": timeline.series[name],
            "name": chart.lines[name][0],
            "mode": "lines" if len(timeline.at) > 30 else "lines+markers",
            "line": {"color": chart.lines[name][1], "width": 1.6},
            "marker": {"size": 4},
            "hovertemplate": f"%{{y:,.1~f}} {unit}",
        }
        for name in names
    ]
    clock = "%-H:%M:%S" if seconds >= 3600 else "%-M:%S"
    layout = {
        "xaxis": {
            "type": "date",
            "range": [0, seconds * 1000],
            "tickformat": clock,
            "tickformatstops": [{"dtickrange": [None, 999], "value": f"{clock}.%1f"}],
            "hoverformat": clock,
        },
        "yaxis": {"range": [0, max(peak, chart.least) * 1.12], "title": {"text": unit}},
        "shapes": _marks(result),
    }
    return {"data": traces, "layout": layout}


def _marks(result: Result) -> list[Figure]:
    """Behind every chart: what was not measured, who was slow when, and where a check failed."""
    marks = [_band(0, result.measured_from or 0, GREY)]
    marks += [_band(s.at, s.at + s.seconds, PARTY_COLORS[s.who]) for s in result.slow]
    for check in failed_checks(result):
        at = seconds_into(result, check.findings[0].time)
        line = {"color": RED, "width": 1.5, "dash": "dot"}
        marks.append(_span(at, at) | {"type": "line", "line": line})
    return marks


def seconds_into(result: Result, time: float) -> float:
    return min(max(time - datetime.fromisoformat(result.started).timestamp(), 0), result.seconds)


def _band(start: float, end: float, color: str) -> Figure:
    look = {"fillcolor": color, "opacity": 0.18, "line": {"width": 0}, "layer": "below"}
    return _span(start, end) | {"type": "rect"} | look


def _span(start: float, end: float) -> Figure:
    return {"x0": round(start * 1000), "x1": round(end * 1000), "y0": 0, "y1": 1, "yref": "paper"}
