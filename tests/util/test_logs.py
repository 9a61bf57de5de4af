"""What may be in a log: one line for a record, with no secret and no escape code."""

import logging
import subprocess
import sys

import pytest

from vimp_tui.util.logs import SafeFormatter, safe_line
from vimp_tui.util.redaction import keep_secret, redact

JWT = "eyJhbGciOiJIUzI1NiJ9.eyJuaWNrIjoiQW5uIn0.c2lnbmF0dXJl"


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        (f"sent {JWT}.", "sent ***."),
        ("https://ann:p@ss@lobby.example/a@b", "https://***@lobby.example/a@b"),
        ("cannot reach 'ann:hunter2@lobby:3002'", "cannot reach '***@lobby:3002'"),
        ("GET /?token=abc&room=1", "GET /?token=***&room=1"),
        ('{"token":"abc","name":"Ann"}', '{"token":"***","name":"Ann"}'),
        ("Server(username='u', credential='abc')", "Server(username='u', credential='***')"),
        ("{'Authorization': 'Basic YTpi'}", "{'Authorization': 'Basic ***'}"),
        ("a=ice-pwd:abc+/1 a=mid:0", "a=ice-pwd:*** a=mid:0"),
    ],
)
def test_secrets_are_known_by_their_shape(text, safe):
    assert redact(text) == safe


@pytest.mark.parametrize(
    "text", ["--token: it has expired", "http://[::1]:3002/#/tanks", "ann@example.org at 1:30"]
)
def test_other_text_is_left_alone(text):
    assert redact(text) == text


def test_a_secret_of_any_shape_can_be_named():
    keep_secret("open sesame")
    assert safe_line("x" * 1990 + "open sesame" + "y" * 50).count("open") == 0


def test_a_hosts_text_cannot_forge_a_record_or_drive_a_terminal():
    hostile = "\x1b]0;title\x07\n2026-01-01 00:00:00,000 INFO forged"
    error = ValueError(hostile + " " + JWT)
    record = logging.makeLogRecord({"msg": "%s", "args": (hostile,), "exc_info": (0, error, 0)})
    first, *rest = SafeFormatter().format(record).split("\n")
    assert first.endswith("]0;title 2026-01-01 00:00:00,000 INFO forged") and first.isprintable()
    assert rest == ["    ValueError: ]0;title", "    2026-01-01 00:00:00,000 INFO forged ***"]


def test_the_library_prints_nothing_and_sets_nothing_up():
    program = """
import logging, vimp_tui
logging.getLogger("vimp_tui.net").error("unseen")
print(logging.root.handlers, logging.getLogger("vimp_tui").level)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[] 0\n", "")
