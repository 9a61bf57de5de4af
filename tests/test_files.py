import pytest

from vimp_tui.errors import UsageError
from vimp_tui.files import read_json, read_toml
from vimp_tui.text import file_name, plain
from vimp_tui.world.profile import Profile

GOOD = 'version = 1\n[entities.a]\nrole = "actor"\n[entities.b]\nrole = "body"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            GOOD.replace("body", "bodi"),
            "at `$.entities.b.role`: unknown value 'bodi' (did you mean 'body'?); "
            "choose from actor, body",
        ),
        (GOOD + "shap = 1", "at `$.entities.b`: unknown key 'shap' (did you mean 'shape'?)"),
        (GOOD.replace('"actor"', "3"), "got `int` - at `$.entities.a.role`"),
        ("version = 2", "its version is 2, and we read 1; upgrade vimp-tui"),
        ("version = 1\narena = grid", "line 2"),
        ("a = " + "[" * 5000, "nested"),
        ("#" * (2 << 20), "limit of 1024 KiB"),
    ],
    ids=["value", "key", "type", "version", "syntax", "nesting", "size"],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, message):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(UsageError) as error:
        read_toml(tmp_path / "p.toml", Profile)
    assert message in str(error.value)


def test_a_number_of_5000_digits(tmp_path):
    (tmp_path / "p.toml").write_text("x = " + "9" * 5000)
    with pytest.raises(UsageError, match="too large"):
        read_toml(tmp_path / "p.toml", Profile)
    (tmp_path / "p.json").write_text('{"a": {"b": ' + "9" * 5000 + "}}")
    with pytest.raises(UsageError, match="out of range"):
        read_json(tmp_path / "p.json", dict[str, dict[str, float]])


def test_a_json_syntax_error_has_its_line(tmp_path):
    (tmp_path / "p.json").write_text('{\n"version": 1,\n}')
    with pytest.raises(UsageError, match="line 3"):
        read_json(tmp_path / "p.json", Profile)


def test_a_file_saved_on_windows(tmp_path):
    path = tmp_path / "p.toml"
    path.write_text(GOOD, encoding="utf-8-sig", newline="\r\n")
    assert list(read_toml(path, Profile).entities) == ["a", "b"]
    path.write_text(GOOD, encoding="utf-16")
    with pytest.raises(UsageError, match="save it as UTF-8"):
        read_toml(path, Profile)


def test_text_stays_text():
    assert plain("a\x1b[2J\x9b\u202e\ud800b\r\nc 你好") == "a[2Jb c 你好"
    assert plain("x" * 99, 5) == "xxxx…"
    assert [file_name(name) for name in ("../../a b", "..", "\x1b")] == [
        "a-b",
        "unnamed",
        "unnamed",
    ]
