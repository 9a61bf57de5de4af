"""`swarm --check`: a user's check reaches the verdict, every report and the capture."""

import json

from tests.swarm.helpers import run_command
from vimp_tui.capture import Capture
from vimp_tui.swarm.plan.read import read_plan

CHECKS = """
def check_early(room):
    assert room.time < 0.2, f"it is {room.time} s"
def check_known(room):
    assert not room.guests
def check_map(room):
    assert room.map.walls.any()
"""


async def test_a_broken_check_fails_the_run_and_is_in_every_report(tmp_path, capsys):
    path = tmp_path / "checks.py"
    path.write_text(CHECKS)
    outputs = [(f"--{kind}", tmp_path / f"out.{kind}") for kind in ("json", "junit", "html")]
    done = await run_command(
        capsys,
        *("--fast", "-n", 1, "--for", "1.5s", "--check", path, "--known-fault", "check_known"),
        *(part for output in outputs for part in output),
        *("--record-failures", tmp_path / "failures"),
    )
    result = json.loads((tmp_path / "out.json").read_text())
    early, known, holds = result["checks"][-3:]
    assert done.code == 1 and result["reason"].startswith(f"check_early: {path}:3: it is 0.")
    assert len(early["findings"]) == 1 and early["found"] > 1
    assert (known["tolerated"], holds["status"]) == ("known", "pass")
    for report in (done.out, *(file.read_text() for _, file in outputs)):
        assert "check_early" in report and "assert room.time" in report
    capture = Capture(result["recordings"][0])
    assert [failure.check for failure in capture.failures] == ["check_early"]


async def test_a_file_with_no_check_stops_the_command_before_it_connects(tmp_path, capsys):
    (tmp_path / "checks.py").write_text("speed = 3")
    done = await run_command(capsys, "127.0.0.1:1", "--check", tmp_path / "checks.py")
    assert done.code == 2 and "checks.py has no check" in done.err


def test_a_plan_names_checks_from_its_own_folder(tmp_path):
    (tmp_path / "checks.py").write_text(CHECKS)
    text = 'version = 1\nchecks = ["checks.py"]\nknown_faults = ["check_known"]'
    (tmp_path / "plan.toml").write_text(text)
    assert read_plan(tmp_path / "plan.toml").checks == [str(tmp_path / "checks.py")]
