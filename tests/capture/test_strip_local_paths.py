"""A capture holds no path of the machine that made it."""

from pathlib import PurePath

import pytest

from tests.capture.helpers import frames, recording_session
from vimp_tui.capture import CaptureReader
from vimp_tui.capture.strip_local_paths import without_folders
from vimp_tui.guest import Guest


@pytest.mark.parametrize(
    "text",
    ["/games/tanks/core.wasm is missing", "at http://host/usr/lib/x", "3/4, /bot 2", "a/b/c"],
)
def test_text_with_no_path_of_ours_is_unchanged(text):
    assert without_folders(text, [PurePath()]) == text


async def test_a_bots_file_is_kept_by_its_name_alone(room, tmp_path, monkeypatch):
    (folder := tmp_path / "my bots").mkdir()
    monkeypatch.chdir(folder)
    async with recording_session(room.url, tmp_path) as session:
        options = {"routes": [str(folder / "a.csv")], "say": "/bot 2"}
        session.recorder.watch(
            Guest(session.game, "Bot"), bot=f"{folder}/mine.py:Mine", options=options
        )
        await frames(await session.join("Ann"), 2)
        session.recorder.mark("botErrors", f"{folder}/mine.py:3: no '{tmp_path.parent}/x/data.csv'")
    reader = CaptureReader(session.recorder.paths[0])
    about = {"bot": "mine.py:Mine", "options": {"routes": ["a.csv"], "say": "/bot 2"}}
    assert reader.find("Bot").joined.about == about
    assert reader.failures[0].message == "mine.py:3: no 'data.csv'"
