import json

from vimp_tui.cli import run


async def doctor(tmp_path, *arguments):
    """Runs the command in this process. The report's lists become dicts by id."""
    file = tmp_path / "report.json"
    code = await run(["doctor", *map(str, arguments), "--json", str(file)])
    report = json.loads(file.read_text(encoding="utf-8"))
    assert (report["exit_code"], report["passed"]) == (code, code == 0)
    for part in ("steps", "rules", "maps"):
        report[part] = {each["id"]: each for each in report[part]}
    return report


def having(status, diagnoses):
    return [id for id, each in diagnoses.items() if each["status"] == status]
