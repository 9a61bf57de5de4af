"""The `profile` command, which writes and checks a game's profile."""

from tests.shared_helpers import vimp_tui
from vimp_tui.world.profile import read_profile


async def test_the_written_profile_fits_and_an_edit_is_kept(room, tmp_path):
    path = tmp_path / "mine.toml"
    assert (await vimp_tui("profile", room.ws_url, "-o", path)).code == 0
    profile = read_profile(path)
    assert (profile.entities["m1"].role, profile.steering.speed) == ("actor", 110)
    assert (await room.misbehave("state"))["guests"] == {}

    edited = path.read_text().replace('alive = "health"', 'alive = "helth"')
    path.write_text(edited)
    again = await vimp_tui("profile", room.ws_url, "-o", path)
    assert (again.code, "--force" in again.err, path.read_text()) == (2, True, edited)
    checked = await vimp_tui("profile", room.ws_url, "--check", path)
    assert checked.code == 1
    assert checked.out.startswith("profile: at `entities.m1.alive`: unknown field 'helth' (did")
    assert len(checked.out.splitlines()) == 1
