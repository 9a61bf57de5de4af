"""Decides a run's verdict from what was measured, and words the one line that explains it."""

from vimp_tui.checks import CheckResult, failed_checks
from vimp_tui.swarm.capacity.verdict import capacity_verdict
from vimp_tui.swarm.result import Result, ThresholdResult, Verdict
from vimp_tui.text import counted


def decide(
    result: Result, *, interrupted: bool, refusal: str | None, missing_evidence: str | None
) -> tuple[Verdict, str]:
    """The verdict and its reason.

    `refusal` says why the first bot to fail could not join. `missing_evidence` says why the run
    cannot pass even if nothing failed.
    """
    if interrupted:
        return "interrupted", f"interrupted after {result.seconds:.0f} s"
    if not result.bots.joined:
        return "unreachable", refusal or "no bot got into a room; hold the stage for longer"
    if result.capacity:
        return capacity_verdict(result)
    if failure := _failure_reason(result):
        return "failed", failure
    if missing_evidence:
        return "inconclusive", missing_evidence
    for threshold in result.thresholds:
        if threshold.inconclusive:
            advice = "run fewer bots here, or use a less busy machine"
            return "inconclusive", f"{threshold.reason}; {advice}"
    return "passed", _pass_reason(result)


def _failure_reason(result: Result) -> str | None:
    checks = failed_checks(result.checks)
    failed: list[CheckResult | ThresholdResult] = [
        *checks,
        *(each for each in result.thresholds if each.status == "fail"),
    ]
    if not failed:
        return None
    first = f"{failed[0].name}: {failed[0].reason}"
    if len(failed) == 1 or (checks and checks[0].definition.means_server_died):
        return first
    return f"{first} (and {len(failed) - 1} more)"


def _pass_reason(result: Result) -> str:
    def count(status: str) -> str:
        thresholds = sum(each.status == status for each in result.thresholds)
        checks = sum(each.status == status for each in result.checks)
        return f"{counted(thresholds, 'threshold')} and {counted(checks, 'check')}"

    line = f"{count('pass')} held; {count('skip')} were skipped"
    if known := [each.name for each in result.checks if each.tolerated == "known"]:
        line += f", among them the known faults {', '.join(known)}"
    return line
