"""A search's result as JUnit XML and as one HTML page."""

from pathlib import Path

from junitparser import Error, Failure, Skipped, TestCase

from vimp_tui.clips import FailureClips
from vimp_tui.fuzz.result import FuzzFinding, FuzzResult
from vimp_tui.report import fuzz_text
from vimp_tui.report.junit import junit_xml
from vimp_tui.report.templating import render
from vimp_tui.text import sanitize


def fuzz_junit(result: FuzzResult, game_options: list[str]) -> str:
    """One test for the search, and one for each finding, which passes once that is fixed."""
    search = TestCase("search", time=result.seconds)
    search.system_out = "\n".join(map(sanitize, [fuzz_text.headline(result), *result.notes]))
    if result.interrupted or result.error:
        search.result = [Error(result.error or "the search was interrupted")]
    findings = [_case(each, game_options) for each in result.findings]
    findings += (TestCase(each.id, time=0) for each in result.fixed)
    return junit_xml("fuzz", {"run": [search], "findings": findings})


def fuzz_html(result: FuzzResult, game_options: list[str]) -> str:
    findings = sorted(result.findings, key=lambda each: each.known)
    clips = FailureClips()
    clips.make([Path(each.capture) for each in findings if each.capture], [f.id for f in findings])
    return render(
        "fuzz.html",
        result=result,
        findings=findings,
        clip_of={failure.name: clip for clip in clips.made for failure in clip.failures},
        words=fuzz_text,
        game_options=game_options,
    )


def _case(finding: FuzzFinding, game_options: list[str]) -> TestCase:
    case = TestCase(finding.id, time=0)
    entry = (Skipped if finding.known else Failure)(sanitize(finding.message))
    entry.text = "\n".join(
        sanitize(line, 2000) for line in fuzz_text.finding_lines(finding, game_options)
    )
    case.result = [entry]
    return case
