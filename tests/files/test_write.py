"""A file is written whole or not at all, and a pipe or a link stays what it is."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from vimp_tui.errors import JoinError, UsageError
from vimp_tui.files.write import WriteError, check_writable, older_path, setting_aside, write_text

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "r.json").write_text("old")
    path.chmod(0o600)
    return path


def test_a_write_that_fails_halfway_leaves_the_older_file_alone(old):
    def parts():
        yield "new"
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(WriteError, match=r"r\.json: No space"):
        write_text(old, parts())
    assert (old.read_text(), [*old.parent.iterdir()]) == ("old", [old])


def test_a_link_and_a_mode_are_kept(old):
    (link := old.with_name("latest.json")).symlink_to(old)
    with setting_aside(link):
        assert not link.exists()
        write_text(link, "new")
    assert (link.is_symlink(), old.read_text(), old.stat().st_mode & 0o777) == (True, "new", 0o600)
    assert not older_path(old).exists()


def test_a_file_that_cannot_be_renamed_is_written_in_place(old, monkeypatch):
    def busy(*paths):
        raise OSError(errno.EBUSY, "a mount point")

    monkeypatch.setattr(Path, "replace", busy)
    with pytest.raises(UsageError), setting_aside(old):
        assert old.read_text() == ""
        raise UsageError("bad")
    assert old.read_text() == "old"
    write_text(old, "new")
    assert (old.read_text(), [*old.parent.iterdir()]) == ("new", [old])


@pytest.mark.parametrize("error", [JoinError("gone"), WriteError("full"), KeyboardInterrupt()])
def test_an_older_report_stays_aside_if_the_command_ran_and_wrote_none(old, error):
    with pytest.raises(type(error)), setting_aside(old):
        raise error
    assert (old.exists(), older_path(old).read_text()) == (False, "old")


def test_a_fifo_is_opened_once_and_not_replaced(tmp_path):
    os.mkfifo(fifo := tmp_path / "pipe")
    check_writable(fifo)  # would wait for a reader
    reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    write_text(fifo, "text")
    assert (os.read(reader, 10), fifo.is_fifo()) == (b"text", True)
    os.close(reader)


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1"])
def test_standard_output_gets_utf8_in_its_turn_whatever_the_locale(tmp_path, name):
    program = (
        "from vimp_tui.files.write import write_json\n"
        f"print('before'); write_json({name!r}, '\\u0416'); print('after')"
    )
    with (tmp_path / "out").open("w") as out:
        environment = os.environ | {"PYTHONIOENCODING": "latin-1"}
        subprocess.run([sys.executable, "-c", program], stdout=out, env=environment, check=True)
    assert (tmp_path / "out").read_text("utf-8") == 'before\n"Ж"\nafter\n'
