"""From what was measured to a verdict, and the one line that explains it."""

from vimp_tui.swarm.result import Result, Verdict


def decide(result: Result, interrupted: bool, refusal: str | None) -> tuple[Verdict, str]:
    """`refusal` is why the first bot to fail could not join."""
    if interrupted:
        return "interrupted", f"interrupted after {result.seconds:.0f} s"
    if not result.bots.joined:
        return "unreachable", refusal or "no bot got into a room; hold the stage for longer"
    checks = [each for each in result.checks if each.status == "fail"]
    checks.sort(key=lambda check: (check.name != "serverAlive", check.name == "botsPlaying"))
    failures = [f"{check.name}: {check.reason}" for check in checks]
    failures += [
        f"{each.name}: {each.reason}" for each in result.thresholds if each.status == "fail"
    ]
    if failures:
        return "failed", failures[0] + f" (and {len(failures) - 1} more)" * (len(failures) > 1)
    for threshold in result.thresholds:
        if threshold.inconclusive:
            advice = "run fewer bots here, or use a less busy machine"
            return "inconclusive", f"{threshold.reason}; {advice}"
    thresholds, held = (
        sum(each.status == "pass" for each in group) for group in (result.thresholds, result.checks)
    )
    return "passed", f"{thresholds} thresholds and {held} checks held"
