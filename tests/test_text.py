"""Text from others stays text, in a terminal and in a file name."""

from vimp_tui.text import file_name, sanitize


def test_text_stays_text():
    assert sanitize("a\x1b[2J\x9b\u202e\ud800b\r\nc 你好") == "a[2Jb c 你好"
    assert sanitize("x" * 99, 5) == "xxxx…"
    assert [file_name(name) for name in ("../../a b", "..", "\x1b")] == [
        "a-b",
        "unnamed",
        "unnamed",
    ]
