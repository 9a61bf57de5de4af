"""The words and numbers that all the reports share, so that they agree."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from rich.text import Text

from vimp_tui.checks.results import CheckResult, Finding
from vimp_tui.swarm import events
from vimp_tui.swarm.metrics.definitions import METRICS
from vimp_tui.swarm.result import BotResult, Distribution, Result, StageResult, ThresholdResult
from vimp_tui.text import counted, sanitize
from vimp_tui.util.durations import format_clock

Tone = Literal["good", "bad", "warn", "dim", "none"]

STYLES: dict[Tone, str] = {
    "good": "green",
    "bad": "bold red",
    "warn": "yellow",
    "dim": "dim",
    "none": "",
}
VERDICT_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad", "unreachable": "bad"}
SLOW_PARTIES = {"server": "the server", "link": "the link", "generator": "we ourselves"}
COLUMNS = ("min", "p50", "p95", "p99", "max", "count")

_LONG_STATUS = {
    "FAIL": "failed",
    "unsure": "inconclusive",
    "known": "known",
    "note": "harmless",
    "pass": "passed",
    "skip": "skipped",
}


class Label(NamedTuple):
    """A text, and the tone that gives it its color."""

    text: str
    tone: Tone


def safe_text(value: object, tone: Tone = "none") -> Text:
    """The value as Rich text, in which neither markup nor control characters have an effect."""
    return Text(sanitize(value, 1000), STYLES[tone])


def status_label(outcome: CheckResult | ThresholdResult) -> Label:
    """A status in a word, which tells apart the reasons for `skip` that need attention."""
    if outcome.status != "skip":
        return Label("pass", "good") if outcome.status == "pass" else Label("FAIL", "bad")
    if isinstance(outcome, ThresholdResult):
        return Label("unsure", "warn") if outcome.inconclusive else Label("skip", "dim")
    if outcome.tolerated:
        return Label("known" if outcome.tolerated == "known" else "note", "warn")
    return Label("skip", "dim")


def urgency(outcome: CheckResult | ThresholdResult) -> int:
    """Sorts failures first, and what was skipped last."""
    return ("bad", "warn", "good", "dim").index(status_label(outcome).tone)


def status_counts(outcomes: Iterable[CheckResult | ThresholdResult]) -> str:
    """Such as `1 failed, 18 passed`."""
    counts = Counter(status_label(outcome).text for outcome in sorted(outcomes, key=urgency))
    return ", ".join(f"{count} {_LONG_STATUS[word]}" for word, count in counts.items())


def number(value: float | None) -> str:
    """The value with three significant digits, or as a whole number from 100 on."""
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 3):.3g}"


def distribution_cells(distribution: Distribution) -> list[str]:
    return [number(getattr(distribution, column)) for column in COLUMNS]


def percent(result: Result | StageResult, counter: str) -> float | None:
    """A counter as a percentage of what it is a part of."""
    parts = METRICS[counter].percent_of if counter in METRICS else ()
    whole = sum(result.counters.get(part, 0) for part in parts)
    return 100 * result.counters.get(counter, 0) / whole if whole else None


def headline(result: Result) -> str:
    games = ", ".join(dict.fromkeys(room.game for room in result.rooms))
    where = result.rooms[0].name if len(result.rooms) == 1 else counted(len(result.rooms), "room")
    bots = counted(result.bots.started, "bot")
    place = f" in {where} ({games})" if result.rooms else ""
    return sanitize(f"{bots}{place} for {format_clock(result.seconds)}, seed {result.seed}")


def finding_place(finding: Finding) -> str:
    facts = {"room": finding.room, "bot": finding.bot, "seq": finding.seq, "value": finding.value}
    return ", ".join(f"{name} {sanitize(fact)}" for name, fact in facts.items() if fact is not None)


def finding_lines(check: CheckResult) -> list[str]:
    """Every finding that was kept, as lines."""
    lines = []
    for finding in check.findings:
        lines += [sanitize(finding.message), f"  {finding_place(finding)}"]
        lines += [f"  {sanitize(message)}" for message in finding.messages]
    return lines


def bot_problems(bot: BotResult) -> list[str]:
    """Why the bot was stopped, and the last line of each traceback."""
    problems = [] if bot.health == "ok" else [bot.health]
    for traceback, count in bot.errors.items():
        last_line = traceback.strip().split("\n")[-1]
        problems.append(f"{last_line} ({counted(count, 'time')})")
    return problems


def event_line(event: events.RunEvent) -> Label | None:
    """An event as a line for someone who watches the run; None for what is routine."""
    match event:
        case events.StageBegan():
            return Label(f"stage {event.number}: {event.text}", "none")
        case events.Notice():
            return Label(event.text, "warn")
        case events.BotEnded() if event.cause != "left":
            what = "dropped out" if event.entered else "could not join"
            return Label(f"{event.bot} {what}: {event.message}", "bad")
        case events.CheckFailed(finding=finding) if finding.definition.has_own_event:
            return None  # `BotTrouble` or `BotCustomEvent` has said it
        case events.BotTrouble():
            return Label(f"{event.bot}: {event.text}", "bad")
        case events.BotCustomEvent():
            return Label(f"{event.bot}: {event.name} {event.text or event.value}", "none")
        case events.CheckFailed(finding=finding) if finding.fails:
            return Label(
                f"FAIL {finding.check}: {finding.message} ({finding_place(finding)})", "bad"
            )
        case events.ThresholdFailed():
            return Label(f"FAIL {event.name}: {event.reason}", "bad")
        case events.SlowdownBegan():
            return Label(event.slowdown.text, "warn")
    return None
