"""Reports come before the export of scenarios, and outlive whatever happens to it."""

import json
import shutil
import sys
from pathlib import Path

import msgspec
import pytest

from tests.capture.released_capture_path import SAMPLE
from tests.report.sample_results import passed
from tests.swarm.helpers import started, until
from vimp_tui.cli.swarm_outputs import OutputOptions, OutputWriter
from vimp_tui.files.write import older_path
from vimp_tui.scenario.export import after_recording


@pytest.fixture
def result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE, "run.mcap")
    return passed(recordings=["run.mcap"])


def written():
    return json.loads(Path("r.json").read_text())


async def test_reports_are_there_before_the_export_and_after_its_crash(result, monkeypatch, capsys):
    def crash(*arguments):
        assert "PASSED" in capsys.readouterr().err and Path("r.xml").exists()
        raise KeyError("ours")

    monkeypatch.setattr(after_recording, "export_beside", crash)
    async with OutputWriter(OutputOptions(json=Path("-"), junit=Path("r.xml"))) as writer:
        with pytest.raises(KeyError):
            writer.finish(result)
    assert json.loads(capsys.readouterr().out)["passed"]


async def test_reports_name_the_scenarios_in_the_end(result, capsys):
    async with OutputWriter(OutputOptions(json=Path("r.json"))) as writer:
        writer.finish(result)
    assert written()["recordings"][:2] == ["run.mcap", "run.scenario.json"]
    assert all(text.endswith("PASSED: all held\n") for text in capsys.readouterr())


async def test_a_signal_stops_the_export(result, monkeypatch):
    def signaled(*arguments, export=after_recording.export_beside):
        writer.shorten_export()
        return export(*arguments)

    monkeypatch.setattr(after_recording, "GRACE_S", 0)
    monkeypatch.setattr(after_recording, "export_beside", signaled)
    async with OutputWriter(OutputOptions(json=Path("r.json"))) as writer:
        writer.finish(result)
    assert written()["passed"] and "was stopped" in written()["notes"][-1]
    assert sorted(path.name for path in Path().iterdir()) == ["r.json", "run.mcap"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
async def test_a_lost_json_and_capture_cost_neither_summary_nor_junit(result, capsys):
    Path("run.mcap").write_bytes(b"")
    async with OutputWriter(OutputOptions(json=Path("/dev/full"), junit=Path("r.xml"))) as writer:
        writer.finish(result)
    out, err = capsys.readouterr()
    assert "cannot write /dev/full" in err and "no scenario was made" in err
    assert out.endswith("PASSED: all held\n") and Path("r.xml").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
async def test_a_killed_run_leaves_no_older_report_and_keeps_its_baseline(room, tmp_path, capsys):
    report, page = tmp_path / "r.json", tmp_path / "r.html"
    report.write_bytes(msgspec.json.encode(passed()))
    page.write_text("old")
    async with started(room.url, "--json", report, "--baseline", report, "--html", page) as process:
        await until(process, lambda event: event["event"] == "started")
    assert not report.exists() and not page.exists() and older_path(report).exists()
    async with OutputWriter(OutputOptions(json=report, baseline=report)) as writer:
        writer.finish(passed())
    assert "nothing got worse" in capsys.readouterr().out
