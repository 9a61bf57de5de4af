"""A user's file is read as people save it, and an error in it is named with its place."""

import pytest

from vimp_tui.errors import UsageError
from vimp_tui.files.read import read_json, read_toml
from vimp_tui.tui.input.keyset import load_keyset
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
def test_an_error_is_named_with_its_place(tmp_path, text, message):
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


def test_a_wrong_entry_of_a_nested_table_is_named(tmp_path):
    (tmp_path / "p.json").write_text('{"a": {"x": [1]}, "b": {"x": [2], "y": [3, "4"], "z": 5}}')
    with pytest.raises(UsageError, match=r"at `\$\.b\.y\[1\]`"):
        read_json(tmp_path / "p.json", dict[str, dict[str, list[int]]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "is empty"),
        (
            "# soak\nversion =\xa01",
            "line 2, column 10: there is a no-break space (U+00A0); replace",
        ),
        (
            "version = 1\n\u200b[a]",
            "line 2, column 1: there is a zero width space (U+200B); remove",
        ),
        ("a = “b”", "left double quotation mark (U+201C); replace it with a straight quote"),
        ("```toml\nversion = 1\n```", "line 1, column 1: this is a Markdown code fence"),
        ("version = 1\n// why", "line 2, column 1: a comment in TOML begins with #"),
        ("version: 1", "looks like YAML"),
        ('{"version": 1}', "looks like JSON"),
        ('ca = "C:\\certs\\ca.pem"', "a backslash in double quotes"),
        ("hold = 30s", "go in quotes"),
        ("loss = 5%", "write 5% as 0.05"),
        ("loss = 0,05", "no comma"),
        ("abrupt = True", "write true or false"),
        ("version = 1\n<<<<<<< HEAD", "merge conflict"),
        ('a = "\xa0" # é\na = 2', "line 2, column 6: this is not valid TOML: Cannot overwrite"),
    ],
)
def test_toml_that_was_pasted_or_typed_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "p.toml").write_text(text, encoding="utf-8")
    with pytest.raises(UsageError) as error:
        read_toml(tmp_path / "p.toml", dict)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ('{\n"é": 1, // why\n"b": 2}', "line 2, column 9: JSON has no comments"),
        ('{"a": 1}\n/* end */', "line 2, column 1: JSON has no comments"),
        ('```json\n{"a": 1}\n```', "line 1, column 1: this is a Markdown code fence"),
        ('{"a": 1}\n```', "line 2, column 1: this is a Markdown code fence"),
        ('{\n\xa0"a": 1}', "line 2, column 1: there is a no-break space"),
        ("{'a': 1}", "double quotes"),
        ("{a: 1}", "a key needs double quotes"),
        ('{"a": True}', "true, false and null"),
        ('{"a": [1,\n2', "line 2, column 2: this is not valid JSON: it ends too early"),
    ],
)
def test_json_that_was_pasted_or_typed_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "p.json").write_text(text, encoding="utf-8")
    with pytest.raises(UsageError) as error:
        read_json(tmp_path / "p.json", object)
    assert message in str(error.value)


def test_a_byte_that_is_not_utf8_is_named_with_its_line(tmp_path):
    (tmp_path / "p.toml").write_text("version = 1\n# café\n", encoding="latin-1")
    with pytest.raises(UsageError, match="line 2 is not UTF-8"):
        read_toml(tmp_path / "p.toml", Profile)


def test_without_a_home_there_are_no_settings_and_no_error(monkeypatch):
    def homeless(name):
        raise RuntimeError("could not determine the home directory")

    monkeypatch.setattr("platformdirs.user_config_path", homeless)
    assert load_keyset("vi").name == "vi"
