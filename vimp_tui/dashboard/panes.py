"""What the dashboard's panes say. All of it is `Text`, which Textual does not read as markup."""

from collections import Counter
from collections.abc import Sequence

from rich.cells import set_cell_size
from rich.text import Text

from vimp_tui.checks.results import CheckResult
from vimp_tui.report import format
from vimp_tui.report.format import STYLES, Label, Tone, clock, label, number
from vimp_tui.report.progress import standing
from vimp_tui.report.summary import text
from vimp_tui.swarm.metrics.definitions import SERIES
from vimp_tui.swarm.result import BotResult, Result, ThresholdResult
from vimp_tui.swarm.status import RunProgress
from vimp_tui.text import sanitize

HISTORY = 120
BARS = "▁▂▃▄▅▆▇█"
BOT_COLUMNS = {"bot": 15, "kind": 10, "state": 8, "team": 10, "frames/s": 8, "room": 16}

# Each with its label, and the least that its line is scaled to; the most telling come first.
_READINGS = {
    "bots": ("bots", 1),
    "frame_rate": ("frame rate", 30),
    "input_ack_p95": ("input ack, p95", 100),
    "frame_gap_max": ("longest gap", 200),
    "host_lag_max": ("server's lag", 100),
    "frame_delay_max": ("frame delay", 100),
    "own_lag_max": ("our own lag", 100),
    "frames_lost": ("lost", 5),
    "traffic": ("traffic", 1),
    "own_cpu": ("our CPU", 100),
    "server_cpu": ("server's CPU", 100),
    "own_memory": ("our memory", 1),
    "server_memory": ("server's memory", 1),
}
_STATE_TONES: dict[str, Tone] = {"playing": "good", "failed": "bad", "left": "dim"}


def head(progress: RunProgress, result: Result) -> Text:
    failing = sum(each.status == "fail" for each in _outcomes(result))
    mood = text(f"{failing} failing", "bad") if failing else text("healthy so far", "good")
    parts = [text(clock(progress.elapsed)), mood, text(standing(progress))]
    return Text("  ").join([*parts, text(progress.stage, "dim")])


def readings(samples: Sequence[dict[str, float]], width: int) -> list[Text]:
    seen = {name for sample in samples for name in sample}
    lines = []
    for name in [name for name in _READINGS if name in seen]:
        title, least = _READINGS[name]
        unit = SERIES[name].unit.removeprefix("frames").removeprefix("bots")
        line = Text(f"{title:<15}{number(samples[-1].get(name)):>6} ")
        line.append(f"{unit:<5}", "dim")
        values = [sample.get(name) for sample in samples][-max(width - len(line), 1) :]
        lines.append(line.append(_bars(values, least), "cyan"))
    return lines


def verdicts(result: Result) -> list[Text]:
    """Only what needs attention has its reason, so that a healthy run is one quiet list."""
    lines = []
    for outcome in sorted(_outcomes(result), key=format.urgency):
        word, tone = label(outcome)
        lines.append(Text.assemble(text(f"{word:<7}", tone), text(outcome.name)))
        if tone in ("bad", "warn"):
            lines.append(text(outcome.reason, "dim"))
    return lines


def is_troubled(bot: BotResult) -> bool:
    return bot.state == "failed" or bot.health != "ok" or bool(bot.errors)


def bots_title(result: Result, shown: int) -> str:
    states = Counter(bot.state for bot in result.roster)
    counts = ", ".join(f"{count} {state}" for state, count in states.most_common())
    return f"Bots: {counts}" + f" (the first {shown})" * (shown < len(result.roster))


def bot_heading(rooms: bool) -> Text:
    return _row([Label(name, "dim") for name in BOT_COLUMNS], text("health", "dim"), rooms)


def bot_row(bot: BotResult, rate: float | None, rooms: bool) -> Text:
    """The room is shown only where there are several `rooms`."""
    troubles = format.troubles(bot)
    if bot.state == "failed" and bot.ending:
        troubles.insert(0, bot.ending)
    inside = bot.state in ("playing", "watching")
    cells = [
        Label(bot.name, "none"),
        Label(bot.kind, "none"),
        Label(bot.state, _STATE_TONES.get(bot.state, "none")),
        Label(bot.team or "", "none"),
        Label(f"{rate:.0f}" if inside and rate is not None else "", "none"),
        Label(bot.room, "dim"),
    ]
    healthy = text("ok, impaired" if bot.impaired else "ok", "dim")
    return _row(cells, text("; ".join(troubles), "bad") if troubles else healthy, rooms)


def _row(cells: list[Label], health: Text, rooms: bool) -> Text:
    fitted = [
        (set_cell_size(sanitize(cell.text, width), width) + "  ", STYLES[cell.tone])
        for cell, (name, width) in zip(cells, BOT_COLUMNS.items(), strict=True)
        if rooms or name != "room"
    ]
    return Text.assemble(*fitted, health)


def _outcomes(result: Result) -> list[CheckResult | ThresholdResult]:
    return [*result.thresholds, *result.checks]


def _bars(values: list[float | None], least: float) -> str:
    top = max([least, *filter(None, values)])
    steps = len(BARS) - 1
    return "".join(
        " " if each is None else BARS[round(max(each, 0) / top * steps)] for each in values
    )
