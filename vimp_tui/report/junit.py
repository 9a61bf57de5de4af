"""JUnit XML, for a CI server."""

from collections.abc import Sequence
from xml.etree import ElementTree

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from vimp_tui.checks.results import CheckResult
from vimp_tui.report.shared_formatting import finding_lines, headline, number
from vimp_tui.scenario.sim_report import problem_lines
from vimp_tui.scenario.suite import ScenarioOutcome
from vimp_tui.swarm.result import Result, ThresholdResult
from vimp_tui.text import sanitize


def junit_report(result: Result) -> str:
    """One test for a swarm's verdict, and one for each threshold and check."""
    suites = {
        "run": [_verdict(result)],
        "thresholds": [_case(each) for each in result.thresholds],
        "checks": [_case(each) for each in result.checks],
    }
    return junit_xml("swarm", suites, result.started)


def scenarios_junit(outcomes: Sequence[ScenarioOutcome]) -> str:
    """One test for each scenario."""
    cases = [TestCase(sanitize(outcome.path), time=0) for outcome in outcomes]
    for case, outcome in zip(cases, outcomes, strict=True):
        if outcome.verdict != "passed":
            failure = Failure(sanitize(", ".join(outcome.failed_names)), outcome.verdict)
            failure.text = "\n".join(problem_lines(outcome))
            case.result = [failure]
    return junit_xml("scenario", {"sim": cases})


def junit_xml(command: str, suites: dict[str, list[TestCase]], started: str | None = None) -> str:
    xml = JUnitXml(f"vimp-tui {command}")
    for name, cases in suites.items():
        suite = TestSuite(name)
        if started:
            suite.timestamp = sanitize(started)
        for case in cases:
            case.classname = f"{command}.{name}"
        suite.add_testcases(cases)
        xml.add_testsuite(suite)
    xml.update_statistics()  # type: ignore[no-untyped-call]
    root = ElementTree.fromstring(xml.tostring())  # type: ignore[no-untyped-call]
    del root.attrib["skipped"]  # Jenkins' xUnit schema allows it only on each suite
    data: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return data.decode()


def _verdict(result: Result) -> TestCase:
    """A run can go wrong with no check or threshold failed, and CI must not show it as green."""
    case = TestCase("verdict", time=round(result.seconds, 3))
    lines = [headline(result), *(each.text for each in result.slow), *result.notes]
    case.system_out = "\n".join(sanitize(line) for line in (*lines, *result.recordings))
    if not result.passed:
        kind = Failure if result.verdict == "failed" else Error
        case.result = [kind(sanitize(result.reason), result.verdict)]
    return case


def _case(outcome: CheckResult | ThresholdResult) -> TestCase:
    case = TestCase(sanitize(outcome.name), time=0)
    if isinstance(outcome, CheckResult):
        reason, details = sanitize(outcome.reason), "\n".join(finding_lines(outcome))
    else:
        reason, details = sanitize(outcome.reason or number(outcome.value)), ""
    if outcome.status == "pass":
        case.system_out = reason
    else:
        entry = Failure(reason) if outcome.status == "fail" else Skipped(reason)
        entry.text = details
        case.result = [entry]
    return case
