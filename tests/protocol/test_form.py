"""The entry form's defaults, and the rules for its answers."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vimp_tui.errors import UsageError
from vimp_tui.protocol.form import NAME_RULE, Form, FormField


def field(value=None, **options):
    return FormField("f", value, options)


@pytest.mark.parametrize(
    ("subject", "kind", "sent"),
    [
        (field("  x "), "text", "x"),
        (FormField("f"), "text", ""),
        (field(default="d", control="text"), "text", "d"),
        (field(control="text", validator="isValidName"), "text", "Ann"),
        (field("b", control="select", options=["a", "b"]), "select", "b"),
        (field("gone", control="select", options=[{"value": "a", "label": "A"}]), "select", "a"),
        (field(2, control="segmented", options=[1, 2]), "radio", "2"),
        (field(control="radio", options=[1.0]), "radio", "1"),
        (field(True, control="toggle"), "checkbox", "true"),
        (field("", control="checkbox"), "checkbox", "false"),
        (field("8", control="text", numeric=True), "number", 8),
        (field(1500, control="text", unit="s"), "number", 1500),
        (field("", control="range", min=3, unit="s"), "number", 3000),
        (field(99, control="number", max=0.5), "number", 0.5),
        (field(7, control="number", numeric=False), "text", "7"),
        (field("x", control="from-the-future"), "text", "x"),
    ],
)
def test_defaults_are_what_a_host_takes(subject, kind, sent):
    answer = Form([subject]).fill("Ann", {})["f"]
    assert (subject.kind, answer, type(answer)) == (kind, sent, type(sent))


@pytest.mark.parametrize(
    ("options", "text", "problem"),
    [
        ({"control": "select", "options": []}, "", "no options available"),
        ({"control": "select", "source": "maps", "options": ["a"]}, "a", "no options available"),
        ({"control": "radio", "options": ["a", "b"]}, "c", "not an option"),
        ({"required": True}, "  ", "required"),
        ({"regExp": "a+"}, "", None),
        ({"numeric": True}, "", "required"),
        ({"numeric": True}, "1_0", "must be a number"),
        ({"numeric": True}, "nan", "must be a number"),
        ({"unit": "s"}, "1e308", "must be a number"),
        ({"unit": "s", "min": 10, "regExp": "x"}, "9", "must be at least 10"),
        ({"numeric": True, "max": 8}, " 9 ", "must be at most 8"),
        ({"numeric": True, "max": 8, "regExp": "^([1-8])$"}, "1.5", "invalid format"),
        ({"maxlength": 3, "regExp": "x"}, "ab😀", "must be at most 3 characters"),
        ({}, "a" * 257, "must be at most 256 characters"),
        ({"regExp": "a|b"}, "ab", "invalid format"),
        ({"regExp": "#[0-9a-f]{6}"}, " #00ff00 ", None),
        ({"regExp": r"\w+"}, "я", "invalid format"),
        ({"regExp": r"(?<c>a)b"}, "b", "invalid format"),
        ({"regExp": "("}, "x", None),
        ({"validator": "isValidName"}, "1x", NAME_RULE),
        ({"validator": "isValidName"}, "A b#1", None),
    ],
)
def test_rules(options, text, problem):
    assert field(**options).check(text) == problem


@pytest.mark.timeout(30)
@pytest.mark.parametrize(
    ("pattern", "problem"),
    [
        ("(a|aa)+(a|aa)+(b|c)", "takes too long to check; try something shorter"),
        ("((a{9999}){9999}){9999}", None),
        ("(?x)((a{9 999}){9 999}){9 999}", None),
        ("(" * 900 + "b" + ")" * 900, None),
        ("b" * 100_000, None),
    ],
    ids=range(5),
)
def test_a_hosts_pattern_cannot_hang_us(pattern, problem):
    assert field(regExp=pattern).check("a" * 200) == problem


def test_given_answers_are_checked_and_converted():
    form = Form([FormField("name"), FormField("wait", 0, {"unit": "s", "max": 60})])
    assert form.fill("Ann", {"wait": "1.5"}) == {"name": "Ann", "wait": 1500}
    assert form.fill("Ann", {"wait": 2000})["wait"] == 2000
    with pytest.raises(UsageError, match="wait = '61': must be at most 60"):
        form.fill("Ann", {"wait": "61"})
    with pytest.raises(UsageError, match="did you mean 'wait'"):
        form.fill("Ann", {"wiat": 1})


def test_labels_and_rows():
    assert field(label="Time", unit="s", min=10).label == "Time (s, 10–…)"
    assert not field(hidden=True).shown
    assert not field(control="select", options=["only"]).shown
    assert field(control="select", options=[]).shown


_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from(["s", "select", "toggle", "range", "", "(", "{9"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("value"), inner),
    max_leaves=4,
)
_OPTIONS = "control label default unit numeric min max options regExp maxlength"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.dictionaries(st.sampled_from(_OPTIONS.split()), _JSON))
def test_any_descriptor_gives_an_answer(options):
    subject = field(**options)
    answers = Form([subject]).fill("Ann", {})
    assert msgspec.json.decode(msgspec.json.encode(answers)) == answers
    assert isinstance(subject.label + (subject.check("1") or ""), str)
