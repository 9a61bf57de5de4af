"""The text that lists what differs between two runs."""

from rich.console import RenderableType

from vimp_tui.report.comparison import Comparison, Direction
from vimp_tui.report.shared_formatting import Tone, safe_text
from vimp_tui.report.text_layout import Cell, grid, indented, lines, section
from vimp_tui.text import counted

TONES: dict[Direction, Tone] = {"worse": "bad", "changed": "warn", "better": "good"}


def comparison_section(comparison: Comparison, title: str = "Baseline") -> RenderableType:
    rows: list[list[Cell]] = [
        [
            safe_text(change.direction, TONES[change.direction]),
            change.name,
            f"{change.before} -> {change.after}",
        ]
        for change in comparison.changes
    ]
    body = lines(comparison.caveats, "warn")
    if rows:
        body.append(indented(grid(rows)))
    return section(title, comparison_headline(comparison), *body, *lines(comparison.notes, "dim"))


def comparison_headline(comparison: Comparison) -> str:
    if not comparison.changes:
        return f"no difference: nothing got worse or changed since {comparison.against}"
    worse, changed = len(comparison.having("worse")), len(comparison.having("changed"))
    text = f"{counted(worse, 'thing') if worse else 'nothing'} got worse"
    if changed:
        text += f", and {counted(changed, 'figure')} of gameplay changed,"
    return f"{text} since {comparison.against}"
