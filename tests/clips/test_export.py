"""`replay --export`, and the clips of a report's failures."""

import base64
import io
import json
import re
import shutil

import pyte
import pytest
from PIL import Image

from tests.capture.released_capture_path import SAMPLE
from tests.shared_helpers import vimp_tui
from vimp_tui.capture import CaptureReader
from vimp_tui.clips import ClipOptions, FailureClips, failures, make_gif

SMALL = "--size", "60x14", "--fps", 2


@pytest.fixture(autouse=True)
def _short_failure_clips(monkeypatch):
    monkeypatch.setattr(failures, "BEFORE_S", 0.2)
    monkeypatch.setattr(failures, "AFTER_S", 0.1)


def screens(cast):
    screen = pyte.Screen(60, 14)
    for line in cast.read_text().splitlines()[1:]:
        pyte.Stream(screen).feed(json.loads(line)[2])
        yield screen.display


async def test_a_clip_has_the_chosen_guest_span_and_size(tmp_path):
    cast = tmp_path / "new" / "clip.cast"
    options = "--guest", "Bob", "--at", "8s", "--for", "3s", *SMALL
    code, out, _ = await vimp_tui("replay", SAMPLE, "--export", cast, *options)
    assert (code, out) == (0, f"Wrote {cast}: Bob at 8.0 s to 11.0 s of 14.4 s\n")
    first, *_, last = screens(cast)
    assert first[0].endswith("Bob ") and first[-1].startswith(" 0:08 ")
    assert "finiteValues" not in "".join(first) and "finiteValues: x is NaN" in "".join(last)


async def test_a_png_is_the_first_picture_of_the_gif(tmp_path):
    await vimp_tui("replay", SAMPLE, "--export", tmp_path / "a.PNG", "--at", 5, "--for", 1, *SMALL)
    options = ClipOptions(start=5, seconds=1, columns=60, rows=14, fps=2)
    gif, png = Image.open(io.BytesIO(make_gif(SAMPLE, options))), Image.open(tmp_path / "a.PNG")
    assert gif.convert("RGB").tobytes() == png.convert("RGB").tobytes()
    assert (gif.size, gif.n_frames) == ((480, 224), 3)


def test_a_start_before_the_captures_start_gives_all_that_there_is():
    options = ClipOptions(start=-60, seconds=60, columns=40, rows=12, fps=1)
    assert Image.open(io.BytesIO(make_gif(SAMPLE, options))).n_frames == 15


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--export old.gif --at 1m", "past the capture's end"),
        ("--export old.gif --for 6m", "up to 300 s"),
        ("--export old.gif --size 9999x30", "from 40x12 to 300x100"),
        ("--export old.gif --size big", "such as 100x30"),
        ("--export old.gif --fps 0", "1 to 50 pictures"),
        ("--export old.gif --zoom 99", "from -7 to 7"),
        ("--export old.gif --guest Anne", "did you mean 'Ann'"),
        ("--export old.gif --guest Cy --at 0s --for 1ms", "Cy was in the room only from"),
        ("--export old.gif --bot idle", "not both"),
        ("--export clip.mp4", ".gif, .png, .cast"),
        ("--export run.mcap", "would overwrite"),
        ("--for 5s", "--for is for a clip"),
    ],
)
async def test_bad_use_is_one_line_and_loses_nothing(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE, "run.mcap")
    (tmp_path / "old.gif").write_text("old")
    code, _, err = await vimp_tui("replay", "run.mcap", *arguments.split())
    assert (code, err.count("\n")) == (2, 1) and message in err
    assert (tmp_path / "old.gif").read_text() == "old"
    assert not (tmp_path / "clip.mp4").exists()


def test_a_failure_is_shown_once_through_its_guest_and_a_bad_capture_is_named(tmp_path):
    clips = FailureClips()
    clips.make([tmp_path / "gone.mcap", SAMPLE, SAMPLE])
    (clip,), (problem,) = clips.made, clips.problems
    assert (clip.failures, clip.guest) == (CaptureReader(SAMPLE).failures, "Bob")
    assert "gone.mcap" in problem


@pytest.mark.parametrize(
    ("limit", "says"),
    [("MAX_CLIPS", "at most 0 clips"), ("MAX_CLIP_BYTES", "0 MB")],
)
def test_a_reports_clips_are_limited(monkeypatch, limit, says):
    monkeypatch.setattr(failures, limit, 0)
    clips = FailureClips()
    clips.make([SAMPLE])
    assert not clips.made and says in clips.problems[0]


def test_a_reports_clips_end_when_their_time_is_up_or_at_a_signal():
    late, stopped = FailureClips(budget_s=0), FailureClips()
    stopped.stop()
    for clips, says in ((late, "0 s to make"), (stopped, "interrupted")):
        clips.make([SAMPLE])
        assert not clips.made and says in clips.problems[0]


async def test_a_failed_swarms_page_has_a_clip_and_no_capture_is_left(room, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    page, result = tmp_path / "run.html", tmp_path / "run.json"
    await room.misbehave("nan")
    options = "-n", 1, "--for", "2s", "--html", page, "--json", result
    code, out, _ = await vimp_tui("swarm", room.url, *options)
    assert code == 1 and ".mcap" not in out
    gif = re.search(r'<img src="data:image/gif;base64,([^"]+)"', page.read_text())[1]
    assert Image.open(io.BytesIO(base64.b64decode(gif))).size == (640, 384)
    assert json.loads(result.read_text())["recordings"] == []
    assert not [*tmp_path.rglob("*.mcap")]
