"""The section on gameplay in the summary, and the words that the HTML report shares with it."""

from rich.console import RenderableType

from vimp_tui.report.shared_formatting import Label, number, safe_text
from vimp_tui.report.text_layout import MAX_ROWS, Cell, grid, indented, section
from vimp_tui.swarm.gameplay_result import Fairness, Gameplay, Lives
from vimp_tui.text import counted

FAIRNESS: dict[Fairness, Label] = {
    "unfair": Label("UNFAIR", "warn"),
    "fair": Label("fair", "good"),
    "undecided": Label("undecided", "dim"),
    "not_judged": Label("not judged", "dim"),
}
LIFE_COLUMNS = ("lives", "kills", "deaths", "seconds alive")


def gameplay_section(gameplay: Gameplay | None) -> RenderableType | None:
    """None for a run in which no round ended and no bot killed or died."""
    if gameplay is None or not (gameplay.rounds or gameplay.kills or gameplay.deaths):
        return None
    body = []
    maps = sorted(gameplay.maps, key=lambda map: (map.fairness != "unfair", -map.rounds))
    verdicts: list[list[Cell]] = [
        [safe_text(*FAIRNESS[map.fairness]), f"{map.name}: {map.reason}"]
        for map in maps[:MAX_ROWS]
        if map.win_shares
    ]
    if verdicts:
        body.append(indented(grid(verdicts)))
    if gameplay.kinds:
        head: list[Cell] = ["", *(safe_text(column, "dim") for column in LIFE_COLUMNS)]
        rows = [[kind, *life_cells(lives)] for kind, lives in gameplay.kinds.items()]
        body.append(indented(grid([head, *rows[:MAX_ROWS]], right=range(1, len(head)))))
    return section("Gameplay", gameplay_headline(gameplay), *body)


def gameplay_headline(gameplay: Gameplay) -> str:
    text = f"{counted(gameplay.kills, 'kill')}, {counted(gameplay.deaths, 'death')}"
    if not gameplay.rounds:
        return text
    outcomes = [f"{team} won {wins:,}" for team, wins in gameplay.wins.items()]
    if gameplay.draws:
        outcomes.append(f"nobody won {gameplay.draws:,}")
    return f"{counted(gameplay.rounds, 'round')} ({', '.join(outcomes)}), {text}"


def life_cells(lives: Lives) -> list[str]:
    counts = (f"{count:,}" for count in (lives.lives, lives.kills, lives.deaths))
    return [*counts, number(lives.mean_seconds_alive)]
