"""The HTML report: one file with charts, which opens with no network."""

import os
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from markupsafe import Markup
from plotly.offline import get_plotlyjs

from vimp_tui.checks import failed_checks
from vimp_tui.report import charts, comparison_summary, gameplay_summary, shared_formatting, stages
from vimp_tui.report.comparison import Comparison
from vimp_tui.report.heatmaps import MapPicture
from vimp_tui.report.templating import render
from vimp_tui.swarm.metrics.definitions import METRICS
from vimp_tui.swarm.result import Result
from vimp_tui.util.durations import format_clock

if TYPE_CHECKING:
    from vimp_tui.clips import FailureClips

MAX_BOTS = 200


def html_report(
    result: Result,
    comparison: Comparison | None,
    folder: Path,
    clips: "FailureClips | None" = None,
) -> str:
    """`folder` is where the file will be: links to recordings are relative to it."""
    figures = charts.figures(result)
    bots = sorted(result.roster, key=lambda bot: not (bot.state == "failed" or bot.errors))
    return render(
        "report.html",
        result=result,
        comparison=comparison,
        thresholds=sorted(result.thresholds, key=shared_formatting.urgency),
        checks=sorted(result.checks, key=shared_formatting.urgency),
        bots=bots[:MAX_BOTS],
        recordings={path: _link(Path(path), folder) for path in result.recordings},
        clips=clips,
        charts=list(figures),
        figures=list(figures.values()),
        colors=charts.COLORS,
        when=lambda finding: format_clock(charts.seconds_into(result, finding.time)),
        plotly=Markup(get_plotlyjs() if figures else ""),
        format=shared_formatting,
        gameplay_words=gameplay_summary,
        comparison_words=comparison_summary,
        stage_words=stages,
        load_figures=stages.load_figures(result),
        map_picture=MapPicture,
        failed_checks=failed_checks(result.checks),
        metrics=METRICS,
    )


def _link(path: Path, folder: Path) -> str:
    try:
        return "./" + quote(Path(os.path.relpath(path, folder)).as_posix())
    except ValueError:  # on another drive
        return path.absolute().as_uri()
