"""Lengths of time, as people write them and as a clock shows them."""

import math

import pytest

from vimp_tui.errors import UsageError
from vimp_tui.util.durations import format_clock, parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *[("30s", 30), ("90", 90), (1.5, 1.5), (1e-05, 1e-05), ("500ms", 0.5), ("1h30m", 5400)],
        *[(" 2 MIN ", 120), ("2\xa0hours", 7200), ("1h30", 5400), ("1m30", 90), ("1:30:00", 5400)],
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "text",
    ["", "soon", "-5s", -1, "nan", math.nan, "inf", math.inf, "9999d", "1s500", "1s500m", "1e3"],
)
def test_what_is_no_duration(text):
    with pytest.raises(UsageError):
        parse_duration(text)


def test_a_clock_has_hours_only_from_an_hour_on():
    assert [format_clock(each) for each in (-1, 65.9, 3600)] == ["0:00", "1:05", "1:00:00"]
