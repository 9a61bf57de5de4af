"""The HTML report's charts, as Plotly figures.

Plotly obeys tags in a figure's text, so nothing that a host or a player wrote goes into one.
"""

from datetime import datetime
from typing import Any

from vimp_tui.checks import failed_checks
from vimp_tui.swarm.metrics.definitions import SERIES, Chart, ChartLine, LineColor
from vimp_tui.swarm.result import Result

COLORS: dict[LineColor, str] = {
    "server": "#e8833a",
    "link": "#17a2a8",
    "generator": "#9467bd",
    "main": "#2f7ed8",
    "secondary": "#8a919c",
    "bad": "#d64545",
}

Figure = dict[str, Any]


def figures(result: Result) -> dict[Chart, Figure]:
    """The figure of each chart for which the run has data."""
    lines: dict[Chart, dict[str, ChartLine]] = {chart: {} for chart in Chart}
    for name, series in SERIES.items():
        if series.chart_line and name in result.timeline.series:
            lines[series.chart_line.chart][name] = series.chart_line
    return {chart: _figure(chart, lines[chart], result) for chart in Chart if lines[chart]}


def _figure(chart: Chart, lines: dict[str, ChartLine], result: Result) -> Figure:
    timeline = result.timeline
    unit = SERIES[next(iter(lines))].unit
    peak = max((value or 0 for name in lines for value in timeline.series[name]), default=0)
    seconds = max([result.seconds, *timeline.at])
    traces = [
        {
            # As dates, so that the axis reads in minutes and seconds at any zoom.
            "x": [round(at * 1000) for at in timeline.at],
            "y": timeline.series[name],
            "name": line.label,
            "mode": "lines" if len(timeline.at) > 30 else "lines+markers",
            "line": {"color": COLORS[line.color], "width": 1.6},
            "marker": {"size": 4},
            "hovertemplate": f"%{{y:,.1~f}} {unit}",
        }
        for name, line in lines.items()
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
        "yaxis": {"range": [0, max(peak, chart.min_top) * 1.12], "title": {"text": unit}},
        "shapes": _background_shapes(result),
    }
    return {"data": traces, "layout": layout}


def _background_shapes(result: Result) -> list[Figure]:
    """The marks behind every chart: the warm-up, the slowdowns, and when checks first failed."""
    shapes = [_band(0, result.measured_from or 0, COLORS["secondary"])]
    shapes += [_band(s.at, s.at + s.seconds, COLORS[s.who]) for s in result.slow]
    for check in failed_checks(result.checks):
        at = seconds_into(result, check.findings[0].time)
        line = {"color": COLORS["bad"], "width": 1.5, "dash": "dot"}
        shapes.append(_span(at, at) | {"type": "line", "line": line})
    return shapes


def seconds_into(result: Result, time: float) -> float:
    return min(max(time - datetime.fromisoformat(result.started).timestamp(), 0), result.seconds)


def _band(start: float, end: float, color: str) -> Figure:
    style = {"fillcolor": color, "opacity": 0.18, "line": {"width": 0}, "layer": "below"}
    return _span(start, end) | {"type": "rect"} | style


def _span(start: float, end: float) -> Figure:
    return {"x0": round(start * 1000), "x1": round(end * 1000), "y0": 0, "y1": 1, "yref": "paper"}
