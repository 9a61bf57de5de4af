"""The reports' part on the stages of a run: a table, and charts against the number of bots."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from rich.console import RenderableType

from vimp_tui.report.charts import COLORS, Figure
from vimp_tui.report.shared_formatting import Label, number, safe_text
from vimp_tui.report.text_layout import Cell, grid, indented, section
from vimp_tui.swarm.metrics.definitions import LineColor
from vimp_tui.swarm.metrics.thresholds import metric_of
from vimp_tui.swarm.result import Result, StageResult


class Column(NamedTuple):
    """One statistic of a metric, as a column of the table and a line of the chart of that title."""

    heading: str
    metric: str
    statistic: str
    chart: str
    color: LineColor = "main"

    def value(self, stage: StageResult) -> float | None:
        distribution = stage.metrics.get(self.metric)
        return getattr(distribution, self.statistic) if distribution else None


_COLUMNS = (
    Column("ack p95", "input_ack_ms", "p95", "Latency, in ms"),
    Column("gap p95", "frame_gap_ms", "p95", "Latency, in ms", "link"),
    Column("own lag p95", "own_lag_ms", "p95", "Latency, in ms", "generator"),
    Column("step ms", "host_step_ms", "mean", "The host's mean step, in ms of CPU", "server"),
    Column("CPU %", "server_cpu", "mean", "The server's CPU, in %", "server"),
    Column("frames/s", "host_rate", "mean", "Frames that the host makes a second", "server"),
    Column("MiB", "server_memory", "max", "The server's memory, in MiB", "server"),
)


def has_stages(result: Result) -> bool:
    """A lone stage would only repeat the figures of the run."""
    return len(result.stages) > 1


def columns(result: Result) -> list[Column]:
    """Those that say something. Our lag is zero on a virtual clock."""
    return [each for each in _COLUMNS if any(map(each.value, result.stages))]


def stage_outcome(stage: StageResult) -> Label:
    if stage.refusal:
        return Label(stage.refusal, "bad")
    if broken := stage.broken_thresholds:
        names = ", ".join(dict.fromkeys(metric_of(each.name) for each in broken))
        if all(each.inconclusive for each in broken):
            return Label(f"unsure: {names}", "warn")
        return Label(f"broke: {names}", "bad")
    return Label("held", "good") if stage.seconds else Label("not measured", "dim")


def stages_section(result: Result) -> RenderableType | None:
    if not has_stages(result):
        return None
    shown = columns(result)
    head = ["", "bots", "alive", *(each.heading for each in shown), ""]
    rows: list[list[Cell]] = [[safe_text(each, "dim") for each in head]]
    for stage in result.stages:
        figures = stage.number, stage.bots, stage.with_actor, *(c.value(stage) for c in shown)
        rows.append([*map(number, figures), safe_text(*stage_outcome(stage))])
    table = indented(grid(rows, right=range(len(head) - 1), gap=1))
    return section("Stages", result.capacity.text if result.capacity else "", table)


def load_figures(result: Result) -> dict[str, Figure]:
    """The charts by title. There are none unless the stages differ in their bots."""
    if len({stage.bots for stage in result.stages if stage.seconds}) < 2:
        return {}
    traces: defaultdict[str, list[Figure]] = defaultdict(list)
    for column in columns(result):
        traces[column.chart].append(_trace(column, result.stages))
    shapes = []
    if result.capacity and result.capacity.breaks_at:
        at, line = result.capacity.breaks_at, {"color": COLORS["bad"], "width": 1.5, "dash": "dot"}
        shapes.append(
            {"type": "line", "x0": at, "x1": at, "y0": 0, "y1": 1, "yref": "paper", "line": line}
        )
    layout = {
        "xaxis": {"title": {"text": "bots", "standoff": 4}, "rangemode": "tozero"},
        "yaxis": {"rangemode": "tozero"},
        "shapes": shapes,
    }
    return {title: {"data": data, "layout": layout} for title, data in traces.items()}


def _trace(column: Column, stages: list[StageResult]) -> Figure:
    """Stages with as many bots make one point, at their mean."""
    values: defaultdict[int, list[float]] = defaultdict(list)
    for stage in sorted(stages, key=lambda each: each.bots):
        if (value := column.value(stage)) is not None:
            values[stage.bots].append(value)
    return {
        "x": list(values),
        "y": [fmean(each) for each in values.values()],
        "name": column.heading,
        "mode": "lines+markers",
        "line": {"color": COLORS[column.color], "width": 1.6},
        "hovertemplate": "%{y:,.2~f}",
    }
