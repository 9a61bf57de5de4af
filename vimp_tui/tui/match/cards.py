"""Draws a match's big moments: the kill feed, the guest's own death, and a round's result."""

from collections.abc import Sequence
from functools import lru_cache

from vimp_tui.guest import Guest
from vimp_tui.protocol.events import Announced
from vimp_tui.protocol.stat import Stat
from vimp_tui.text import sanitize
from vimp_tui.tui.match import hud
from vimp_tui.tui.match.hud import Piece
from vimp_tui.tui.match.kills import Kill, KillTracker, Player
from vimp_tui.tui.match.network_stats import PING_COLUMNS
from vimp_tui.tui.render.cells import BOLD, REVERSE, Cells
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole, hue

FEED_MS = 6000
MAX_FEED = 5
# A player who must press a key to respawn keeps the card until then.
DEATH_CARD_MS = 4000
MAX_NAME = 20
MAX_FIGURES = 4
CARD_WIDTH = 36

Line = tuple[Piece, ...]


def kill_feed(
    kills: Sequence[Kill], own: str, now: float, painter: Painter, rows: int
) -> list[Cells]:
    """A line for each recent kill, the newest last."""
    recent = [kill for kill in kills if now - kill.at < FEED_MS]
    return [_feed_line(kill, own, painter) for kill in recent[-min(MAX_FEED, rows // 5 or 1) :]]


@lru_cache(maxsize=16)
def _feed_line(kill: Kill, own: str, painter: Painter) -> Cells:
    def name(player: Player) -> Piece:
        return _name(player, BOLD | REVERSE if player.name == own else BOLD)

    if kill.victim is None:
        pieces = [name(kill.killer), Piece(" made a kill")]
    elif kill.victim == kill.killer:
        pieces = [name(kill.victim), Piece(" died")]
    else:
        pieces = [name(kill.killer), Piece(" killed "), name(kill.victim)]
    return hud.line([Piece(" "), *pieces, Piece(" ")], painter)


def death_card(
    guest: Guest, kills: KillTracker, now: float, advice: str, painter: Painter
) -> Cells | None:
    if kills.died_at is None or (now - kills.died_at > DEATH_CARD_MS and not guest.playing):
        return None
    lines: list[Line] = [_figures(guest), (Piece(advice, ColorRole.ACCENT),) if advice else ()]
    if killer := kills.killer:
        lines.insert(0, (Piece("Killed by "), _name(killer, BOLD)))
    title = f"{guest.name[:MAX_NAME]} died"
    return _card(title, ColorRole.BAD, 1, tuple(filter(None, lines)), painter)


def result_card(result: Announced, stat: Stat, painter: Painter) -> Cells:
    """The host's announcement in the winner's colour, with the teams' scores and the top player."""
    winners = [id for id, team in stat.config.heads.items() if team in result.params]
    lines: list[Line] = []
    if scores := hud.team_scores(stat):
        named = (
            Piece(f"{sanitize(stat.config.heads[team], MAX_NAME)} {score}", hue(team), BOLD)
            for team, score in scores.items()
        )
        lines.append((next(named), Piece("   "), next(named)))
    if not stat.is_leaderboard and "score" in stat.config.columns and stat.rows:
        id = max(stat.rows, key=lambda id: stat.value(id, "score"))
        if (score := stat.value(id, "score")) > 0:
            best = Player(stat.rows[id].name, stat.rows[id].team if scores else 0)
            total = Piece(f" with {hud.number(score)}", ColorRole.DIM)
            lines.append((Piece("Top score: ", ColorRole.DIM), _name(best, BOLD), total))
    color_role = hue(winners[0]) if winners else ColorRole.ACCENT
    return _card(result.text[:60], color_role, 3, tuple(lines), painter)


def _name(player: Player, flags: int) -> Piece:
    return Piece(player.name[:MAX_NAME], hue(player.team) if player.team else ColorRole.TEXT, flags)


def _figures(guest: Guest) -> Line:
    """The numbers in the guest's row of the stat table or, if it has none, on its panel."""
    row = guest.stat.rows.get(guest.id or "")
    cells = zip(guest.stat.config.columns, row.cells or () if row else (), strict=False)
    figures = [
        (sanitize(column, 12), hud.number(cell))
        for column, cell in cells
        if isinstance(cell, int | float) and column not in PING_COLUMNS
    ] or [(cell.label, cell.text) for cell in hud.shown_cells(guest) if cell.field.type == "value"]
    pieces: list[Piece] = []
    for label, text in figures[:MAX_FIGURES]:
        pieces += Piece(f" {label} ", ColorRole.DIM), Piece(f"{text} ", ColorRole.TEXT, BOLD)
    return tuple(pieces)


@lru_cache(maxsize=4)
def _card(
    title: str, color_role: int, title_rows: int, lines: tuple[Line, ...], painter: Painter
) -> Cells:
    """A band of colour with the title, and the lines below it."""
    heading = hud.line([Piece(title, color_role, BOLD | REVERSE)], painter)
    rows = [hud.line(line, painter) for line in lines]
    width = max(CARD_WIDTH, *(each.width + 4 for each in (heading, *rows)))
    card = Cells(width, title_rows + len(rows), painter.palette[ColorRole.PANEL])
    card.fg[:title_rows], card.flags[:title_rows] = painter.palette[color_role], REVERSE
    for y, row in ((title_rows // 2, heading), *enumerate(rows, title_rows)):
        card.paste((width - row.width) // 2, y, row)
    return card
