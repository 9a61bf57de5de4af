"""The JUnit XML, read back as a CI server would."""

from xml.etree import ElementTree

import pytest

from tests.report.sample_results import (
    HOSTILE,
    HTML,
    assert_harmless,
    failed,
    passed,
)
from vimp_tui.report.junit import junit_report


def test_junit_has_a_case_for_each_check_and_threshold():
    root = ElementTree.fromstring(junit_report(failed()))
    counts = [root.get(each) for each in ("tests", "failures", "errors", "skipped")]
    assert counts == ["25", "3", "0", None]  # Jenkins' xUnit schema has `skipped` only on a suite
    assert [suite.get("skipped") for suite in root] == ["0", "0", "1"]
    failure = root.find(".//testcase[@name='finiteValues']/failure")
    assert failure.get("message") == "boom"
    assert failure.text == "boom\n  room boom, bot boom, seq 360, value boom\n  said boom"
    assert "vimp-sim" in root.find(".//testcase[@name='determinism']/skipped").get("message")


@pytest.mark.parametrize("verdict", ["unreachable", "inconclusive", "interrupted"])
def test_junit_is_not_green_for_a_run_that_did_not_pass(verdict):
    root = ElementTree.fromstring(junit_report(passed(passed=False, verdict=verdict)))
    assert root.find(".//testcase[@name='verdict']/error").get("type") == verdict


def test_hostile_text_stays_text_in_junit():
    root = ElementTree.fromstring(junit_report(failed(HOSTILE + "\ud800\uffff")).encode())
    assert_harmless("".join(root.itertext()))
    assert HTML in root.find(".//testcase[@name='finiteValues']/failure").text
    assert root.find(".//script") is None
