"""What is drawn around and over the map: kills, cards, the panel, and where they go."""

import msgspec
import pytest

from tests.tui.cells_text import text_of
from tests.tui.frozen_match import NOW, TANKS, TEAMS, battle, config, snakes
from tests.tui.match.match_screen_app import chatting, having_received
from vimp_tui.protocol import events
from vimp_tui.protocol.config import Config
from vimp_tui.tui.match.help_sheet import Help, help_sheet
from vimp_tui.tui.match.kills import Kill, Player
from vimp_tui.tui.match.map_and_overlays import Composer, Extras
from vimp_tui.tui.match.placement import Area, Placement
from vimp_tui.tui.render.cells import Cells
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import hue, palette_for
from vimp_tui.world.infer.panel_cells import infer_panel
from vimp_tui.world.profile import PanelCell

PAINTER = Painter(palette_for(256), "ascii")
LONG_HELP = Help([{"Keys": [(f"key{n}", "does something") for n in range(30)]}])
WRECKED = TANKS | {"1": (200, 110, 0, 0, 1, 0, 0)}


def drawn(match_log, *overlays, later=0, size=(80, 24)):
    composer = Composer(match_log, PAINTER)
    composer.overlays.update(overlays)
    extras = Extras(composer.watching, help=lambda: LONG_HELP)
    return composer.draw(NOW + later, Cells(size[0], 1), size[1], extras)


def change_profile(match_log, **changes):
    view = match_log.guest.view
    view.profile = msgspec.structs.replace(view.profile, **changes)


def test_a_kill_is_in_the_feed_in_its_teams_colours_for_a_while():
    cells = drawn(battle())
    assert text_of(cells).count("Bob killed Eve") == 1
    assert text_of(cells).splitlines()[1].startswith(" Bob killed Eve ")
    assert [cells.fg[1, 1], cells.fg[1, 12]] == [PAINTER.palette[hue(team)] for team in (1, 2)]
    assert "killed" not in text_of(drawn(battle(), later=7000))


def test_the_death_card_names_the_killer_and_the_score_until_a_new_actor_comes():
    match_log = having_received(battle(WRECKED), (15, "s:4:Cat,Ann"))
    text = text_of(drawn(match_log, later=60_000))
    assert "Killed by Cat" in text and "score 1  deaths 1" in text and "latency" not in text
    assert "Ann died" not in text_of(drawn(having_received(match_log, (17, 1))))


def test_a_death_with_no_killer_is_not_blamed_on_an_earlier_one():
    match_log = having_received(battle(WRECKED), (15, "s:4:Cat,Ann"), (17, 1))
    match_log.guest.clock = lambda: NOW + 2000
    having_received(match_log, (14, [[["1", 1, ["Ann", "dead", 1, 2, 20]]], []]))
    text = text_of(drawn(match_log, later=2000))
    assert "Ann died" in text and "Killed by" not in text


@pytest.mark.parametrize(
    ("gone", "victim"), [("3", Player("Cat")), ("23", Player("Cat")), ("13", None), ("", None)]
)
def test_a_game_that_reports_no_kills_has_them_counted_from_its_table(gone, victim):
    table = TEAMS | {"columns": ["names", "status", "score", "kills"], "heads": {"1": "players"}}
    match_log = snakes(stat=table)
    view = match_log.guest.view
    world = view.look(NOW)
    view.look = lambda now: world
    view.rows = lambda: {"snake": {id: [] for id in "123" if id not in gone}}
    having_received(match_log, (14, [[["2", 1, ["Bob", "", 2, 2]]], []]))
    assert [*match_log.kills.recent] == [Kill(NOW, Player("Bob"), victim)]


def test_a_rounds_result_is_in_the_winners_colour_with_the_scores():
    cells = drawn(having_received(battle(), (7, [0, ["team2"]])))
    lines = text_of(cells).splitlines()
    row = next(index for index, line in enumerate(lines) if "team2 WINS!" in line)
    assert cells.fg[row, lines[row].index("WINS")] == PAINTER.palette[hue(2)]
    assert "team1 3   team2 3" in lines[row + 2] and "Top score: Bob with 2" in lines[row + 3]


@pytest.mark.parametrize("size", [(80, 24), (60, 18), (200, 50)])
@pytest.mark.parametrize("overlay", ["stat", "help", "network"])
@pytest.mark.parametrize("place", [(200, 110), (30, 250), (490, 30)])
def test_nothing_hides_the_own_actor(overlay, size, place):
    match_log = chatting(battle(TANKS | {"1": (*place, 0, 0, 1, 1, 0)}))
    having_received(match_log, events.Announced(NOW, "winner", "team1 WINS!", ("team1",)))
    composer = Composer(match_log, PAINTER)
    composer.overlays.add(overlay)
    composer.chat_offset, composer.radar = 0, False
    extras = Extras(lambda: "a status", help=lambda: LONG_HELP)
    cells = composer.draw(NOW, Cells(size[0], 1), size[1], extras)
    column, row = composer.camera.cell(*place)
    bare = PAINTER.paint(composer.scene, composer.camera)
    assert cells.char[row + 1, column] == bare.char[row, column] != ord(" ")


def test_a_box_moves_to_the_nearest_free_place():
    placement = Placement(80, 22, Area(2, 18, 7, 3))
    assert placement.take(Area(0, 0, 20, 3)) == Area(0, 0, 20, 3)
    assert placement.take(Area(0, 1, 20, 3)) == Area(0, 3, 20, 3)
    assert placement.take(Area(0, 18, 70, 4)) == Area(10, 18, 70, 4)


def test_a_long_help_has_pages_that_hold_every_row():
    pages = [text_of(help_sheet(LONG_HELP, "", PAINTER, (80, 19), page)) for page in range(3)]
    assert "page 1 of 2" in pages[0] and "key29" in pages[1] and pages[2] == pages[0]


def test_the_profile_labels_hides_and_words_the_panels_cells():
    match_log = battle()
    panel = {
        "health": PanelCell("armour"),
        "time": PanelCell(hidden=True),
        "mines": PanelCell(values={"4": "\x1bfour"}),
    }
    change_profile(match_log, panel=panel)
    top = text_of(drawn(match_log)).splitlines()[0]
    assert "armour #" in top and "mines four" in top and "1:23" not in top


@pytest.mark.parametrize(("weapons", "hidden"), [(["e1"], {"dead", "weapon"}), ("ab", {"dead"})])
def test_an_unknown_games_panel_is_put_in_words(weapons, hidden):
    raw = config(TEAMS) | {"prediction": {"weapons": dict.fromkeys(weapons, 1)}}
    fields = [{"name": name} for name in ("hp", "am", "weapon", "dead", "score")]
    raw["modules"]["panel"] = {"keys": {"wa": "weapon"}, "fields": fields}
    cells = infer_panel(msgspec.convert(raw, Config, str_keys=True))
    assert (cells["hp"].label, cells["am"].label) == ("health", "ammo")
    assert {name for name, cell in cells.items() if cell.hidden} == hidden
