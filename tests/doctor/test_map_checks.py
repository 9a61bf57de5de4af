"""Doctor names a map's spawn points in walls and the openings in its border."""

import copy

import pytest

from tests.doctor.helpers import doctor, having
from vimp_tui.doctor.contract.observed_game import ObservedGame
from vimp_tui.doctor.map_checks import check_maps
from vimp_tui.practice.game.maps import load_maps

YARD = load_maps(spectators=True)["yard"]


def with_hole(*columns):
    grid = copy.deepcopy(YARD["map"])
    for column in columns:
        grid[0][column] = 0
    return grid


def checked(actor_width=0, **changes):
    observed = ObservedGame()
    observed.listed_maps, observed.actor_width = {"yard": YARD | changes}, actor_width
    return check_maps(observed)


@pytest.mark.asyncio(loop_scope="module")
async def test_a_server_fails_for_the_faults_of_its_map(room, tmp_path, capsys):
    report = await doctor(tmp_path, room.ws_url)
    assert having("pass", report["maps"]) == ["spawn_points", "border"] and report["passed"]
    changes = {"map": with_hole(3, 4), "respawns": {"team1": [[400, 112, 0]] * 8}}
    await room.misbehave("patch", what="map", changes=changes)
    report = await doctor(tmp_path, room.ws_url)
    assert report["exit_code"] == 1 and report["summary"].endswith("Maps: 9 faults.")
    assert report["maps"]["spawn_points"]["violations"][1] == (
        "map '(the current one)': the spawn point [400, 112], respawns.team1[1], "
        "is inside a wall: row 3, column 12, at (200, 56) in the world"
    )
    assert "the border is open at [128, 16]: row 0, columns 3 to 4" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("actor_width", "scale", "label"), [(10, 0.5, "FAIL"), (20, 0.5, "WARN"), (40, None, "FAIL")]
)
def test_a_gap_that_is_known_to_be_too_narrow_is_a_warning(actor_width, scale, label):
    _, border = checked(actor_width, map=with_hole(3), scale=scale)
    assert border.label == label


@pytest.mark.parametrize(
    ("changes", "reason"),
    [({"physicsStatic": []}, "no map has walls"), ({"step": "wide"}, "map 'yard' cannot be read")],
)
def test_what_cannot_be_checked_does_not_pass(changes, reason):
    for diagnosis in checked(**changes):
        assert diagnosis.status == "skip" and diagnosis.reason.startswith(reason)
