"""The text of the dashboard's panes. It is all `Text`, which Textual does not read as markup."""

from collections import Counter
from collections.abc import Mapping, Sequence

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from vimp_tui.checks.results import CheckResult
from vimp_tui.report import shared_formatting
from vimp_tui.report.progress import progress_text
from vimp_tui.report.shared_formatting import STYLES, Label, Tone, number, safe_text, status_label
from vimp_tui.swarm.live_status import RunProgress
from vimp_tui.swarm.metrics.definitions import SERIES
from vimp_tui.swarm.result import BotResult, Result, ThresholdResult
from vimp_tui.text import sanitize
from vimp_tui.util.durations import format_clock

MAX_SAMPLES = 120
BARS = "▁▂▃▄▅▆▇█"
# The most that each may take. A column is only as wide as its text, to leave room for the health.
BOT_COLUMNS = {"bot": 15, "kind": 10, "state": 8, "team": 10, "frames/s": 8, "room": 16}

_STATE_TONES: dict[str, Tone] = {"playing": "good", "failed": "bad", "left": "dim"}


def header(progress: RunProgress, result: Result) -> Text:
    failing = sum(each.status == "fail" for each in _outcomes(result))
    health = (
        safe_text(f"{failing} failing", "bad") if failing else safe_text("healthy so far", "good")
    )
    parts = [safe_text(format_clock(progress.elapsed)), health, safe_text(progress_text(progress))]
    return Text("  ").join([Text("vimp-tui", "bold yellow"), *parts])


def readings(samples: Sequence[dict[str, float]], width: int) -> list[Text]:
    seen = {name for sample in samples for name in sample}
    lines = []
    for name, series in SERIES.items():
        row = series.dashboard
        if row is None or name not in seen:
            continue
        unit = series.unit if row.short_unit is None else row.short_unit
        line = Text(f"{row.label:<15}{number(samples[-1].get(name)):>6} ")
        line.append(f"{unit:<5}", "dim")
        values = [sample.get(name) for sample in samples][-max(width - len(line), 1) :]
        lines.append(line.append(_bars(values, row.min_top), "cyan"))
    return lines


def outcome_lines(result: Result) -> list[Text]:
    """The checks and thresholds. Only those that need attention have a line for their reason."""
    lines = []
    for outcome in sorted(_outcomes(result), key=shared_formatting.urgency):
        word, tone = status_label(outcome)
        lines.append(Text.assemble(safe_text(f"{word:<7}", tone), safe_text(outcome.name)))
        if tone in ("bad", "warn"):
            lines.append(safe_text(outcome.reason, "dim"))
    return lines


def outcomes_title(result: Result) -> str:
    """It counts them all, since a small terminal shows only the most urgent."""
    outcomes = sorted(_outcomes(result), key=shared_formatting.urgency)
    counts = Counter(status_label(each).text.lower() for each in outcomes)
    listed = ", ".join(f"{count} {word}" for word, count in counts.items())
    return f"Checks: {listed}" if listed else "Checks"


def is_troubled(bot: BotResult) -> bool:
    return bot.state == "failed" or bot.health != "ok" or bool(bot.errors)


def bots_title(result: Result, shown: int) -> str:
    states = Counter(bot.state for bot in result.roster)
    counts = ", ".join(f"{count} {state}" for state, count in states.most_common())
    if shown < len(result.roster):
        return f"Bots: {counts} (the first {shown})"
    return f"Bots: {counts}"


def bot_table(bots: Sequence[BotResult], rates: Mapping[int, float], with_room: bool) -> list[Text]:
    """A heading, and a line for each bot. `rates` are frames a second, by the bot's index."""
    rows = [[Label(name, "dim") for name in BOT_COLUMNS]]
    rows += [_bot_cells(bot, rates.get(bot.index)) for bot in bots]
    limits = list(BOT_COLUMNS.values())[: None if with_room else -1]
    widths = [
        min(max(cell_len(row[column].text) for row in rows), limit)
        for column, limit in enumerate(limits)
    ]
    healths = [safe_text("health", "dim"), *map(_health, bots)]
    return [_row(row, widths, health) for row, health in zip(rows, healths, strict=True)]


def _bot_cells(bot: BotResult, rate: float | None) -> list[Label]:
    return [
        Label(bot.name, "none"),
        Label(bot.kind, "none"),
        Label(bot.state, _STATE_TONES.get(bot.state, "none")),
        Label(bot.team or "", "none"),
        Label(f"{rate:.0f}" if bot.is_in_room and rate is not None else "", "none"),
        Label(bot.room, "dim"),
    ]


def _health(bot: BotResult) -> Text:
    problems = shared_formatting.bot_problems(bot)
    if bot.state == "failed" and bot.ending:
        problems.insert(0, bot.ending)
    if problems:
        return safe_text("; ".join(problems), "bad")
    return safe_text("ok, impaired" if bot.impaired else "ok", "dim")


def _row(cells: list[Label], widths: list[int], health: Text) -> Text:
    fitted = [
        (set_cell_size(sanitize(cell.text, width), width) + "  ", STYLES[cell.tone])
        for cell, width in zip(cells, widths, strict=False)
    ]
    return Text.assemble(*fitted, health)


def _outcomes(result: Result) -> list[CheckResult | ThresholdResult]:
    return [*result.thresholds, *result.checks]


def _bars(values: list[float | None], min_top: float) -> str:
    top = max([min_top, *filter(None, values)])
    steps = len(BARS) - 1
    return "".join(
        " " if each is None else BARS[round(max(each, 0) / top * steps)] for each in values
    )
