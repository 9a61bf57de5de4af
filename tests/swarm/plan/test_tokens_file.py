"""Reading a file of tokens."""

import pytest

from vimp_tui.errors import UsageError
from vimp_tui.swarm.plan.tokens_file import read_tokens


def test_tokens_as_people_save_them(write_file):
    path = write_file('\ufeff# for the night\r\n a.b.c \r\n\r\n"d.e.f"\r\n')
    assert read_tokens(path, 2) == ["a.b.c", "d.e.f"]
    with pytest.raises(UsageError, match="2 tokens for 3 bots"):
        read_tokens(path, 3)


@pytest.mark.parametrize("line", ["Ann se.cr.et", "Ann,se.cr.et", "se.cr.et;", "token"])
def test_a_line_that_is_no_token_is_named_but_not_shown(write_file, line):
    with pytest.raises(UsageError, match="line 2") as refusal:
        read_tokens(write_file(f"a.b.c\n{line}\n"), 1)
    assert "se.cr.et" not in str(refusal.value)
